"""The jobs' figures as Markdown."""

from statistics import median

from ..report import machine as machine
from ..report import rounded
from ..report import table as markdown_table
from .job import COMMAND, TARGETS, Job
from .steps import STEP_JOBS
from .sweep import SLOWEST_RATIO
from .timing import Figures

Results = dict[Job, tuple[Figures, Figures]]  # ours, and the peer's

_LARGEST_SIZE, _SAME_PSNR = 1.1, 0.05
_WORST_SHOWN = 10
_COLUMNS = "Case", "imgops, s", "Peer", "Peer, s", "Ratio", "Size", "PSNR, dB", "Memory, MB"


def _ratio(figures: tuple[Figures, Figures]) -> float:
    return figures[1].seconds / figures[0].seconds


def table(results: Results) -> str:
    rows: list[tuple[str, ...]] = [
        (
            str(job) + ("" if job.interface == COMMAND else f", by `{job.interface}`"),
            f"{ours.seconds:.2f}",
            job.peer,
            f"{theirs.seconds:.2f}",
            f"**{rounded(_ratio((ours, theirs)))}**",
            f"{ours.output_bytes / theirs.output_bytes:.2f}",
            f"{ours.psnr:.1f}" + f" / {theirs.psnr:.1f}" * (not job.flags),
            f"{ours.peak_bytes / 1e6:.0f} / {theirs.peak_bytes / 1e6:.0f}",
        )
        for job, (ours, theirs) in results.items()
    ]
    return markdown_table(_COLUMNS, rows)


def misses(results: Results) -> str:
    """For developers. The page is for users, who need only the figures."""
    lines = []
    for job, (ours, theirs) in results.items():
        if (ratio := _ratio((ours, theirs))) < job.target:
            lines.append(f"Below its target of {job.target:.2g}: {job}, {rounded(ratio)}")
        if ours.output_bytes > _LARGEST_SIZE * theirs.output_bytes:
            lines.append(f"Larger files: {job}")
        if ours.psnr < theirs.psnr - _SAME_PSNR and not job.flags:
            lines.append(f"Lower PSNR: {job}")
    return "\n".join(lines)


def page(results: Results, count: int, seed: int) -> str:
    drawn = sorted(
        (job for job in results if job not in TARGETS + STEP_JOBS), key=lambda j: _ratio(results[j])
    )
    ratios = [_ratio(results[job]) for job in drawn]
    slow = sum(ratio < SLOWEST_RATIO for ratio in ratios)
    return f"""# Performance of whole jobs

To see whether the command is faster than libvips for your folder, find the nearest job below.
The benchmark wrote this page from one run. `PHOTOS` held Debian's `plasma-workspace-wallpapers`.

```sh
pip install -e ".[benchmark]"
python -m scripts.benchmark.jobs --write docs --photos PHOTOS --sweep {count} --seed {seed}
```

{machine()}

Each time is that of a whole process with two workers, and the best of three. The peer is a short
script that uses libvips's `thumbnail` where it applies, and writes PNG photos with `filter="all"`.
The inputs are mosaics of photographs. A folder has 40 files unless stated. JPEGs are 12 MP at
quality 92, and the others 4 MP. JPEG and WebP are written at quality 85, and AVIF at 60.

**Ratio** is the peer's time over ours, so below 1 is a loss. **Size** is our outputs' over the
peer's. **PSNR** compares the outputs with a computation in floats, and 99 is exact. **Memory** adds
up the peaks of a job's processes. In those two columns imgops comes first, and then the peer.

{table({job: results[job] for job in results if job in TARGETS})}
## Other steps and options

Stacks are uncompressed ImageJ files, and their peer is NumPy with tifffile, or SciPy for the blur.
For `--max-bytes`, libvips bisects the quality in five encodes. Here **PSNR** compares our output
with the peer's.

{table({job: results[job] for job in results if job in STEP_JOBS})}
## Random jobs

The sweep draws the two formats, the depth, alpha, the picture's size (0.05 to 16 MP), the step, and
whether the command or `batch.convert` does the job. One job in five is like those of the last
table. The number of files comes from a rough estimate of the cost. A job runs once, or three
times if its ratio is below {SLOWEST_RATIO}.

Crops are from the top left corner, so libvips reads only the start of each file. imgops decodes
all of it, to find any damage. It checks every page of a stack too, which takes longer than
the step when pages are small. imgops also has NumPy to import, which decides the shortest jobs.

The median ratio is {rounded(median(ratios))}. Of {len(ratios)} jobs, {slow} are below \
{SLOWEST_RATIO}. These are the worst:

{table({job: results[job] for job in drawn[:_WORST_SHOWN]})}"""
