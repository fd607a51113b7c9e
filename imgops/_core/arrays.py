"""Arrays in and out: hand them to kernels in place where possible, and otherwise as a copy."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _layouts, _sample_types
from ._kernels.raster import Raster, array_raster
from ._sample_types import Array, DType, Types

Result = TypeVar("Result")
Grid = tuple[int, int, int, int]  # planes, height, width, lanes

BYTE = np.dtype(np.uint8)


class Target(Generic[Result]):
    """Pixels for a kernel to fill, and the call that then gives the result."""

    __slots__ = ("finish", "raster")

    def __init__(self, raster: Raster, finish: Callable[[], Result]) -> None:
        self.raster = raster
        self.finish = finish


def as_array(name: str, value: ArrayLike) -> Array:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    if not array.ndim and array.dtype.kind in "OSU":
        raise TypeError(f"{name} must be an array or a Pillow image, not {type(value).__name__}")
    return array


def _rows(array: Array, grid: Grid) -> Array:
    """Rows of native, aligned, adjacent samples: a view if the array has them."""
    rows = array.reshape(grid[0], grid[1], grid[2] * grid[3])
    dtype = rows.dtype
    if rows.strides[2] == dtype.itemsize and dtype.isnative and rows.flags.aligned:
        return rows
    return rows.astype(dtype.newbyteorder("="), order="C")


def _raster(rows: Array, lanes: int, bands: int) -> Raster:
    dtype = rows.dtype
    data = rows if dtype is BYTE else rows.view(BYTE)
    return array_raster(data, lanes, bands, dtype.itemsize, dtype.kind)


def raster_of(array: Array, grid: Grid, bands: int | None = None) -> Raster:
    return _raster(_rows(array, grid), grid[3], bands or grid[3])


def scratch_like(model: Raster, size: tuple[int, int]) -> Raster:
    """Bytes for an intermediate result."""
    rows = np.empty((model.planes, size[1], size[0] * model.lanes), BYTE)
    return _raster(rows, model.lanes, model.bands)


def output(out: object, shape: tuple[int, ...], dtype: DType) -> Array:
    """Check the caller's `out`, or allocate one."""
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out must have the result's shape, {shape}, not {out.shape}")
    if out.dtype.newbyteorder("=") != dtype:
        raise TypeError(f"out must have the result's type, {dtype}, not {out.dtype}")
    if not out.flags.writeable:
        raise ValueError("out must be writable, not read-only")
    return out


def target_in(
    result: Array, grid: Grid, inputs: tuple[Array, ...], axes: tuple[int, ...] | None = None
) -> Target[Array]:
    """Write straight into `result`, unless that could spoil an input or its layout forbids."""
    arranged = np.asarray(result) if axes is None else np.asarray(result).transpose(axes)
    rows = _rows(arranged, grid)
    if np.may_share_memory(rows, result):
        if not any(np.may_share_memory(result, other) for other in inputs):
            return Target(_raster(rows, grid[3], grid[3]), lambda: result)
        rows = np.empty(rows.shape, rows.dtype)
    return Target(_raster(rows, grid[3], grid[3]), partial(_copy_back, rows, arranged, result))


def _copy_back(rows: Array, arranged: Array, result: Array) -> Array:
    arranged[...] = rows.reshape(arranged.shape)
    return result


class ArraySource:
    """An array that an operation reads. `interleave` gathers planar channels into pixels."""

    __slots__ = ("array", "axes", "dtype", "layout", "raster")

    def __init__(
        self,
        value: ArrayLike,
        layout: str | None,
        types: Types | None,
        *,
        name: str = "image",
        interleave: bool = False,
    ) -> None:
        self.array = array = as_array(name, value)
        self.dtype = _sample_types.check(name, array.dtype, types)
        self.layout = _layouts.resolve(layout, array.shape, name)
        self.axes = _layouts.channels_last(self.layout) if interleave else None
        arranged = array if self.axes is None else array.transpose(self.axes)
        self.raster = raster_of(arranged, self._grid(array.shape))

    @property
    def size(self) -> tuple[int, int]:
        at = self.layout.index("H")
        return self.array.shape[at + 1], self.array.shape[at]

    def target(self, size: tuple[int, int] | None, out: object) -> Target[Array]:
        """A result like this array, of another size if one is given."""
        shape = self.array.shape
        return self.target_of_shape(
            shape if size is None else _layouts.with_sides(self.layout, shape, size), out
        )

    def target_of_shape(self, shape: tuple[int, ...], out: object) -> Target[Array]:
        result, grid = output(out, shape, self.dtype), self._grid(shape)
        if out is None and self.axes is None:
            rows = result.reshape(grid[0], grid[1], grid[2] * grid[3])
            return Target(_raster(rows, grid[3], grid[3]), lambda: result)
        return target_in(result, grid, (self.array,), self.axes)

    def _grid(self, shape: tuple[int, ...]) -> Grid:
        if len(shape) == 2:
            return 1, shape[0], shape[1], 1
        at = self.layout.index("H")
        if self.axes is not None:
            shape, at = tuple(shape[axis] for axis in self.axes), self.axes.index(at)
        return prod(shape[:at]), shape[at], shape[at + 1], prod(shape[at + 2 :])
