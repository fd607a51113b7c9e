"""The ``imgops`` command."""

import argparse
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

import numpy as np

import imgops
from imgops import batch
from imgops.batch._cli import add_options, run_parsed
from imgops.batch._document.pictures import Step
from imgops.batch._jobs.convert import read_frame
from imgops.batch._steps import DEFAULT_FILTER, DEFAULT_FIT, Upsample
from imgops.batch._steps.geometry import Fit, Gravity
from imgops.batch._steps.overlay import DEFAULT_PLACE
from imgops.rank._footprints import SHAPES
from imgops.resample._weights import FILTERS

__all__ = ["main"]

_EXAMPLES = """\
examples:
  imgops shoot -o site -r --widths 320,640,1280 --sharpen 0.6 --format webp,jpeg --update
  imgops me.heic --to avatar.webp --resize 256x256 --fit crop
  imgops photos -o marked --resize 1600x1600 --overlay logo.png --opacity 0.6
  imgops stacks -o clean --median 3x3x3 --top-hat 51
  imgops - --to - --resize 50% --format png <in.jpg >out.png

exit codes: 0 all done, 1 some file failed, 2 wrong usage or no input, 130 interrupted
"""
_WINDOWED = {
    "--median": batch.Median,
    "--min": batch.Min,
    "--max": batch.Max,
    "--top-hat": batch.TopHat,
}
_OF_OVERLAYS = {"overlay_at": DEFAULT_PLACE, "opacity": 1}
# Any of these changes a file without a step.
_RECODING = ("format", "quality", "to", "name", "subsampling", "depth", "colors", "frame")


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
    parser = _parser()
    return run_parsed(parser, _steps, argv, add_options(parser, is_command=True))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="imgops",
        usage="%(prog)s INPUT... (-o DIR | --to FILE | --in-place) STEP... [OPTION...]",
        description="Resize, filter and convert pictures, keeping depth, frames and metadata.",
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
    step("--resize", metavar="GEOMETRY", help="WxH, Wx, xH or N%%; may end in >, <, ! or ^")
    step("--widths", metavar="W,W...", help="branch: the later steps run for each width")
    step("--crop", metavar="WxH[+X+Y]", help="without an offset, at the --gravity")
    step("--rotate", type=int, choices=(90, 180, 270), help="clockwise")
    step("--flip", choices=("horizontal", "vertical"))
    step("--overlay", metavar="FILE", help="lay a picture, such as a watermark, on top")
    step("--median", metavar="WINDOW", help="the median of each window: N, WxH or WxHxD")
    step("--min", metavar="WINDOW", help="the darkest value of each window")
    step("--max", metavar="WINDOW", help="the lightest value of each window")
    step("--top-hat", metavar="WINDOW", help="subtract the background that the window fits into")
    step(
        "--hot-pixels",
        type=float,
        metavar="THRESHOLD",
        help="replace only samples further than this from their 3 by 3 median",
    )
    step("--blur", type=float, metavar="SIGMA", help="a Gaussian blur of so many pixels")
    step("--sharpen", metavar="SIGMA[,AMOUNT]", help="an unsharp mask; the amount is 1 by default")
    step("--multiply", metavar="FILE|NUMBER", help="by a number, or a picture of the same size")
    step("--bin", type=int, metavar="N", help="the mean of each block of N by N pixels")
    step("--upsample", type=int, metavar="N", help="repeat each pixel N times each way")

    add = parser.add_argument_group("options of the steps").add_argument
    add(
        "--fit",
        choices=get_args(Fit),
        default=DEFAULT_FIT,
        help="how to meet WxH (default: %(default)s)",
    )
    add(
        "--gravity",
        choices=get_args(Gravity),
        metavar="WHERE",
        help="what a crop keeps: center (default), north, southeast and so on",
    )
    add(
        "--overlay-at",
        action="append",
        metavar="WHERE[+X+Y]",
        help=f"and how far in (default: {DEFAULT_PLACE})",
    )
    add("--opacity", action="append", type=float, metavar="F", help="of the overlay, from 0 to 1")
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
        help="the shape of a WINDOW (default: %(default)s)",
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
    flags = [flag for flag, _ in arguments.steps]
    recodes = arguments.progressive or arguments.lossless or arguments.metadata != "keep"
    if not (flags or recodes or any(getattr(arguments, name) is not None for name in _RECODING)):
        raise ValueError("nothing to do: give a step such as --resize 50%, or --format")
    for given in filter(None, (getattr(arguments, name) for name in _OF_OVERLAYS)):
        if "--overlay" not in flags:
            raise ValueError("--overlay-at and --opacity need --overlay")
        if len(given) not in (1, flags.count("--overlay")):
            raise ValueError("give --overlay-at and --opacity once, or once for each --overlay")
    if arguments.enlarge and "--widths" in flags and "--resize" not in flags:
        raise ValueError("--widths never enlarges: --enlarge is for --resize")
    if arguments.fit == "crop" and "--resize" not in flags:
        raise ValueError("--fit crop needs --resize WxH")
    if arguments.gravity and "--crop" not in flags and arguments.fit != "crop":
        raise ValueError("--gravity needs --crop or --fit crop; an overlay has --overlay-at")
    steps = []
    for flag, value in arguments.steps:
        try:
            steps.append(_step(flag, value, arguments))
        except ValueError as error:
            raise ValueError(f"{flag}: {error}") from error
    return steps


