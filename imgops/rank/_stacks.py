"""The median of a whole axis."""

import math

import numpy as np
from numpy.typing import ArrayLike

from imgops._core import arguments, arrays, borders, copies, nans, sample_types, tensors
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.nans import NanPolicy
from imgops._core.sample_types import Array

from . import _footprints, kernels
from ._blocks import blocks
from ._filtering import TYPES, with_plain_bools
from .kernels.job import RankJob

LONGEST_SORT_BYTES = 1 << 20  # NumPy cannot be interrupted within one
FEWEST_LANES = 64  # medians side by side; for fewer, a vector of windows is mostly empty
MOST_SELECTED_FRAMES = {1: 200, 2: 64}  # by the number of middle values; bisecting wins with more


def stack_median(
    array: ArrayLike, axis: int = 0, *, nan: NanPolicy = "propagate", out: Array | None = None
) -> Array:
    """Compute the median along one axis, as `numpy.median` does.

    If the axis has an even length, the two middle values are averaged, without overflow.

    Parameters
    ----------
    array : array or tensor
        The values, such as a stack of frames. They may be bool, integers or floats.
    axis : int, default 0
        The axis along which the median is taken. Its length must not be 0.
    nan : {"propagate", "omit"}, default "propagate"
        With "propagate", any NaN makes its median NaN. With "omit", NaN is ignored, as in
        `numpy.nanmedian`.
    out : array or tensor, optional
        An array to write the result into.

    Returns
    -------
    array
        The result has the shape of `array` without `axis`. Floats keep their type, and every other
        type gives float64.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> frames = np.array([[10, 7], [60000, 8], [12, 8], [11, 9]], np.uint16)
    >>> imgops.stack_median(frames).tolist()
    [11.5, 8.0]
    """
    adapted: Array = tensors.call(_stack_median, ("array",), (array, out, axis, nan, ""))
    return _stack_median(array, out, axis, nan, "") if adapted is NotImplemented else adapted


def _stack_median(array: ArrayLike, out: Array | None, axis: int, nan: str, _layout: str) -> Array:
    stack: Array = with_plain_bools(arrays.as_array("array", array))
    dtype = sample_types.check("array", stack.dtype, TYPES)
    if not stack.ndim:
        raise ValueError("array must have at least one axis, but it is a single number")
    axis = arguments.integer("axis", axis, -stack.ndim, stack.ndim - 1)
    omits = nans.omits(nan) and dtype.kind == "f"
    at = axis % stack.ndim
    frames = stack.transpose(at, *range(at), *range(at + 1, stack.ndim))
    if not len(frames):
        raise ValueError(
            f"cannot take a median along axis {axis}, which is empty in shape {stack.shape}"
        )
    result_type = dtype if dtype.kind == "f" else np.dtype(float)
    if out is not None:
        arrays.check_out(out, frames.shape[1:], result_type)
    result = np.empty(frames.shape[1:], result_type) if out is None else out
    with np.errstate(all="ignore"):
        middles = _middles(frames, omits)
        for medians, lower, upper in copies.pieces(np.asarray(result), *middles):
            if middles[0] is middles[1]:
                medians[...] = lower
            elif dtype.kind != "f":
                np.multiply(np.add(lower, upper, medians, dtype=float), 0.5, medians)
            else:
                _average(medians, lower, upper)
    return result


def _average(means: Array, lower: Array, upper: Array) -> None:
    """As NumPy does, which adds float16 in float32; but without overflow."""
    sums = np.asarray(np.add(lower, upper, dtype=np.promote_types(lower.dtype, np.float32)))
    np.multiply(sums, 0.5, means, casting="same_kind")
    if (overflows := np.isinf(sums)).any():
        np.copyto(means, lower / 2 + upper / 2, where=overflows)


def _middles(frames: Array, omits: bool) -> tuple[Array, Array]:
    count, lanes = len(frames), math.prod(frames.shape[1:])
    if lanes < FEWEST_LANES or count == 1:
        return _middles_by_sorting(frames, omits)
    source = arrays.GridSource(frames, (count, 1, lanes, 1))
    ranks = range((count - 1) // 2, count // 2 + 1)
    if omits or count > MOST_SELECTED_FRAMES[len(ranks)]:
        result = arrays.ArrayResult(None, (2, *frames.shape[1:]), source.dtype, (1, 2, lanes, 1))
        middles = kernels.middles.Middles
        bisecting = KernelCall(frames.nbytes / 3, middles, source.raster, result.raster, omits)
        lower, upper = Plan(bisecting, result, source)(frames)
        return lower, upper if omits or len(ranks) == 2 else lower
    found = [_selected(frames, source, rank) for rank in ranks]
    return found[0], found[-1]


def _selected(frames: Array, source: arrays.GridSource, rank: int) -> Array:
    count, window = len(frames), _footprints.named("box", 1, 1, len(frames))
    grid = 1, 1, source.raster.width, 1
    result = arrays.ArrayResult(None, frames.shape[1:], source.dtype, grid)
    rasters = source.raster, result.raster
    job = RankJob(*rasters, window.mask, count, rank, borders.REPLICATE, False, count, count)
    plan = blocks(window, rank, False)[:4]
    selecting = KernelCall(frames.nbytes / 10, kernels.selection.Selection, job, *plan)
    return Plan(selecting, result, source)(frames)


def _middles_by_sorting(frames: Array, omits: bool) -> tuple[Array, Array]:
    count, middles = len(frames), np.empty((2, *frames.shape[1:]), frames.dtype.newbyteorder("="))
    lower, upper, lanes = (
        middles[0, ...],
        middles[1, ...],
        frames.transpose(*range(1, frames.ndim), 0),
    )
    for *found, values in copies.pieces(lower, upper, lanes, most_bytes=LONGEST_SORT_BYTES):
        ordered = np.sort(values)  # with NaN last
        numbers = np.count_nonzero(ordered == ordered, -1, keepdims=True)
        for middle, rank in zip(found, ((numbers - 1) // 2, numbers // 2), strict=True):
            places = np.where(omits | (numbers == count), rank, -1)
            middle[...] = np.take_along_axis(ordered, places, -1)[..., 0]
    return lower, lower if count % 2 and not omits else upper
