"""Arrays in and out: hand them to kernels in place where possible, and otherwise as a copy."""

from math import prod

import numpy as np
from numpy.typing import ArrayLike

from . import layouts, sample_types
from .kernels import watch
from .kernels.raster import Raster, WritableRaster
from .results import ResultBuffer
from .sample_types import Array, DType, Types

Grid = tuple[int, int, int, int]  # planes, height, width, channels

_BYTE = np.dtype(np.uint8)
_LONGEST_COPY_BYTES = 16 << 20  # NumPy cannot be interrupted within one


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
    if array.nbytes > _LONGEST_COPY_BYTES and not _has_plain_rows(array, grid[2] * grid[3]):
        array, scattered = np.empty(array.shape, array.dtype.newbyteorder("=")), array
        _copy(array, scattered)
    rows = array.reshape(grid[0], grid[1], grid[2] * grid[3])
    dtype = rows.dtype
    if rows.strides[2] == dtype.itemsize and dtype.isnative and rows.flags.aligned:
        return rows
    return rows.astype(dtype.newbyteorder("="), order="C")


def _has_plain_rows(array: Array, samples: int) -> bool:
    row = array
    while row.size > samples:
        row = row[0, ...]
    return row.flags.c_contiguous and array.dtype.isnative and array.flags.aligned


def _copy(target: Array, source: Array) -> None:
    """Halve a large copy until the pieces are quick, so that it can be interrupted."""
    if target.nbytes <= _LONGEST_COPY_BYTES or target.size == 1:
        target[...] = source
        return
    axis = next(axis for axis, length in enumerate(target.shape) if length > 1)
    for pieces in zip(*(np.array_split(array, 2, axis) for array in (target, source)), strict=True):
        watch.check()
        _copy(*pieces)


def raster_of(array: Array, grid: Grid, bands: int | None = None) -> Raster:
    rows = _rows(array, grid)
    dtype = rows.dtype
    data = rows if dtype is _BYTE else rows.view(_BYTE)
    return Raster(data, grid[3], bands or grid[3], dtype.itemsize, dtype.kind)


def writable_raster(rows: Array, channels: int, bands: int) -> WritableRaster:
    """`rows` is (planes, height, samples in a row), native, and contiguous along each row."""
    dtype = rows.dtype
    data = rows if dtype is _BYTE else rows.view(_BYTE)
    return WritableRaster(data, channels, bands, dtype.itemsize, dtype.kind)


def scratch_like(model: Raster, size: tuple[int, int], dtype: DType = _BYTE) -> WritableRaster:
    """Room for an intermediate result."""
    rows = np.empty((model.planes, size[1], size[0] * model.channels), dtype)
    return writable_raster(rows, model.channels, model.bands)


def output(out: object, shape: tuple[int, ...], dtype: DType) -> Array:
    """Check the caller's `out`, or allocate one."""
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if out.dtype.newbyteorder("=") != dtype:
        raise TypeError(f"out has type {out.dtype}, but the result has type {dtype}")
    if not out.flags.writeable:
        raise ValueError("out must be writable, but it is read-only")
    return out


def fresh_result(shape: tuple[int, ...], dtype: DType, grid: Grid) -> ResultBuffer[Array]:
    array = np.empty(shape, dtype)
    rows = array.reshape(grid[0], grid[1], grid[2] * grid[3])
    return ResultBuffer(writable_raster(rows, grid[3], grid[3]), array)


def result_in(
    out: Array, grid: Grid, inputs: tuple[Array, ...], axes: tuple[int, ...] | None = None
) -> ResultBuffer[Array]:
    """Write straight into `out`, unless that could spoil an input or its layout forbids."""
    arranged = np.asarray(out) if axes is None else np.asarray(out).transpose(axes)
    rows = _rows(arranged, grid)
    if np.may_share_memory(rows, out):
        if not any(np.may_share_memory(out, other) for other in inputs):
            return ResultBuffer(writable_raster(rows, grid[3], grid[3]), out)
        rows = np.empty(rows.shape, rows.dtype)
    return _StagedArray(rows, grid[3], arranged, out)


class _StagedArray(ResultBuffer[Array]):
    def __init__(self, rows: Array, channels: int, arranged: Array, out: Array) -> None:
        super().__init__(writable_raster(rows, channels, channels), out)
        self._rows, self._arranged = rows, arranged

    def finish(self) -> Array:
        _copy(self._arranged, self._rows.reshape(self._arranged.shape))
        return self.picture


class ArraySource:
    """An array that an operation reads. `interleave` gathers planar channels into pixels."""

    __slots__ = ("array", "axes", "dtype", "layout", "raster")
    mode = None

    def __init__(
        self,
        value: ArrayLike,
        layout: str | None,
        types: Types | None,
        name: str = "image",
        interleave: bool = False,
        is_resolved: bool = False,
    ) -> None:
        self.array = array = as_array(name, value)
        self.dtype = sample_types.check(name, array.dtype, types)
        self.layout = (
            layout if layout and is_resolved else layouts.resolve(layout, array.shape, name)
        )
        self.axes = layouts.channels_last(self.layout) if interleave else None
        arranged = array if self.axes is None else array.transpose(self.axes)
        self.raster = raster_of(arranged, self._grid(array.shape))

    @property
    def size(self) -> tuple[int, int]:
        at = self.layout.index("H")
        return self.array.shape[at + 1], self.array.shape[at]

    @property
    def depth(self) -> int | None:
        return self.array.shape[self.layout.index("D")] if "D" in self.layout else None

    def new_result(
        self, out: object, size: tuple[int, int] | None = None, dtype: DType | None = None
    ) -> ResultBuffer[Array]:
        shape = self.array.shape
        if size is not None:
            shape = layouts.with_sides(self.layout, shape, size)
        return self.new_result_of_shape(out, shape, self.dtype if dtype is None else dtype)

    def new_result_of_shape(
        self, out: object, shape: tuple[int, ...], dtype: DType
    ) -> ResultBuffer[Array]:
        grid = self._grid(shape)
        if out is None and self.axes is None:
            return fresh_result(shape, dtype, grid)
        return result_in(output(out, shape, dtype), grid, (self.array,), self.axes)

    def _grid(self, shape: tuple[int, ...]) -> Grid:
        if len(shape) == 2:
            return 1, shape[0], shape[1], 1
        if self.layout == "HWC":
            return 1, shape[0], shape[1], shape[2]
        at = self.layout.index("H")
        if self.axes is not None:
            shape, at = tuple(shape[axis] for axis in self.axes), self.axes.index(at)
        return prod(shape[:at]), shape[at], shape[at + 1], prod(shape[at + 2 :])
