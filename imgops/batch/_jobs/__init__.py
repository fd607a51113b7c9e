"""Jobs: which files are converted, where that runs, and how results reach the disk."""

import os
from collections.abc import Iterable
from typing import Unpack

from imgops.batch._jobs.job import Job, Steps
from imgops.batch._jobs.report import Reporter
from imgops.batch._jobs.result import Result
from imgops.batch._options import Options, PathLike, checked, documenting


@documenting(Options)
def run(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None,
    steps: Steps,
    *,
    progress: bool = False,
    **options: Unpack[Options],
) -> list[Result]:
    """Run steps on every frame and page of some files, as the ``imgops`` command does.

    Parameters
    ----------
    inputs : path or iterable of paths
        The pictures to read, or folders of them.
    output : path or None
        The folder to write, which mirrors an input folder. Give None with `in_place` or `to`.
    steps : sequence of callables, or a mapping of them
        A step is any function that takes a picture and returns one. It gets an Image for up to
        8 bits a sample and otherwise an array, and is called from several threads. A mapping from
        subfolder names to steps makes several outputs from one decode.
    progress : bool, default False
        Print a progress bar, the notices and a summary, as the command does.
    **options

    Returns
    -------
    list of Result
        There is one for each output, sorted by source. A file that fails does not raise.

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
    paths = [inputs] if isinstance(inputs, (str, os.PathLike)) else inputs
    job = Job(paths, output, steps, checked(options))
    results: list[Result] = []
    if progress:
        with Reporter(len(job), job.passed_over) as show:

            def report(result: Result) -> None:
                results.append(result)
                show(result)

            job.run(report)
    else:
        job.run(results.append)
    return sorted(results, key=lambda result: (result.source, result.output))