def _step(flag: str, value: Any, arguments: argparse.Namespace) -> Step:
    gravity: Gravity = arguments.gravity or "center"
    resampling = {"filter": arguments.filter, "linear": arguments.linear}
    match flag:
        case "--resize":
            fitting = {"fit": arguments.fit, "enlarge": arguments.enlarge, "gravity": gravity}
            return batch.Resize(value, **fitting, **resampling)
        case "--widths":
            return batch.Widths(_integers(value, ",", "320,640"), **resampling)
        case "--crop":
            return batch.Crop(value, gravity=gravity)
        case "--rotate":
            return batch.Rotate(value)
        case "--flip":
            return batch.Flip(value)
        case "--overlay":
            mark = read_frame(value, arguments.max_pixels)
            at, opacity = (_for_next_overlay(arguments, *each) for each in _OF_OVERLAYS.items())
            profile = mark.metadata.profile_for(mark.picture)
            return batch.Overlay(mark.picture, at=at, opacity=opacity, profile=profile)
        case "--blur":
            return batch.Blur(value, linear=arguments.linear)
        case "--sharpen":
            if value.count(",") > 1 or not all(map(_is_number, value.split(","))):
                raise ValueError(f"give a sigma, and perhaps an amount as in 1,0.5, not {value!r}")
            if not float(value.partition(",")[0]):
                raise ValueError(f"the sigma in {value!r} is 0: write a decimal point as in 0.6")
            return batch.Sharpen(*map(float, value.split(",")))
        case "--multiply":
            if _is_number(value):
                return batch.Multiply(float(value))
            return batch.Multiply(batch.read(value, max_pixels=arguments.max_pixels))
        case "--bin":
            return batch.Bin(value)
        case "--upsample":
            return _checked(Upsample(value))
        case "--hot-pixels":
            return _checked(partial(imgops.median_filter, size=3, threshold=value, nan="omit"))
    sides = _integers(value, "[xX×]", "3, 5x3 or 3x3x3")
    return _WINDOWED[flag](sides if len(sides) > 1 else sides[0], footprint=arguments.footprint)


def _for_next_overlay(arguments: argparse.Namespace, name: str, default: object) -> Any:
    """An option that is given once serves every overlay."""
    given = getattr(arguments, name) or [default]
    return given.pop(0) if len(given) > 1 else given[0]


def _integers(text: str, separator: str, example: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, re.split(separator, text)))
    except ValueError:
        raise ValueError(f"give whole numbers, as in {example}, not {text!r}") from None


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
