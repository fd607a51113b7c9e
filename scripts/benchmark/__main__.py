"""Time imgops beside its peers, and print the ratios as Markdown tables."""

import argparse
from pathlib import Path

from . import charts, rank, report
from .turns import measure
from .worker import CASES, SECTIONS


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.benchmark", description=__doc__)
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("words", nargs="*", default=[], help="run the cases whose names hold one")
    chosen.add_argument("--write", type=Path, metavar="DIR", help="write the whole page and charts")
    parser.add_argument("--rounds", type=int, default=3, help="passes over the cases (default 3)")
    parser.add_argument("--pillow-simd", metavar="PYTHON", help="an interpreter with Pillow-SIMD")
    parser.add_argument(
        "--against", type=Path, metavar="DIR", help="time another built checkout, not the peers"
    )
    options = parser.parse_args()

    cases = [
        case
        for case in CASES.values()
        if (options.write or case not in rank.SWEEP)
        and any(word in case.name for word in options.words or [""])
    ]
    if not cases:
        parser.error(f"no case has such a name; they are {', '.join(map(repr, CASES))}")
    turns = measure(cases, max(options.rounds, 1), options.pillow_simd, options.against)
    if options.against:
        print(report.machine(), report.against(turns), sep="\n\n")
        return
    times = report.best(turns)
    if options.write:
        options.write.mkdir(parents=True, exist_ok=True)
        (options.write / "performance.md").write_text(report.page(SECTIONS, times), "utf-8")
        charts.headline(times, options.write / "headline.png")
        charts.window_sizes(times, options.write / "window-sizes.png")
        charts.before_and_after(options.write / "before-and-after.jpg")
    else:
        print(report.machine(), report.tables(SECTIONS, times), sep="\n\n")
    print(report.below_target(cases, times))


if __name__ == "__main__":
    main()
