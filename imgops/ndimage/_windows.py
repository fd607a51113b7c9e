"""See an array of any dimension, and a window on some of its axes, as volumes of pixels."""

import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from imgops._core import layouts
from imgops._core.arrays import ArrayResult, Axes, Grid, GridSource
from imgops._core.borders import LONGEST_WINDOW, BorderName
from imgops._core.kernels.plans import Planner
from imgops._core.sample_types import Array, DType

# A loop of SciPy's that is quicker ends before we could plan one of ours, or run a plan that has
# been kept. Each caller estimates its loop's time, by constants that were measured beside these.
PLANNING_NANOSECONDS = 120_000
CALLING_NANOSECONDS = 6_000

is_probing = ContextVar("is_probing", default=False)  # and then even a first call is planned

# By SciPy's code for each mode.
BORDERS: dict[int, BorderName] = {
    0: "replicate",
    1: "wrap",
    2: "reflect",
    3: "mirror",
    4: "constant",
}
LINE_BORDERS: dict[int, BorderName] = {**BORDERS, 5: "wrap", 6: "constant"}


class Arrangement(NamedTuple):
    order: list[int]  # of the axes
    shape: tuple[int, ...]  # as NDHWC
    window: Array  # as DHW, and centred

    @property
    def grid(self) -> Grid:
        outer, depth, height, width, channels = self.shape
        return outer * depth, height, width, channels

    def source(self, input: Array) -> GridSource:
        return GridSource(input, self.grid, tuple(self.order))

    def result(self, output: Array, dtype: DType) -> "OutputResult":
        return OutputResult(output, dtype, self.grid, tuple(self.order))


class OutputResult(ArrayResult):
    """SciPy's output, into which results of another type are cast. SciPy ignores a mask."""

    def __init__(self, output: Array, dtype: DType, grid: Grid, axes: Axes) -> None:
        super().__init__(None, (), dtype, grid, axes)
        self.always_stages, self._stored_type = output.dtype != dtype, output.dtype
        if type(output) is not np.ndarray:
            self.arrange = lambda array: np.asarray(array).transpose(axes)

    def copy_out(self, arranged: Array) -> None:
        results = self.results().reshape(arranged.shape)
        np.copyto(arranged.view(self._stored_type), results, "unsafe")

    def results(self) -> Array:
        return self.raster.rows


def run_unless_slower(
    nanoseconds: float,
    planner: Planner,
    input: Array,
    output: Array,
    *others: object,
    second: tuple[Array, ...] = (),
) -> bool | None:
    """SciPy's loop would take so long. Callers first test it against CALLING_NANOSECONDS.

    `second` holds any other array that the kernel reads.
    """
    if input is not output and np.may_share_memory(input, output):
        return None  # its result then depends on the order of its loops
    waits = nanoseconds < PLANNING_NANOSECONDS and not is_probing.get()
    call = planner.if_repeated if waits else planner
    return None if call(np.asarray(input), *second, output, *others) is None else True


def is_real(array: Array) -> bool:
    return array.dtype.kind in "biu" or array.dtype.char in "fd"


def as_stored(array: Array) -> Array:
    """SciPy reads a bool as its byte, which in a mask from Pillow is 255."""
    return array.view(np.uint8) if array.dtype == bool else array


def along(axis: int, dimensions: int, line: Array, origin: Any) -> tuple[Array, list[Any]]:
    """A line as a window of all the dimensions, and its origins."""
    shape = [len(line) if each == axis else 1 for each in range(dimensions)]
    return line.reshape(shape), [origin if each == axis else 0 for each in range(dimensions)]


def arrange(
    input: Array, output: Array, window: Array, origins: Sequence[Any]
) -> Arrangement | None:
    """None for what is left to SciPy, which also mirrors a window past the far edge its own way."""
    if not (input.ndim and input.size):
        return None
    if not (
        output.flags.writeable and all(isinstance(each, (int, np.integer)) for each in origins)
    ):
        return None
    window = _centred(window, [int(each) for each in origins])
    axes = [axis for axis, side in enumerate(window.shape) if side > 1] or [input.ndim - 1]
    if len(axes) > 3 or max(window.shape) > LONGEST_WINDOW or window.size > LONGEST_WINDOW**2:
        return None
    if any(window.shape[axis] // 2 >= input.shape[axis] for axis in axes):
        return None
    order, inner = list(range(input.ndim)), math.prod(input.shape[axes[-1] + 1 :])
    channels = inner if inner <= layouts.MOST_UNNAMED_CHANNELS else 1
    is_run = axes[-1] - axes[0] == len(axes) - 1
    lengths, sides = ([each.shape[axis] for axis in axes] for each in (input, window))
    if is_run and channels != inner and len(axes) < 3:  # the axes that follow make the rows
        lengths, sides = [*lengths, inner], [*sides, 1]
    elif not is_run or channels != inner:
        order, channels = [axis for axis in order if axis not in axes] + axes, 1
    outer = input.size // channels // math.prod(lengths)
    if len(lengths) == 1:  # and those before make the picture's height
        lengths, outer = [outer, *lengths], 1
    shape = outer, *[1, *lengths][-3:], channels
    return Arrangement(order, shape, window.reshape([1, 1, *sides][-3:]))


def _centred(window: Array, origins: Sequence[int]) -> Array:
    """With zeros added, so that `side // 2` cells come before its origin."""
    if not any(origins):
        return window
    padding = []
    for side, origin in zip(window.shape, origins, strict=True):
        before = side // 2 + origin
        reach = max(before, side - 1 - before)
        padding.append((reach - before, reach - (side - 1 - before)))
    return np.pad(window, padding)


def fill_of(cval: Any, border: BorderName, dtype: DType) -> float | None:
    """None unless the type holds it exactly."""
    if not isinstance(cval, (int, float, np.integer, np.floating, np.bool_)):
        return None
    if border != "constant":
        return 0
    with np.errstate(all="ignore"):
        is_held = abs(float(cval)) < 2**53 or dtype.kind == "f"
        return (
            float(cval) if is_held and np.array(float(cval)).astype(dtype).item() == cval else None
        )
