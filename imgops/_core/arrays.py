"""Arrays in and out: hand them to kernels in place where possible, and otherwise as a copy."""

import sys
from collections.abc import Callable
from functools import partial
from math import prod
from operator import methodcaller

import numpy as np
from numpy.typing import ArrayLike

from . import copies, layouts, sample_types, spares, tensors
from .kernels.ports import ArrayInput, ArrayOutput
from .kernels.raster import Raster, WritableRaster
from .sample_types import Array, DType, Types

Grid = tuple[int, int, int, int]  # planes, height, width, channels
Axes = tuple[int, ...]
Arrange = Callable[[Array], Array]

_MOST_AXES = 64  # NumPy's limit, which it reports for a list that contains itself
_HUGE_BYTES = 1 << 30


def as_array(name: str, value: ArrayLike) -> Array:
    if type(value) is np.ndarray and value.ndim:
        return value
    if tensors.is_tensor(value):
        return tensors.as_array(name, value)
    if _has_masked_values(value):
        raise ValueError(
            f"{name} has masked values, and imgops does not read masks; pass {name}.filled(value)"
            f" or, to leave them out of a picture, {name}.astype(float).filled(numpy.nan) with"
            " nan='omit'"
        )
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    if not array.ndim and array.dtype.kind in "OSU":
        raise TypeError(f"{name} must be an array or a Pillow image, not {type(value).__name__}")
    return array


def _has_masked_values(value: object, depth: int = 0) -> bool:
    """In a masked array, or in lists of them. None can exist until `numpy.ma` has been imported."""
    if isinstance(value, (list, tuple)):
        may_hold_arrays = value and not isinstance(value[0], (int, float)) and depth < _MOST_AXES
        return bool(may_hold_arrays) and any(_has_masked_values(each, depth + 1) for each in value)
    masked_array = getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())
    return isinstance(value, masked_array) and bool(np.count_nonzero(np.ma.getmask(value)))


def check_out(out: object, shape: tuple[int, ...], dtype: DType) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if type(out) is not np.ndarray and _has_masked_values(out):
        raise ValueError("out has masked values, which would hide results; pass out.data instead")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if out.dtype.newbyteorder("=") != dtype:
        raise TypeError(f"out has type {out.dtype}, but the result has type {dtype}")
    if not out.flags.writeable:
        raise ValueError("out must be writable, but it is read-only")
    if out.size and any(n > 1 and not step for n, step in zip(shape, out.strides, strict=True)):
        raise ValueError("out is expanded or broadcast, so its samples share memory; pass a copy")


def transposing(axes: Axes) -> Arrange | None:
    return None if list(axes) == sorted(axes) else methodcaller("transpose", axes)


def is_interleaved(array: Array, axes: Axes) -> bool:
    """Whether, with its channels moved last by `axes`, it is whole pixels that lie side by side."""
    if array.flags.c_contiguous or not array.size:
        return False
    arranged = array.transpose(axes)
    row = arranged[(0,) * (array.ndim - 2)]
    return bool(row.shape[-1] > 1 and row.flags.c_contiguous)


class GridSource(ArrayInput):
    """Arrays that are like this one, with their axes in this order and folded into the grid."""

    plain_copy = staticmethod(copies.plain)

    def __init__(self, like: Array, grid: Grid, axes: Axes | None = None) -> None:
        self.dtype = like.dtype if like.dtype.isnative else like.dtype.newbyteorder("=")
        self.raster = Raster(grid, self.dtype)
        if axes:
            self.arrange = transposing(axes)
        if not like.dtype.isnative:
            self.then(copies.plain)

    def then(self, change: Arrange) -> None:
        """Pass each call's array through one more function."""
        earlier = self.arrange
        self.arrange = change if earlier is None else lambda array: change(earlier(array))

    def convert(self, dtype: DType) -> None:
        """Give the raster this type, and each call a copy of its array in it."""
        self.then(partial(copies.converted, dtype=dtype))
        self.raster = Raster(self.raster.grid, dtype)


