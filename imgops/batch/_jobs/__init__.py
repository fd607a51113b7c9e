"""The batch job as a Python function."""

import os
from collections.abc import Iterable

from imgops.batch._job import Job, PathLike, Steps
from imgops.batch._metadata import Policy
from imgops.batch._options import MAX_PIXELS, Existing, Options
from imgops.batch._report import Reporter
from imgops.batch._result import Result


def run(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None,
    steps: Steps,
    *,
    recursive: bool = False,
    in_place: bool = False,
    existing: Existing = "fail",
    format: str | None = None,
    quality: int | None = None,
    background: str = "white",
    metadata: Policy = "keep",
    max_pixels: int = MAX_PIXELS,
    full_decode: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    progress: bool = False,
) -> list[Result]:
    """Run `steps` on every frame and page of the files and folders in `inputs`.

    A step is any function from picture to picture. It gets a Pillow Image for up to 8 bits a
    sample and otherwise an array, must not change it, and is called from several threads.
    A mapping from subfolder names to lists of steps makes several outputs from one decode.

    The keywords are the command's options; `output` is None with `in_place`. Returns a result
    for each output, sorted by source. A file that fails does not raise. A job that cannot start
    raises ValueError, before anything is written.
    """
    options = Options(
        recursive=recursive,
        in_place=in_place,
        existing=existing,
        format=format,
        quality=quality,
        background=background,
        metadata=metadata,
        max_pixels=max_pixels,
        full_decode=full_decode,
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
