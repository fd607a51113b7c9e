"""Time imgops beside its peers, and print the ratios as Markdown tables."""

import argparse
from pathlib import Path

from . import charts, page, report, sweep
from .curves import CURVES
from .turns import cases_of, measure
from .worker import CASES, SECTIONS

TURNS, CURVE_TURNS = 5, 3


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.benchmark", description=__doc__)
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("words", nargs="*", default=[], help="run the cases whose names hold one")
    chosen.add_argument("--write", type=Path, metavar="DIR", help="write the whole page and charts")
    parser.add_argument("--rounds", type=int, default=3, help="passes over the cases (default 3)")
    parser.add_argument("--sweep", type=int, default=0, metavar="N", help="draw N random cases")
    parser.add_argument("--seed", type=int, default=0, help="of the sweep (default 0)")
    parser.add_argument("--pillow-simd", metavar="PYTHON", help="an interpreter with Pillow-SIMD")
    parser.add_argument(
        "--against", type=Path, metavar="DIR", help="time another built checkout, not the peers"
    )
    options = parser.parse_args()

    if options.write and not options.sweep:
        parser.error("--write needs --sweep")

    drawn = [sweep.case(options.seed, number) for number in range(options.sweep)]
    cases = list(CASES.values()) if options.write or not drawn else []
    if options.words:
        cases, drawn = (
            [case for case in group if any(word in case.name for word in options.words)]
            for group in (cases, drawn)
        )
    elif not options.write:
        cases = [case for case in cases if case not in CURVES]
    if options.against:
        shared = cases_of(options.against)
        cases, drawn = [case for case in cases if case.name in shared], []
    if not (cases or drawn):
        parser.error(f"no case has such a name; they are {', '.join(map(repr, CASES))}")
    curves = [case for case in cases if options.write and case in CURVES]
    rows = [case for case in cases if case not in curves]
    turns = measure(rows, max(options.rounds, 1), TURNS, options.pillow_simd, options.against)
    turns |= measure(curves, 1, CURVE_TURNS, options.pillow_simd)
    turns |= measure(drawn, 1, 1, options.pillow_simd)
    # One turn may fall in a slow spell, so whatever would be listed gets more.
    doubtful = report.listed(drawn, report.best(turns))
    turns |= measure(doubtful, 1, TURNS, options.pillow_simd)
    if options.against:
        print(report.machine(), report.against(turns), sep="\n\n")
        return
    times = report.best(turns)
    if options.write:
        options.write.mkdir(parents=True, exist_ok=True)
        text = page.text(SECTIONS, drawn, options.seed, options.rounds, times)
        (options.write / "performance.md").write_text(text, "utf-8")
        page.write_table(SECTIONS, drawn, times, options.write / "performance.csv")
        charts.output_sizes(times, options.write / "output-sizes.png")
        charts.radii(times, options.write / "radii.png")
        charts.sweep(drawn, times, options.write / "sweep.png")
        charts.headline(times, options.write / "headline.png")
        charts.window_sizes(times, options.write / "window-sizes.png")
        charts.before_and_after(options.write / "before-and-after.jpg")
    else:
        results = report.sweep(drawn, times) if drawn else report.tables(SECTIONS, times)
        print(report.machine(), results, sep="\n\n")
    print(report.below_target(cases, times))


if __name__ == "__main__":
    main()
