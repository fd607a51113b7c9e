"""Jobs: which files are converted, where that runs, and how results reach the disk."""

import os
from collections.abc import Iterable
from typing import Literal

from imgops.batch._document.policy import Policy
from imgops.batch._formats import FormatName
from imgops.batch._jobs.job import Job, PathLike, Steps
from imgops.batch._jobs.report import Reporter
from imgops.batch._jobs.result import Result
from imgops.batch._options import Existing, Options, Subsampling


def run(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None,
    steps: Steps,
    *,
    recursive: bool = False,
    in_place: bool = False,
    existing: Existing = Options.existing,
    update: bool = False,
    to: PathLike | None = None,
    name: str | None = None,
    format: FormatName | list[FormatName] | tuple[FormatName, ...] | None = None,
    quality: int | None = None,
    background: str = Options.background,
    metadata: Policy = Options.metadata,
    max_pixels: int = Options.max_pixels,
    full_decode: bool = False,
    progressive: bool = False,
    subsampling: Subsampling | None = None,
    lossless: bool = False,
    depth: Literal[8] | None = None,
    colors: int | None = None,
    frame: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    progress: bool = False,
) -> list[Result]:
    """Run steps on every frame and page of some files, as the ``imgops`` command does.

    Parameters
    ----------
    inputs : path or iterable of paths
        Pictures, or folders of them.
    output : path or None
        The folder to write, which mirrors an input folder. None with `in_place` or `to`.
    steps : sequence of callables, or a mapping of them
        A step is any function from picture to picture. It gets an Image for up to 8 bits a sample
        and otherwise an array, and is called from several threads. A mapping from subfolder
        names to steps makes several outputs from one decode.
    recursive : bool, default False
        Search subfolders too.
    in_place : bool, default False
        Replace each input, atomically.
    existing : {"fail", "overwrite", "skip"}, default "fail"
        What to do with an output that exists.
    update : bool, default False
        Write only the outputs that are missing, or older than their source.
    to : path, optional
        The one file to write from one input. "-" is stdout here, and stdin as the input.
    name : str, optional
        A template for each output's name, with the fields {stem}, {width}, {height} and {ext}.
    format : str or list of str, optional
        "jpeg", "png", "tiff", "webp", "avif", "heic", "gif" or "bmp". By default the input's.
    quality : int, optional
        From 1 to 100, for lossy formats.
    background : str, default "white"
        What shows through where a format has no transparency.
    metadata : {"keep", "web", "none"}, default "keep"
        "web" keeps only credits and the colour profile, and "none" converts to sRGB.
    max_pixels : int, default 500 million
        Refuse larger files, all frames counted.
    full_decode : bool, default False
        Never decode a JPEG at reduced size.
    progressive : bool, default False
        For JPEG.
    subsampling : {420, 422, 444}, optional
        Of colour, for JPEG, AVIF and HEIC.
    lossless : bool, default False
        For WebP.
    depth : {8}, optional
        Reduce deeper files as they are read, so that every step gets an Image.
    colors : int, optional
        Use at most so many, from 2 to 256, in PNG, GIF, WebP, TIFF and BMP.
    frame : int, optional
        Take only this frame or page, counted from 0.
    jobs : int, optional
        Files at a time. By default one for each CPU.
    scheduler : str, optional
        The address of a Dask cluster that shares these folders.
    dry_run : bool, default False
        Write nothing.
    progress : bool, default False
        Print what the command prints.

    Returns
    -------
    list of Result
        One for each output, sorted by source. A file that fails does not raise.

    Raises
    ------
    ValueError
        If the job cannot start. Nothing has been written then.

    Examples
    --------
    >>> from PIL import Image, ImageOps
    >>> from imgops import batch
    >>> Image.new("RGB", (1600, 1200)).save("photo.jpg")
    >>> steps = [batch.Resize("400x"), ImageOps.mirror]
    >>> (result,) = batch.run("photo.jpg", "web", steps, format="webp")
    >>> result.status, result.output.name
    ('written', 'photo.webp')
    """
    options = Options(
        recursive=recursive,
        in_place=in_place,
        existing=existing,
        update=update,
        to=to,
        name=name,
        format=format,
        quality=quality,
        background=background,
        metadata=metadata,
        max_pixels=max_pixels,
        full_decode=full_decode,
        progressive=progressive,
        subsampling=subsampling,
        lossless=lossless,
        depth=depth,
        colors=colors,
        frame=frame,
        jobs=jobs,
        scheduler=scheduler,
        dry_run=dry_run,
    )
    job = Job(
        [inputs] if isinstance(inputs, (str, os.PathLike)) else inputs, output, steps, options
    )
    results: list[Result] = []
    if progress:
        with Reporter(len(job)) as show:

            def report(result: Result) -> None:
                results.append(result)
                show(result)

            job.run(report)
    else:
        job.run(results.append)
    return sorted(results, key=lambda result: (result.source, result.output))
