"""Arrays in and out: hand them to kernels in place where possible, and otherwise as a copy."""

import sys
from collections.abc import Iterator
from math import prod

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import layouts, sample_types, spares
from .kernels import tiles, watch
from .kernels.gather import Gather
from .kernels.raster import Raster, WritableRaster
from .results import ResultBuffer
from .sample_types import Array, DType, Types
from .threads import threads_for_bytes

Grid = tuple[int, int, int, int]  # planes, height, width, channels

_BYTE = np.dtype(np.uint8)
_MOST_AXES = 64  # NumPy's limit, which it reports for a list that contains itself
_LONGEST_COPY_BYTES = 16 << 20  # NumPy cannot be interrupted within one
_FEWEST_GATHERED_BYTES = 8 << 10  # NumPy has copied fewer before a kernel could start


def as_array(name: str, value: ArrayLike) -> Array:
    if type(value) is not np.ndarray and _has_masked_values(value):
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


def _rows(array: Array, grid: Grid) -> Array:
    """Rows of native, aligned, adjacent samples: a view if the array has them."""
    if array.nbytes > _FEWEST_GATHERED_BYTES and not _has_plain_rows(array, grid[2] * grid[3]):
        array = converted(array, array.dtype.newbyteorder("="))
    rows = array.reshape(grid[0], grid[1], grid[2] * grid[3])
    dtype = rows.dtype
    if rows.strides[2] == dtype.itemsize and dtype.isnative and rows.flags.aligned:
        return rows
    return rows.astype(dtype.newbyteorder("="), order="C")


def _has_plain_rows(array: Array, samples: int) -> bool:
    row = array
    while not row.flags.c_contiguous and row.size > samples:
        row = row[0, ...]
    return row.flags.c_contiguous and array.dtype.isnative and array.flags.aligned


def pieces(*arrays: Array, most_bytes: int = _LONGEST_COPY_BYTES) -> Iterator[tuple[Array, ...]]:
    """Halve arrays until NumPy is quick with each piece, and look for an interrupt in between.

    The first array's axes are cut. The others start with the same axes, and may have more.
    """
    if arrays[0].size <= 1 or max(array.nbytes for array in arrays) <= most_bytes:
        yield arrays
        return
    axis = next(axis for axis, length in enumerate(arrays[0].shape) if length > 1)
    for halves in zip(*(np.array_split(array, 2, axis) for array in arrays), strict=True):
        watch.check()
        yield from pieces(*halves, most_bytes=most_bytes)


def _copy(target: Array, source: Array) -> None:
    if target.nbytes <= _LONGEST_COPY_BYTES:
        target[...] = source
        return
    for piece, values in pieces(target, source):
        piece[...] = values


def converted(array: Array, dtype: DTypeLike) -> Array:
    """A contiguous copy, as `astype` would make it if it could be interrupted."""
    result = spares.empty(array.shape, dtype)
    (_gather if result.dtype == array.dtype else _copy)(result, array)
    return result


def _gather(target: Array, source: Array) -> None:
    """A short last axis is taken for channels. The kernel walks that and three more."""
    if not source.ndim or source.shape[-1] > layouts.MOST_UNNAMED_CHANNELS:
        target, source = target[..., None], source[..., None]
    planes, height, _, channels = grid = (1, 1, 1, *source.shape)[-4:]
    if prod(grid) * source.itemsize < _FEWEST_GATHERED_BYTES:
        _copy(target, source)
        return
    threads = threads_for_bytes(4 * prod(grid) * source.itemsize)
    for index in np.ndindex(source.shape[:-4]):
        watch.check()
        rows = writable_raster(target[index].reshape(planes, height, -1), channels, channels)
        tiles.run(threads, Gather, source[index].reshape(*grid, 1).view(_BYTE), rows)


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
        return spares.empty(shape, dtype)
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
    return out


def fresh_result(shape: tuple[int, ...], dtype: DType, grid: Grid) -> ResultBuffer[Array]:
    array = spares.empty(shape, dtype)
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