class ArrayResult(ArrayOutput):
    """The caller's `out`, or a new array, which `keeps_order` lays out in the order of `axes`."""

    def __init__(
        self,
        out: object,
        shape: tuple[int, ...],
        dtype: DType,
        grid: Grid,
        axes: Axes | None = None,
        keeps_order: bool = False,
    ) -> None:
        if out is not None:
            check_out(out, shape, dtype)
        elif prod(shape) * dtype.itemsize > _HUGE_BYTES:
            np.empty(shape, dtype)  # which fails now, and not after long planning, if it cannot fit
        self.raster = WritableRaster(grid, dtype)
        if axes:
            self.arrange = transposing(axes)
        empty = spares.empty if self.raster.nbytes in spares.KEPT_BYTES else np.empty
        self.allocate = partial(empty, shape, dtype)
        if axes and keeps_order:
            stored, back = tuple(shape[axis] for axis in axes), tuple(np.argsort(axes).tolist())
            self.allocate = lambda: empty(stored, dtype).transpose(back)
        if isinstance(out, np.ndarray):
            self.always_stages = not out.dtype.isnative
            if type(out) is not np.ndarray:
                self.arrange = lambda array: np.asarray(array).transpose(axes or range(len(shape)))

    def staging_rows(self) -> Array:
        return np.empty(self.raster.grid, self.raster.dtype)

    def copy_out(self, arranged: Array) -> None:
        rows = self.raster.rows.reshape(arranged.shape)
        # The gathering kernel writes in the order of memory.
        order = sorted(range(rows.ndim), key=lambda axis: -abs(arranged.strides[axis]))
        copies.copy(arranged.transpose(order), rows.transpose(order))


class ArraySource(GridSource):
    """An array with a layout. `interleave` gathers planar channels into pixels.

    Channels that only seem planar, and are interleaved in memory, stay so in the result.
    """

    mode = None

    def __init__(
        self,
        array: Array,
        layout: str | None,
        types: Types | None,
        name: str = "image",
        interleave: bool = False,
        is_resolved: bool = False,
    ) -> None:
        sample_types.check(name, array.dtype, types)
        self.shape = shape = array.shape
        self.layout = layout = (
            layout if layout and is_resolved else layouts.resolve(layout, shape, name)
        )
        self.keeps_order = (
            layout.endswith(("CHW", "CDHW"))
            and not is_resolved
            and is_interleaved(array, layouts.channels_last(layout))
        )
        self.axes = layouts.channels_last(layout) if interleave or self.keeps_order else None
        super().__init__(array, self._grid(shape), self.axes)

    @property
    def size(self) -> tuple[int, int]:
        at = self.layout.index("H")
        return self.shape[at + 1], self.shape[at]

    @property
    def depth(self) -> int | None:
        return self.shape[self.layout.index("D")] if "D" in self.layout else None

    def new_result(
        self, out: object, size: tuple[int, int] | None = None, dtype: DType | None = None
    ) -> ArrayResult:
        shape = self.shape if size is None else layouts.with_sides(self.layout, self.shape, size)
        return self.new_result_of_shape(out, shape, self.dtype if dtype is None else dtype)

    def new_result_of_shape(self, out: object, shape: tuple[int, ...], dtype: DType) -> ArrayResult:
        return ArrayResult(out, shape, dtype, self._grid(shape), self.axes, self.keeps_order)

    def _grid(self, shape: tuple[int, ...]) -> Grid:
        if self.layout in ("HW", "HWC"):
            return 1, shape[0], shape[1], shape[2] if len(shape) == 3 else 1
        at = self.layout.index("H")
        if self.axes is not None:
            shape, at = tuple(shape[axis] for axis in self.axes), self.axes.index(at)
        return prod(shape[:at]), shape[at], shape[at + 1], prod(shape[at + 2 :])
