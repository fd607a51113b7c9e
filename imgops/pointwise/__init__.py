"""Operations on each sample alone: multiply, and conversion to and from float16."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from PIL import Image

from imgops._core import arguments, arrays, pictures, sample_types, widening
from imgops._core.arrays import as_array, raster_of
from imgops._core.kernels import tiles
from imgops._core.layouts import Layout
from imgops._core.pictures import AnyPicture
from imgops._core.sample_types import Array, DType
from imgops._core.threads import threads_for_bytes

from . import _plan, kernels

__all__ = ["from_half", "multiply", "to_half"]

_Rounding = Literal["nearest", "half_up", "zero"]
_Overflow = Literal["saturate", "wrap"]

_ROUNDINGS, _OVERFLOWS = get_args(_Rounding), get_args(_Overflow)
_HALF, _SINGLE = np.dtype(np.float16), np.dtype(np.float32)


def multiply(
    a: AnyPicture,
    b: ArrayLike | Image.Image,
    *,
    scale: float | None = None,
    rounding: _Rounding = "nearest",
    overflow: _Overflow = "saturate",
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Multiply a picture by a number or by another picture, giving ``a * b * scale``.

    Parameters
    ----------
    a : Image or array
        The picture to multiply. Its samples may be integers or floats.
    b : number, array or Image
        The factor. It may be one number, a number for each channel (1-D), a number for each pixel
        (2-D), or a picture whose dimensions are each 1 or the same as in `a`. The alpha of an Image
        is multiplied only if `b` has alpha too.
    scale : float, optional
        A further factor for every product. If `b` is a uint8 or uint16 picture, the default is
        1/255 or 1/65535, so that two photos blend. For any other `b` the default is 1.
    rounding : {"nearest", "half_up", "zero"}, default "nearest"
        How an integer result is rounded. "nearest" rounds halves to the even neighbour, "half_up"
        rounds them toward positive infinity, and "zero" drops the fraction.
    overflow : {"saturate", "wrap"}, default "saturate"
        Whether an integer result that is out of range is clamped or wraps around.
    dtype : data type, optional
        The type of the result. The default is the type of `out` if it is given, or else of `a`.
    layout : str, optional
        The order of an array's axes. The default is "HW" or "HWC"; the others are "CHW", "NHW",
        "NHWC", "NCHW" and "NCHWc".
    out : array, optional
        An array to write the result into, if `a` is an array. It may be `a` or `b` itself.

    Returns
    -------
    Image or array
        The result has the same kind and shape as `a`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> picture = np.array([[100, 200]], np.uint8)
    >>> imgops.multiply(picture, 1.5).tolist()
    [[150, 255]]
    >>> imgops.multiply(picture, np.array([[255, 51]], np.uint8)).tolist()
    [[100, 40]]
    """
    if scale is not None:
        scale = arguments.number("scale", scale)
    arguments.choice("rounding", rounding, _ROUNDINGS)
    wrap = arguments.choice("overflow", overflow, _OVERFLOWS) == "wrap"
    result_type = _result_type(dtype, out)
    operands: _plan.Operands[AnyPicture]
    if isinstance(a, Image.Image):
        pictures.check_image_layout(layout)
        operands = _plan.image_operands(a, b, result_type, out)
    else:
        operands = _plan.array_operands(
            as_array("a", a), b, result_type, layout, out, rounding, wrap
        )
    scale = operands.natural_scale if scale is None else scale
    result = operands.result
    _plan.run(
        operands.a,
        operands.b,
        result.raster,
        scale,
        rounding,
        wrap=wrap,
        keep_alpha=operands.keep_alpha,
    )
    return result.finish()


def _result_type(dtype: DTypeLike | None, out: object) -> DType | None:
    if dtype is None:
        return (
            sample_types.check("out", out.dtype, widening.TYPES)
            if isinstance(out, np.ndarray)
            else None
        )
    return sample_types.chosen(dtype, widening.TYPES)


def to_half(array: ArrayLike, *, out: Array | None = None) -> Array:
    """Convert float32 to float16. Ties round to even, and values too large become infinite.

    Parameters
    ----------
    array : array of float32
        The values to convert. The array may have any shape.
    out : array of float16, optional
        An array to write the result into.

    Returns
    -------
    array of float16
        The result has the same shape as `array`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.to_half(np.array([0.5, 2049, 1e5], np.float32)).tolist()
    [0.5, 2048.0, inf]
    """
    return _convert(array, _SINGLE, _HALF, out)


def from_half(array: ArrayLike, *, out: Array | None = None) -> Array:
    """Convert float16 to float32, exactly.

    Parameters
    ----------
    array : array of float16
        The values to convert. The array may have any shape.
    out : array of float32, optional
        An array to write the result into.

    Returns
    -------
    array of float32
        The result has the same shape as `array`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.from_half(np.array([0.5, 65504], np.float16)).tolist()
    [0.5, 65504.0]
    """
    return _convert(array, _HALF, _SINGLE, out)


def _convert(value: ArrayLike, given: DType, wanted: DType, out: Array | None) -> Array:
    array = as_array("array", value)
    sample_types.check("array", array.dtype, {given: None})
    grid = 1, 1, array.size, 1
    result = arrays.result_in(arrays.output(out, array.shape, wanted), grid, (array,))
    threads = threads_for_bytes(6 * array.size)
    tiles.run(threads, kernels.half.Half, raster_of(array, grid), result.raster)
    return result.finish()
