"""Copy arrays in a way that Ctrl-C can interrupt, and quickly whatever their strides."""

from collections.abc import Iterator
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from . import layouts, spares
from .kernels import tiles, watch
from .kernels.gather import Gather
from .kernels.raster import WritableRaster
from .sample_types import Array
from .threads import threads_for, time_to_move

_LONGEST_COPY_BYTES = 16 << 20  # NumPy cannot be interrupted within one
_FEWEST_GATHERED_BYTES = 4 << 10  # NumPy has copied fewer before a kernel could start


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


def converted(array: Array, dtype: DTypeLike) -> Array:
    """A contiguous copy, as `astype` would make it."""
    result = spares.empty(array.shape, dtype)
    copy(result, array)
    return result


def plain(array: Array) -> Array:
    """A contiguous, aligned copy in native byte order."""
    return converted(array, array.dtype if array.dtype.isnative else array.dtype.newbyteorder("="))


def copy(target: Array, source: Array) -> None:
    """They have the same shape, and do not overlap."""
    if target.nbytes < _FEWEST_GATHERED_BYTES:
        target[...] = source
    elif target.dtype == source.dtype and target.flags.carray and not source.flags.c_contiguous:
        _gather(target, source)
    else:
        for piece, values in pieces(target, source):
            piece[...] = values


def _gather(target: Array, source: Array) -> None:
    """A short last axis is taken for channels. The kernel walks that and three more."""
    if source.shape[-1] > layouts.MOST_UNNAMED_CHANNELS:
        target, source = target[..., None], source[..., None]
    grid = (1, 1, 1, *source.shape)[-4:]
    if prod(grid) * source.itemsize < _FEWEST_GATHERED_BYTES:
        for piece, values in pieces(target, source):
            piece[...] = values
        return
    rows = WritableRaster(grid, target.dtype)  # type: ignore[arg-type]
    threads = threads_for(time_to_move(4 * rows.nbytes))
    for index in np.ndindex(source.shape[:-4]) if source.ndim > 4 else [()]:
        watch.check()
        rows.attach(target[index])
        tiles.run(threads, Gather, source[index].reshape(grid), rows)
