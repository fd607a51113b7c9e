"""What the axes of an array mean, and how they map to planes, rows and pixels."""

from math import prod
from typing import Literal, get_args

from . import arguments

Layout = Literal[
    "HW", "HWC", "CHW", "NHW", "NHWC", "NCHW", "NCHWc",
    "DHW", "DHWC", "DCHW", "NDHW", "NDHWC", "NCDHW", "NDCHW",
]  # fmt: skip

LAYOUTS: tuple[str, ...] = get_args(Layout)
MOST_UNNAMED_CHANNELS = 16
OF_TENSOR = "\0tensor"  # stands for None, where the picture is a tensor and has other defaults


def resolve(layout: str | None, shape: tuple[int, ...], name: str) -> str:
    """A letter for each axis: a leading N is repeated as often as it takes, or left out."""
    if isinstance(layout, str) and layout == OF_TENSOR:
        layout = _of_tensor(shape, name)
    if layout is None:
        if len(shape) == 2:
            return "HW"
        if len(shape) == 3 and shape[2] <= MOST_UNNAMED_CHANNELS:
            return "HWC"
    elif _fits(arguments.choice("layout", layout, LAYOUTS), len(shape) + (layout[0] == "N")):
        return layout.lstrip("N").rjust(len(shape), "N")
    if len(shape) < 2:
        raise ValueError(f"{name} must have at least 2 dimensions, but its shape is {shape}")
    fitting = [repr(known) for known in LAYOUTS if _fits(known, len(shape))]
    raise ValueError(
        f"layout must be {arguments.listing(fitting)} for an array of shape {shape}, not {layout!r}"
    )


def _of_tensor(shape: tuple[int, ...], name: str) -> str | None:
    if len(shape) == 4:
        return "NCHW"
    if len(shape) != 3:
        return None
    if shape[2] > MOST_UNNAMED_CHANNELS:
        return "CHW"
    if shape[0] > MOST_UNNAMED_CHANNELS:
        return "HWC"
    raise ValueError(
        f"{name} is a tensor of shape {shape}, whose channels could be first or last; pass"
        " layout='CHW' or layout='HWC'"
    )


def _fits(layout: str, dimensions: int) -> bool:
    return dimensions >= len(layout) if layout[0] == "N" else dimensions == len(layout)


def channels(layout: str, shape: tuple[int, ...]) -> int:
    return prod(length for axis, length in zip(layout, shape, strict=True) if axis in "Cc")


def with_sides(layout: str, shape: tuple[int, ...], size: tuple[int, int]) -> tuple[int, ...]:
    at = layout.index("H")
    return (*shape[:at], size[1], size[0], *shape[at + 2 :])


def with_channels(layout: str, shape: tuple[int, ...], count: int) -> tuple[int, ...]:
    """A channel-blocked layout keeps its block, which must divide the count."""
    block = shape[-1] if "c" in layout else 1
    if not block or count % block:
        raise ValueError(
            f"layout 'NCHWc' needs whole blocks of {block} channels, but the result has {count}"
        )
    at = layout.index("C")
    return (*shape[:at], count // block, *shape[at + 1 :])


def channels_last(layout: str) -> tuple[int, ...]:
    """The order of axes that brings all the channels of a pixel together."""
    return tuple(sorted(range(len(layout)), key=lambda axis: "NDHWCc".index(layout[axis])))
