"""Time whole jobs beside libvips and OpenCV, and print the figures as Markdown tables."""

import argparse
import tempfile
from pathlib import Path

from tqdm import tqdm

from ..inputs import PHOTO
from . import page, sweep
from .job import TARGETS
from .steps import STEP_JOBS
from .timing import measure


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.benchmark.jobs", description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", help="run the jobs whose names hold one")
    add("--write", type=Path, metavar="DIR", help="run the listed jobs too, and write the page")
    add("--rounds", type=int, default=3, help="runs of each listed job (default 3)")
    add("--sweep", type=int, default=0, metavar="N", help="draw N random jobs")
    add("--seed", type=int, default=0, help="of the sweep (default 0)")
    add("--photos", type=Path, default=PHOTO.parent, metavar="DIR", help="make inputs from these")
    add("--workspace", type=Path, metavar="DIR", help="keep the inputs here for the next run")
    options = parser.parse_args()

    drawn = [sweep.job(options.seed, number) for number in range(options.sweep)]
    jobs = [*(TARGETS + STEP_JOBS if options.write or not drawn else ()), *drawn]
    jobs = [job for job in jobs if any(word in str(job) for word in options.words or [""])]
    if not jobs:
        parser.error(f"no job has such a name; they are {', '.join(map(repr, map(str, TARGETS)))}")
    results = {}
    with tempfile.TemporaryDirectory() as temporary:
        workspace = options.workspace or Path(temporary)
        for job in tqdm(jobs, unit="job", disable=None):
            folder = job.source.folder(job.files, workspace, options.photos)
            results[job] = measure(job, folder, 1 if job in drawn else max(options.rounds, 1))
    if options.write:
        text = page.page(results, options.sweep, options.seed)
        (options.write / "performance-of-jobs.md").write_text(text, "utf-8")
    print(page.machine(), page.table(results), page.misses(results), sep="\n\n")


if __name__ == "__main__":
    main()
