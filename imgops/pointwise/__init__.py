"""Operations on each sample alone: multiply, and conversion to and from float16."""

from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from PIL import Image

from . import _arguments, _arrays, _factors, _multiply, _pictures, _sample_types
from ._arrays import Result, Target, as_array, raster_of
from ._dispatch import kernels
from ._images import ALPHA_MODES, ImageSource, in_colours
from ._kernels.raster import Raster
from ._pictures import Picture
from ._sample_types import HALF, MULTIPLIED, SINGLE, Array, DType, Types
from ._threads import threads_for_bytes

__all__ = ["from_half", "multiply", "to_half"]

_GREY_MODES = {"uint8": "L", "uint16": "I;16", "int32": "I", "float32": "F"}


class _Operands(NamedTuple, Generic[Result]):
    a: Raster
    b: Raster
    target: Target[Result]
    natural_scale: float
    keep_alpha: bool = False


def multiply(
    a: Picture,
    b: ArrayLike | Image.Image,
    *,
    scale: float | None = None,
    rounding: str = "nearest",
    overflow: str = "saturate",
    dtype: DTypeLike | None = None,
    layout: str | None = None,
    out: Array | None = None,
) -> Picture:
    """Return a * b * scale, in the shape of `a`.

    - `b`: a number, one for each channel (1-D), one for each pixel (2-D), or a picture whose
      dimensions each equal a's or 1. An Image's alpha is multiplied only if `b` has alpha too.
    - `scale`: None reads a uint8 or uint16 picture `b` as a fraction of its range, and is 1
      otherwise.
    - `rounding`: "nearest" (ties to even), "half_up" or "zero", for an integer result.
    - `overflow`: "saturate" or "wrap", for an integer result.
    - `dtype`: of the result. None keeps the type of `out`, or else of `a`.
    """
    if scale is not None:
        scale = _arguments.number("scale", scale)
    rounding = _arguments.choice("rounding", rounding, _multiply.ROUNDINGS)
    wrap = _arguments.choice("overflow", overflow, ("saturate", "wrap")) == "wrap"
    result_type = _result_type(dtype, out)
    if isinstance(a, Image.Image):
        _pictures.check_image_layout(layout)
        operands = _image_operands(a, b, result_type, out)
    else:
        operands = _array_operands(as_array("a", a), b, result_type, layout, out)
    scale = operands.natural_scale if scale is None else scale
    _multiply.run(
        operands.a, operands.b, operands.target.raster, scale, rounding, wrap, operands.keep_alpha
    )
    return operands.target.finish()


def _result_type(dtype: DTypeLike | None, out: object) -> DType | None:
    if dtype is None:
        is_array = isinstance(out, np.ndarray)
        return _sample_types.check("out", np.asarray(out).dtype, MULTIPLIED) if is_array else None
    try:
        return _sample_types.check("dtype", np.dtype(dtype), MULTIPLIED)
    except (TypeError, ValueError):
        accepted = _arguments.listing(MULTIPLIED)
        raise TypeError(_arguments.refusal("dtype", accepted, dtype)) from None


def _array_operands(
    a: Array, b: object, dtype: DType | None, layout: str | None, out: Array | None
) -> _Operands[Array]:
    a_type = _sample_types.check("a", a.dtype, MULTIPLIED)
    dtype = a_type if dtype is None else dtype
    factors, scale = _factors.read(b, a_type, dtype)
    factors = _factors.line_up(factors, a.shape, layout, isinstance(b, Image.Image))
    result = _arrays.output(out, a.shape, dtype)
    grid, factor_grid, factors = _factors.grids(a.shape, factors)
    # Each sample is read before it is written, so `out` may be exactly `a`.
    at_risk = () if out is None else (factors,) if out is a else (a, factors)
    target = _arrays.target_in(result, grid, at_risk)
    return _Operands(raster_of(a, grid), raster_of(factors, factor_grid), target, scale)


def _image_operands(
    a: Image.Image, b: object, dtype: DType | None, out: Array | None
) -> _Operands[Image.Image]:
    source = ImageSource(in_colours(a), MULTIPLIED, "a")
    bands, has_alpha = source.raster.bands, source.mode in ALPHA_MODES
    if dtype is not None and dtype != source.dtype:
        accepted = [source.dtype] if bands > 1 else list(_GREY_MODES)
        if dtype not in accepted:
            modes = f"{_arguments.listing(accepted)} for an Image of mode {source.mode}"
            raise TypeError(f"dtype must be {modes}, not {dtype}")
        source.mode = _GREY_MODES[dtype.name]
    if isinstance(b, Image.Image) and b.size != a.size:
        raise ValueError(f"b must have a's size, {a.size}, not {b.size}")
    if isinstance(b, Image.Image) and b.mode != "1":
        factors, scale, channels = _image_factors(in_colours(b), bands - has_alpha, has_alpha)
    else:
        factors, scale, channels = _array_factors(b, source, dtype or source.dtype, has_alpha)
    # The last lane of a pixel holds the alpha or, with three bands, nothing.
    keep_alpha = bands == 3 or (has_alpha and channels < bands)
    return _Operands(source.raster, factors, source.target(None, out), scale, keep_alpha)


def _image_factors(b: Image.Image, colours: int, has_alpha: bool) -> tuple[Raster, float, int]:
    own_alpha = b.mode in ALPHA_MODES
    own_colours = len(b.getbands()) - own_alpha
    if own_colours not in (1, colours):
        raise ValueError(f"b must be grey or have a's {colours} colour bands, not be {b.mode}")
    if own_alpha and own_colours == 1 and not has_alpha:
        b = b.getchannel(0)
    elif own_alpha and own_colours < colours:
        grey, alpha = b.split()
        b = Image.merge("RGBA", (grey, grey, grey, alpha))
    source = ImageSource(b, MULTIPLIED, "b")
    return source.raster, _factors.natural_scale(source.dtype), source.raster.bands


def _array_factors(
    b: object, a: ImageSource, dtype: DType, has_alpha: bool
) -> tuple[Raster, float, int]:
    factors, scale = _factors.read(b, a.dtype, dtype)
    bands = a.raster.bands
    if has_alpha and factors.ndim in (1, 3) and factors.shape[-1] == bands - 1:
        bands -= 1
    factors = _factors.line_up(factors, (*a.size[::-1], bands), "HWC", is_image=False)
    height, width, channels = factors.shape
    if 1 < channels < 4:
        factors = factors[..., [0, 0, 0, 1] if channels == 2 else [0, 1, 2, 2]]
    return raster_of(factors, (1, height, width, factors.shape[2])), scale, channels


def to_half(array: ArrayLike, *, out: Array | None = None) -> Array:
    """Convert float32 to float16. Ties go to even."""
    return _convert(array, SINGLE, np.dtype(np.float16), out)


def from_half(array: ArrayLike, *, out: Array | None = None) -> Array:
    """Convert float16 to float32, exactly."""
    return _convert(array, HALF, np.dtype(np.float32), out)


def _convert(value: ArrayLike, accepted: Types, dtype: DType, out: Array | None) -> Array:
    array = as_array("array", value)
    _sample_types.check("array", array.dtype, accepted)
    grid = 1, 1, array.size, 1
    target = _arrays.target_in(_arrays.output(out, array.shape, dtype), grid, (array,))
    if array.size:
        kernels.half.run(raster_of(array, grid), target.raster, threads_for_bytes(6 * array.size))
    return target.finish()
