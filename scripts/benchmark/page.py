"""The page of performance, and the whole table that goes beside it."""

import csv
from pathlib import Path
from statistics import median

from . import report
from .case import OURS, Case, Section
from .report import SLOW_RATIO, STEEP_JUMP, Times, fastest_peer, rounded, table

LOSS = 0.9  # a ratio nearer to 1 is within the noise of a run
_WORST_SHOWN = 10


def write_table(sections: list[Section], drawn: list[Case], times: Times, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["Family", *report.COLUMNS])
        for title, _, cases in [*sections, Section("Random arguments", "", drawn)]:
            for case in (case for case in cases if case.peers.keys() & times[case.name]):
                name, *cells = report.row(case, times)
                writer.writerow([title, name, *(cell.strip("*") for cell in cells)])


def _families(sections: list[Section], times: Times) -> str:
    rows: list[tuple[str, ...]] = []
    for title, _, cases in sections:
        peers, ratios = zip(*(fastest_peer(case, times) for case in cases), strict=True)
        named = ", ".join(sorted(set(peers), key=lambda peer: (-peers.count(peer), peer))[:3])
        spread = min(ratios), median(ratios), max(ratios)
        rows.append((title, named, str(len(cases)), *map(rounded, spread)))
    return table(("Family", "Peers", "Cases", "Least", "Median", "Greatest"), rows)


def _worst(cases: list[Case], times: Times, below: float, most: int | None = None) -> str:
    ratios = report.sweep_ratios(cases, times)
    lost = [case for case in cases if ratios.get(case.name, 1) < below]
    lost = [case for case in lost if not fastest_peer(case, times)[0].startswith(OURS)]
    lost.sort(key=lambda case: ratios[case.name])
    rows = (report.row(case, times) for case in lost[:most])
    return table(report.COLUMNS[:5], [(name.split(": ")[-1], *rest[:4]) for name, *rest in rows])


def text(sections: list[Section], drawn: list[Case], seed: int, rounds: int, times: Times) -> str:
    options = f"--rounds {rounds} --sweep {len(drawn)} --seed {seed}"
    ratios = [*report.sweep_ratios(drawn, times).values()]
    jumps = [*report.sweep_jumps(drawn, times).values()]
    methods = "\n\n".join(f"**{title}.** {method}" for title, method, _ in sections)
    return f"""# Performance

To see whether imgops is faster for your job, find its family below. Each figure is the fastest
peer's time over ours, so below 1 is a loss. [performance.csv](performance.csv) has every case, also
with two threads and, on a CPU with AVX-512, with only AVX2.
[Whole jobs](performance-of-jobs.md) of the command have their own page.

![Ratios](headline.png)

{_families(sections, times)}
## Where it loses

These are the cases below {LOSS} of another library.

{_worst([case for section in sections for case in section.cases], times, LOSS)}
## How time grows

The box median of 1920×1080 samples. SciPy takes too long to follow beyond size 15.

![Median time against window size](window-sizes.png)

Blurs of 1920×1080 pixels. Each dashed line is the fastest peer's time.

![Blur time against radius](radii.png)

Upsampling and the depth moves, by 2, of planar float32, beside a plain copy. A fresh output is
allocated by the call, and a reused one is passed as `out`.

![A copy's time over ours, against output size](output-sizes.png)

## Random arguments

The sweep draws the operation, type, channels, layout, picture (64×64 to 24 MP), window (to 101),
rank, footprint, border and scale. Each case runs beside the fastest of OpenCV, cykooz.resizer,
Pillow-SIMD, libvips, NumPy and SciPy that can do it. SciPy is timed on some of the rows, and
scaled. A case has one turn, and five new ones if it is slow. Each also runs one step further in
window size, rank, channels or angle. Of {len(jumps)} such steps, \
{sum(jump > STEEP_JUMP for jump in jumps)} take over {STEEP_JUMP} times as long.

![The distribution of the ratios and of the steps](sweep.png)

The median ratio is {rounded(median(ratios))}. Of {len(ratios)} cases, \
{sum(ratio < SLOW_RATIO for ratio in ratios)} are below {SLOW_RATIO}. These are the worst:

{_worst(drawn, times, SLOW_RATIO, _WORST_SHOWN)}
## Method

The benchmark wrote this page, its charts and the table from one run:

```sh
pip install -e ".[benchmark]"
python -m scripts.benchmark --write docs {options} --pillow-simd PYTHON
```

`PYTHON` is the interpreter of a second environment, which holds NumPy and Pillow-SIMD built with
`-mavx2`. To print only some cases, name them: `python -m scripts.benchmark "median 5," resize`.

{report.machine()}

Each library runs on one thread, in a process of its own, through its public function, allocation
included. Results are checked before they are timed. The libraries take turns, and the best time
counts. Inputs are a tiled photograph, with seeded noise in the low bits of deeper types.

{methods}
"""
