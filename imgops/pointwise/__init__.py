"""Operations on each sample alone: multiply, normalize, and conversion to and from float16."""

from typing import Any, Literal, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from PIL import Image

from imgops._core import arguments, pictures, sample_types, tensors, widening
from imgops._core.arrays import ArrayResult, GridSource, as_array
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.layouts import Layout
from imgops._core.pictures import AnyPicture, Out, Picture
from imgops._core.sample_types import Array, DType
from imgops._core.threads import time_to_move

from . import _factors, _plan, kernels
from ._normalizing import normalize

__all__ = ["from_half", "multiply", "normalize", "to_half"]

_Rounding = Literal["nearest", "half_up", "zero"]
_Overflow = Literal["saturate", "wrap"]

_ROUNDINGS, _OVERFLOWS = get_args(_Rounding), get_args(_Overflow)
_PLAIN_FACTORS = np.ndarray, float, int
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
    out: Out | None = None,
) -> AnyPicture:
    """Multiply a picture by a number or by another picture, giving ``a * b * scale``.

    Parameters
    ----------
    a : Image, array or tensor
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
    out : array or tensor, optional
        An array to write the result into, if `a` is an array. It may be `a` or `b` itself.

    Returns
    -------
    Image, array or tensor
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
    if type(b) not in _PLAIN_FACTORS and tensors.is_tensor(b):
        b = tensors.as_array("b", b)
    if type(b) is np.ndarray and b.dtype in _factors.TYPES and b.ndim:
        return _times_array(a, b, out, scale, rounding, overflow, dtype, layout)
    return _times_constant(a, out, b, scale, rounding, overflow, dtype, layout)


@pictures.planner("a", "b")
def _times_array(a: Picture, b: Array, out: Array | None, *options: Any) -> Plan:
    return _plan.multiply(a, b, out, _options(out, *options), varies=True)


@pictures.planner("a")
def _times_constant(a: Picture, out: Array | None, b: object, *options: Any) -> Plan:
    return _plan.multiply(a, b, out, _options(out, *options), varies=False)


def _options(
    out: object,
    scale: float | None,
    rounding: str,
    overflow: str,
    dtype: DTypeLike | None,
    layout: str | None,
) -> _plan.Options:
    if scale is not None:
        scale = arguments.number("scale", scale)
    arguments.choice("rounding", rounding, _ROUNDINGS)
    wrap = arguments.choice("overflow", overflow, _OVERFLOWS) == "wrap"
    result_type = None
    if dtype is not None:
        result_type = sample_types.chosen(dtype, widening.TYPES)
    elif isinstance(out, np.ndarray):
        result_type = sample_types.check("out", out.dtype, widening.TYPES)
    return _plan.Options(scale, rounding, wrap, result_type, layout)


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
    return _convert(_unless_tensor(array), out, _SINGLE, _HALF)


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
    return _convert(_unless_tensor(array), out, _HALF, _SINGLE)


def _unless_tensor(array: ArrayLike) -> Array:
    """An Image is taken for its samples too."""
    return cast(Array, array) if tensors.is_tensor(array) else as_array("array", array)


@pictures.planner("array")
def _convert(array: Array, out: Array | None, given: DType, wanted: DType) -> Plan:
    sample_types.check("array", array.dtype, {given: None})
    grid = 1, 1, array.size, 1
    source, result = GridSource(array, grid), ArrayResult(out, array.shape, wanted, grid)
    time = time_to_move(6 * array.size)
    return Plan(KernelCall(time, kernels.half.Half, source.raster, result.raster), result, source)
