"""The ``imgops`` command."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

import numpy as np

import imgops
from imgops.batch._cli import run_command
from imgops.batch._document.pictures import Step
from imgops.batch._jobs.convert import read
from imgops.batch._steps import DEFAULT_FILTER, DEFAULT_FIT, Multiply, Resize, Upsample
from imgops.batch._steps.filters import Blur, Sharpen
from imgops.batch._steps.geometry import Fit
from imgops.rank._footprints import SHAPES
from imgops.resample._weights import FILTERS

__all__ = ["main"]

_EXAMPLES = """\
examples:
  imgops photos -o web -r --resize 1600x1600 --format webp --metadata web
  imgops scans -o clean --median 3
  imgops frames -o fixed --hot-pixels 500 --multiply gain.tif
  imgops photos -o small --resize 50% --skip-existing     (resume a job)

exit codes: 0 all done, 1 some file failed, 2 wrong usage or no input, 130 interrupted
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``imgops`` command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments, if not the program's own.

    Returns
    -------
    int
        The exit code.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops.batch.command import main
    >>> Image.new("RGB", (64, 48)).save("scan.png")
    >>> main(["scan.png", "-o", "clean", "--median", "3", "--quiet"])
    0
    """
    return run_command(_parser(), _steps, argv)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="imgops",
        usage="%(prog)s INPUT... -o DIR STEP... [OPTION...]",
        description="Filter, resize and multiply pictures, keeping depth, frames and metadata.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_About, nargs=0, help="show the version and exit")
    parser.add_argument("--info", action=_About, nargs=0, help="show CPU features and exit")

    step = partial(
        parser.add_argument_group("steps, run in the order given").add_argument,
        action=_AppendStep,
        dest="steps",
        default=(),
    )
    step("--median", type=int, metavar="N", help="the median of each N by N window")
    step("--min", type=int, metavar="N", help="the darkest value of each window")
    step("--max", type=int, metavar="N", help="the lightest value of each window")
    step(
        "--hot-pixels",
        type=float,
        metavar="THRESHOLD",
        help="replace only samples further than this from their 3 by 3 median",
    )
    step("--blur", type=float, metavar="SIGMA", help="a Gaussian blur of so many pixels")
    step("--sharpen", metavar="SIGMA[,AMOUNT]", help="an unsharp mask; the amount is 1 by default")
    step("--resize", metavar="GEOMETRY", help="WxH, Wx, xH or N%%; may end in >, <, ! or ^")
    step("--multiply", metavar="FILE|NUMBER", help="by a number, or a picture of the same size")
    step("--upsample", type=int, metavar="N", help="repeat each pixel N times each way")

    add = parser.add_argument_group("options of the steps").add_argument
    add(
        "--fit",
        choices=get_args(Fit),
        default=DEFAULT_FIT,
        help="how to meet WxH (default: %(default)s)",
    )
    add("--enlarge", action="store_true", help="let --fit inside enlarge small pictures")
    add(
        "--filter",
        choices=FILTERS,
        default=DEFAULT_FILTER,
        metavar="NAME",
        help="one of %(choices)s (default: %(default)s)",
    )
    add("--linear", action="store_true", help="resize and blur in linear light")
    add(
        "--footprint",
        choices=SHAPES,
        default="box",
        help="the window of --median, --min and --max (default: %(default)s)",
    )
    return parser


class _AppendStep(argparse.Action):
    def __call__(self, _: Any, arguments: argparse.Namespace, value: Any, flag: Any = None) -> None:
        arguments.steps = (*arguments.steps, (flag, value))


class _About(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, _: Any, __: Any, flag: str | None = None
    ) -> None:
        from importlib.metadata import version

        print(f"imgops {version('imgops')}")
        if flag == "--info":
            for name, value in imgops.info().items():
                print(f"{name}: {' '.join(value) if isinstance(value, (list, tuple)) else value}")
        parser.exit()


def _steps(arguments: argparse.Namespace) -> list[Step]:
    recodes = arguments.format or arguments.quality is not None or arguments.metadata != "keep"
    if not (arguments.steps or recodes):
        raise ValueError("nothing to do: give a step such as --resize 50%, or --format")
    steps = []
    for flag, value in arguments.steps:
        try:
            steps.append(_step(flag, value, arguments))
        except ValueError as error:
            raise ValueError(f"{flag}: {error}") from error
    return steps


def _step(flag: str, value: Any, arguments: argparse.Namespace) -> Step:
    match flag:
        case "--resize":
            return Resize(
                value,
                fit=arguments.fit,
                enlarge=arguments.enlarge,
                filter=arguments.filter,
                linear=arguments.linear,
            )
        case "--blur":
            return Blur(value, linear=arguments.linear)
        case "--sharpen":
            if value.count(",") > 1 or not all(map(_is_number, value.split(","))):
                raise ValueError(
                    f"give a sigma, or a sigma and an amount as in 1,0.5, not {value!r}"
                )
            return Sharpen(*map(float, value.split(",")))
        case "--multiply":
            if _is_number(value):
                return Multiply(float(value))
            return Multiply(read(value, max_pixels=arguments.max_pixels))
        case "--upsample":
            return _checked(Upsample(value))
        case "--hot-pixels":
            return _checked(partial(imgops.median_filter, size=3, threshold=value, nan="omit"))
    filters = {
        "--median": imgops.median_filter,
        "--min": imgops.min_filter,
        "--max": imgops.max_filter,
    }
    return _checked(partial(filters[flag], size=value, footprint=arguments.footprint))


def _checked(step: Step) -> Step:
    """Try a step on an empty picture, so that a bad argument is refused once, not per file."""
    step(np.empty((0, 0), np.uint16))
    return step


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
