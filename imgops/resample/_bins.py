"""Binning: the sum or the mean of whole blocks of pixels."""

from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from imgops._core import arguments, averaging, nans, pictures, sample_types, widening, work
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.layouts import Layout
from imgops._core.nans import NanPolicy
from imgops._core.pictures import AnyPicture, Out, Picture, Source
from imgops._core.sample_types import Array, DType

from . import kernels

LARGEST_SUM = 1 << 52  # a sum, and its mean's distance from a tie, then fit in float64
MOST_CELLS = LARGEST_SUM >> 32


def downsample(
    image: AnyPicture,
    factor: int | tuple[int, int] = 2,
    *,
    method: Literal["mean", "sum"] = "mean",
    nan: NanPolicy = "propagate",
    alpha: bool | None = None,
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Shrink a picture by averaging or summing blocks of pixels, which is also called binning.

    Rows and columns that do not fill a block are dropped.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to bin. Its samples may be integers or floats.
    factor : int or (across, down), default 2
        The size of a block. It must fit in the picture, and have at most 1,048,576 pixels.
    method : {"mean", "sum"}, default "mean"
        Whether each block is averaged or summed. An integer mean is rounded exactly, with ties to
        even, so rounding does not bias the total of a faint signal.
    nan : {"propagate", "omit"}, default "propagate"
        With "propagate", a NaN in a block makes the result NaN. With "omit", only the other samples
        are averaged or summed, and the result is NaN only where the block has none.
    alpha : bool, optional
        If True, the last channel is alpha, and a mean weights the colours by it. The default is
        True for the mean of an LA or RGBA Image, and False for everything else.
    dtype : dtype, optional
        The type of the result. The default is the type of `image`, except that a sum of integers
        gets the narrowest type that cannot overflow, and a sum of float16 gets float32.
    layout : str, optional
        The order of an array's axes. The default is "HW" or "HWC"; a stack of frames is "NHW".
    out : array or tensor, optional
        An array to write the result into, if `image` is an array.

    Returns
    -------
    Image, array or tensor
        The result has the same kind as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> counts = np.array([[1, 2, 200, 255, 9], [3, 4, 255, 255, 9]], np.uint8)
    >>> imgops.downsample(counts).tolist()
    [[2, 241]]
    >>> imgops.downsample(counts, method="sum")
    array([[ 10, 965]], dtype=uint16)
    """
    return _downsample(image, out, factor, method, nan, alpha, dtype, layout)


@pictures.planner("image")
def _downsample(
    image: Picture,
    out: Array | None,
    factor: object,
    method: str,
    nan: str,
    alpha: bool | None,
    dtype: DTypeLike | None,
    layout: str | None,
) -> Plan:
    across, down = arguments.integer_pair("factor", factor, MOST_CELLS, or_one=True)
    averages = arguments.choice("method", method, ("mean", "sum")) == "mean"
    omits_nan, interleave = nans.omits(nan), alpha is not None and arguments.flag("alpha", alpha)
    if interleave and not averages:
        raise ValueError("alpha=True needs method='mean', because a sum is not weighted")
    source = pictures.read(image, layout, widening.TYPES, interleave=interleave)
    alpha = averages and averaging.premultiplies(source, alpha)
    pixels, cells = source.raster, across * down
    width, height = pixels.size if pixels.nbytes else source.size
    if cells > MOST_CELLS or 0 < width < across or 0 < height < down:
        accepted = f"a block of at most {MOST_CELLS:,} pixels that fits in {width} x {height}"
        raise ValueError(arguments.refusal("factor", accepted, factor))
    if dtype is not None:
        result_type = sample_types.chosen(dtype, widening.TYPES)
    else:
        result_type = source.dtype if averages else _type_of_sums(source, cells)
    result = source.new_result(out, (width // across, height // down), result_type)
    if not result.raster.nbytes:
        return Plan(work.nothing, result, source)
    if pixels.sample_bytes == 8:
        pixels = widening.raster(source, LARGEST_SUM // cells)

    def binning(omits: bool) -> work.Work:
        options = across, down, averages, bool(alpha), omits
        return KernelCall(pixels.nbytes / 3, kernels.bins.Bins, pixels, result.raster, *options)

    return Plan(nans.plan(omits_nan, source, binning), result, source)


def _type_of_sums(source: Source, cells: int) -> DType:
    if source.dtype.kind == "f":
        return np.promote_types(source.dtype, "f4")
    if source.dtype.itemsize == 8:
        return source.dtype
    limits = np.iinfo(source.dtype)
    dtype = np.min_scalar_type(cells * (limits.min or limits.max))
    fits_mode_i = source.mode and dtype == "u4" and cells * limits.max < 2**31
    return np.dtype("i4") if fits_mode_i else dtype
