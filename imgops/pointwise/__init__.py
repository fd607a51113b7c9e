"""Operations on each sample alone: multiply, and conversion to and from float16."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from PIL import Image

from imgops._core import arguments, arrays, pictures, sample_types
from imgops._core.arrays import as_array, raster_of
from imgops._core.kernels import tiles
from imgops._core.layouts import Layout
from imgops._core.pictures import AnyPicture
from imgops._core.sample_types import Array, DType
from imgops._core.threads import threads_for_bytes

from . import _plan, kernels
from ._factors import TYPES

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
    """Return ``a * b * scale``, sample by sample.

    Parameters
    ----------
    a : Image or array
        Of uint8, int8, uint16, int16, int32 or floats.
    b : number, array or Image
        A number, one for each channel (1-D), one for each pixel (2-D), or a picture whose
        dimensions each equal a's or 1. An Image's alpha is multiplied only if `b` has alpha too.
    scale : float, optional
        By default a uint8 or uint16 picture `b` counts as a fraction of its range, so two photos
        blend. Any other `b` is a plain factor.
    rounding : {"nearest", "half_up", "zero"}, default "nearest"
        Of an integer result. "nearest" takes ties to even.
    overflow : {"saturate", "wrap"}, default "saturate"
        Of an integer result.
    dtype : data type, optional
        Of the result. By default that of `out`, or else of `a`.
    layout : str, optional
        An array's axes, if they are not "HW" or "HWC": "CHW", "NHW", "NHWC", "NCHW" or "NCHWc".
    out : array, optional
        Where to put an array's result. It may be `a` or `b`.

    Returns
    -------
    Image or array
        Of the same kind and shape as `a`.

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
        operands = _plan.array_operands(as_array("a", a), b, result_type, layout, out)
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
        return sample_types.check("out", out.dtype, TYPES) if isinstance(out, np.ndarray) else None
    return sample_types.chosen(dtype, TYPES)


def to_half(array: ArrayLike, *, out: Array | None = None) -> Array:
    """Convert float32 to float16. Ties go to even, and values too large become infinite.

    Parameters
    ----------
    array : array of float32
        Of any shape.
    out : array of float16, optional
        Where to put the result.

    Returns
    -------
    array of float16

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
        Of any shape.
    out : array of float32, optional
        Where to put the result.

    Returns
    -------
    array of float32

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
