"""Time imgops beside its peers, and print the ratios as Markdown tables."""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

import imgops

from . import charts, rank, report
from .case import Case
from .report import AVX2, OURS, TWO_THREADS, Times
from .worker import CASES, SECTIONS

_ONE_THREAD = dict.fromkeys(
    ("IMGOPS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS", "VIPS_CONCURRENCY"),
    "1",
)
_VARIANTS = {AVX2: {"IMGOPS_ISA": "avx2"}, TWO_THREADS: {"IMGOPS_NUM_THREADS": "2"}}


def contenders(cases: list[Case], pillow_simd: str | None) -> dict[str, list[str]]:
    """The names of the cases that each contender runs."""
    entries = defaultdict(list)
    for case in cases:
        for contender in (OURS, *case.peers, *(_VARIANTS if case.variants else ())):
            entries[contender].append(case.name)
    if not pillow_simd:
        entries.pop("Pillow-SIMD", None)
    if "avx2" not in imgops.info()["isas"]:
        entries.pop(AVX2, None)
    return entries


def measure(cases: list[Case], rounds: int, pillow_simd: str | None) -> Times:
    times: Times = defaultdict(dict)
    turns = [(n, *entry) for n in range(rounds) for entry in contenders(cases, pillow_simd).items()]
    for number, contender, names in tqdm(turns, unit="process", disable=None):
        python = pillow_simd if pillow_simd and contender == "Pillow-SIMD" else sys.executable
        done = subprocess.run(
            [python, "-m", f"{__package__}.worker"],
            input=json.dumps({"contender": contender, "cases": names, "check": number == 0}),
            env=os.environ | _ONE_THREAD | _VARIANTS.get(contender, {}),
            stdout=subprocess.PIPE,
            text=True,
        )
        if done.returncode:
            sys.exit(f"the benchmark stopped at {contender}")
        for name, seconds in json.loads(done.stdout).items():
            times[name][contender] = min(seconds, times[name].get(contender, seconds))
    return dict(times)


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.benchmark", description=__doc__)
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("words", nargs="*", default=[], help="run the cases whose names hold one")
    chosen.add_argument("--write", type=Path, metavar="DIR", help="write the whole page and charts")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each library (default 3)")
    parser.add_argument("--pillow-simd", metavar="PYTHON", help="an interpreter with Pillow-SIMD")
    options = parser.parse_args()

    cases = [
        case
        for case in CASES.values()
        if (options.write or case not in rank.SWEEP)
        and any(word in case.name for word in options.words or [""])
    ]
    if not cases:
        parser.error(f"no case has such a name; they are {', '.join(map(repr, CASES))}")
    times = measure(cases, max(options.rounds, 1), options.pillow_simd)
    if options.write:
        options.write.mkdir(parents=True, exist_ok=True)
        (options.write / "performance.md").write_text(report.page(SECTIONS, times), "utf-8")
        charts.headline(times, options.write / "headline.png")
        charts.window_sizes(times, options.write / "window-sizes.png")
    else:
        print(report.machine(), report.tables(SECTIONS, times), sep="\n\n")


if __name__ == "__main__":
    main()
