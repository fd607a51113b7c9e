"""The median of a whole axis."""

import math

import numpy as np
from numpy.typing import ArrayLike

from imgops._core import arguments, arrays, borders, copies, nans, sample_types
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.nans import NanPolicy
from imgops._core.sample_types import Array

from . import _footprints, _plan, kernels
from ._blocks import blocks
from ._filtering import TYPES, with_plain_bools
from .kernels.job import RankJob

LONGEST_SORT_BYTES = 1 << 20  # NumPy cannot be interrupted within one
FEWEST_LANES = 64  # medians side by side; for fewer, a vector of windows is mostly empty


def stack_median(
    array: ArrayLike, axis: int = 0, *, nan: NanPolicy = "propagate", out: Array | None = None
) -> Array:
    """Compute the median along one axis, as `numpy.median` does.

    If the axis has an even length, the two middle values are averaged, without overflow.

    Parameters
    ----------
    array : array
        The values, such as a stack of frames. They may be bool, integers or floats.
    axis : int, default 0
        The axis along which the median is taken. Its length must not be 0.
    nan : {"propagate", "omit"}, default "propagate"
        With "propagate", any NaN makes its median NaN. With "omit", NaN is ignored, as in
        `numpy.nanmedian`.
    out : array, optional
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
    array = with_plain_bools(arrays.as_array("array", array))
    dtype = sample_types.check("array", array.dtype, TYPES)
    if not array.ndim:
        raise ValueError("array must have at least one axis, but it is a single number")
    axis = arguments.integer("axis", axis, -array.ndim, array.ndim - 1)
    omits = nans.omits(nan) and dtype.kind == "f"
    at = axis % array.ndim
    frames = array.transpose(at, *range(at), *range(at + 1, array.ndim))
    if not len(frames):
        raise ValueError(
            f"cannot take a median along axis {axis}, which is empty in shape {array.shape}"
        )
    result_type = dtype if dtype.kind == "f" else np.dtype(float)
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
                means = np.mean([lower, upper], 0)
                means = np.where(np.isinf(means), lower / 2 + upper / 2, means)
                medians[...] = np.where(lower == upper, lower, means) if omits else means
    return result


def _middles(frames: Array, omits: bool) -> tuple[Array, Array]:
    count, lanes = len(frames), math.prod(frames.shape[1:])
    if count > _plan.MOST_SELECTION_CELLS or lanes < FEWEST_LANES or count == 1:
        return _middles_by_sorting(frames, omits)
    # With an even count of cells, the two ranks stay the middle ones however many are NaN.
    cells = count + count % 2 * omits
    window = _footprints.named("box", 1, 1, cells)
    if not frames[0].flags.c_contiguous:  # `reshape` may copy, and could not be interrupted
        frames = copies.converted(frames, frames.dtype)
    volume = frames.reshape(count, 1, lanes)
    source = arrays.ArraySource(volume, "DHW", TYPES)
    border = borders.resolve("constant", math.nan if omits else 0, source)
    found = []
    for rank in range((cells - 1) // 2, cells // 2 + 1):
        result = source.new_result_of_shape(None, (1, 1, lanes), source.dtype)
        job = RankJob(
            source.raster, result.raster, window.mask, cells, rank, border, omits, cells, count
        )
        selection = kernels.selection.Selection, job, *blocks(window, rank, False)[:4]
        plan = Plan(KernelCall(frames.nbytes / 10, *selection), result, source)
        found.append(plan(volume).reshape(frames.shape[1:]))
    return found[0], found[-1]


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
