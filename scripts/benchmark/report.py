"""The results as Markdown."""

import platform
from importlib.metadata import version
from operator import truediv
from statistics import median

import cpuinfo

import imgops

from .case import Case, Section

Turns = dict[str, dict[str, list[float]]]  # seconds, by case and then by contender
Times = dict[str, dict[str, float]]  # the best of them

OURS, AVX2, TWO_THREADS = "imgops", "imgops, AVX2", "imgops, two threads"
OTHER = "other "  # before one of those, for another checkout
_PACKAGES = "imgops numpy pillow opencv-python-headless cykooz.resizer pyvips-binary scipy"
_COLUMNS = ("Case", "imgops, ms", "Peer", "Peer, ms", "Ratio", "AVX2, ms", "Two threads")


def machine() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES.split())
    cpu = cpuinfo.get_cpu_info()
    return (
        f"{cpu.get('brand_raw', cpu['arch'])} (family {cpu.get('family')}, {cpu['count']} cores,"
        f" {imgops.info()['isa']}), {platform.system()}, Python {platform.python_version()};"
        f" {packages}."
    )


def best(turns: Turns) -> Times:
    return {case: {name: min(by[name]) for name in by} for case, by in turns.items()}


def fastest_peer(case: Case, times: Times) -> tuple[str, float]:
    """Its name, and its time over ours."""
    seconds = times[case.name]
    peer = min(case.peers.keys() & seconds, key=seconds.__getitem__)
    return peer, seconds[peer] / seconds[OURS]


def rounded(value: float) -> str:
    return f"{value:.3g}" if value < 1000 else f"{value:.0f}"


def _row(case: Case, times: Times) -> tuple[str, ...]:
    seconds, (peer, ratio) = times[case.name], fastest_peer(case, times)
    return (
        case.name,
        rounded(1000 * seconds[OURS]),
        peer,
        rounded(1000 * seconds[peer]),
        f"**{rounded(ratio)}**",
        rounded(1000 * seconds[AVX2]) if AVX2 in seconds else "",
        f"{seconds[OURS] / seconds[TWO_THREADS]:.2f}" if TWO_THREADS in seconds else "",
    )


def tables(sections: list[Section], times: Times) -> str:
    lines = []
    for section in sections:
        if rows := [_row(case, times) for case in section.cases if case.name in times]:
            rule = ("---", "--:", "---", *["--:"] * 4)
            lines += [f"## {section.title}", "", section.method, ""]
            lines += [f"| {' | '.join(row)} |" for row in (_COLUMNS, rule, *rows)] + [""]
    return "\n".join(lines)


def below_target(cases: list[Case], times: Times) -> str:
    """For developers. The page is for users, who need only the ratios."""
    return "\n".join(
        f"Below its target of {case.target:.2g}: {case.name}, {rounded(ratio)}"
        for case in cases
        if case.target and (ratio := fastest_peer(case, times)[1]) < case.target
    )


def against(turns: Turns) -> str:
    """Our times over another checkout's, so above 1 is slower.

    Each is the median over neighbouring turns, which a slow spell of the machine hits alike.
    """
    header = "Case", "Other, ms", "This, ms", "Ratio", "AVX2", "Two threads"
    rows: list[tuple[str, ...]] = [header, ("---", *["--:"] * 5)]
    for case, seconds in turns.items():
        ratios = [
            f"{median(map(truediv, seconds[name], seconds[OTHER + name])):.3f}"
            if name in seconds
            else ""
            for name in (OURS, AVX2, TWO_THREADS)
        ]
        both = (rounded(1000 * min(seconds[name])) for name in (OTHER + OURS, OURS))
        rows.append((case, *both, *ratios))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def page(sections: list[Section], times: Times) -> str:
    return f"""# Performance

The benchmark wrote this page and its charts from one run:

```sh
pip install -e ".[benchmark]"
python -m scripts.benchmark --write docs --pillow-simd PYTHON
```

`PYTHON` is the interpreter of a second environment, which holds NumPy and Pillow-SIMD built with
`-mavx2`. To print only some cases, name them: `python -m scripts.benchmark "median 5," resize`.

{machine()}

Each library runs on one thread, in a process of its own, through its public function, allocation
included. Results are checked before they are timed. The libraries take turns, and the best time
counts. Inputs are a tiled photograph, with seeded noise in the low bits of deeper types.

**Ratio** is the peer's time over ours, so below 1 is a loss. **AVX2** is our time with
`IMGOPS_ISA=avx2`. **Two threads** is the speed-up over one.

![Ratios](headline.png)

{tables(sections, times)}
## Time against window size

The box median of 1920×1080 samples. SciPy takes too long to follow beyond size 15.

![Median time against window size](window-sizes.png)
"""
