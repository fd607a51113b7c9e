"""Bring multiply's operands, of either kind, to the three rasters that its kernel takes."""

from functools import partial
from typing import Generic, NamedTuple

import numpy as np
from PIL import Image

from imgops._core import arrays, sample_types, widening
from imgops._core.arrays import raster_of
from imgops._core.images import ALPHA_MODES, ImageSource, in_colours
from imgops._core.kernels import tiles
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.results import AnyPicture_co, ResultBuffer
from imgops._core.sample_types import Array, DType
from imgops._core.threads import threads_for_bytes

from . import _factors, kernels
from ._factors import TYPES


class Operands(NamedTuple, Generic[AnyPicture_co]):
    a: Raster
    b: Raster
    result: ResultBuffer[AnyPicture_co]
    natural_scale: float
    keep_alpha: bool = False


def run(
    a: Raster,
    b: Raster,
    target: WritableRaster,
    scale: float,
    rounding: str,
    *,
    wrap: bool = False,
    keep_alpha: bool = False,
) -> None:
    if target.nbytes:
        threads, kernel = threads_for_bytes(a.nbytes + target.nbytes), kernels.multiply
        rule = kernel.Rounding[rounding.upper()]
        tiles.run(threads, kernel.Multiply, a, b, target, scale, rule, wrap, keep_alpha)


def array_operands(
    a: Array,
    b: object,
    dtype: DType | None,
    layout: str | None,
    out: Array | None,
    rounding: str,
    wrap: bool,
) -> Operands[Array]:
    a_type = sample_types.check("a", a.dtype, widening.TYPES)
    dtype = a_type if dtype is None else dtype
    if a_type not in TYPES:
        a, a_type = widening.array("a", a, widening.LARGEST_WHOLE), widening.FLOAT64
    factors, scale = _factors.read(b, a_type, dtype)
    if layout is not None or isinstance(b, Image.Image) or factors.shape not in ((), a.shape):
        factors = _factors.line_up(factors, a.shape, layout, isinstance(b, Image.Image))
    grid, factor_grid, factors = _factors.grids(a.shape, factors)
    if out is None:
        result = arrays.fresh_result(a.shape, dtype, grid)
    else:
        # Each sample is read before it is written, so `out` may be exactly `a`.
        at_risk = (factors,) if out is a else (a, factors)
        result = arrays.result_in(arrays.output(out, a.shape, dtype), grid, at_risk)
    if dtype not in TYPES and a.size:
        to_whole = partial(_whole, dtype=dtype, rounding=rounding, wrap=wrap)
        result = widening.WideResult(result, dtype, to_whole=to_whole)
    return Operands(raster_of(a, grid), raster_of(factors, factor_grid), result, scale)


def _whole(products: Array, dtype: DType, rounding: str, wrap: bool) -> Array:
    """Round float64 products, and perhaps wrap them, for a type that the kernel cannot store."""
    rounded: Array = np.trunc(products) if rounding == "zero" else np.rint(products)
    if rounding == "half_up":
        with np.errstate(invalid="ignore"):
            rounded += products - rounded == 0.5
    if not wrap:
        return rounded
    rounded[~np.isfinite(rounded)] = 0
    if abs(rounded).max() >= widening.LARGEST_WHOLE:
        raise ValueError(
            f"cannot wrap a product of {widening.LARGEST_WHOLE:,} or more to {dtype}, because"
            " float64 has lost its low bits; use overflow='saturate', or a float dtype"
        )
    return rounded.astype(np.int64).astype(dtype)


def image_operands(
    a: Image.Image, b: object, dtype: DType | None, out: Array | None
) -> Operands[Image.Image]:
    source = ImageSource(in_colours(a), TYPES, "a")
    bands, has_alpha = source.raster.bands, source.mode in ALPHA_MODES
    result = source.new_result(out, dtype=dtype)
    if isinstance(b, Image.Image) and b.size != a.size:
        raise ValueError(f"b must have the same size as a, which is {a.size}, but it has {b.size}")
    if isinstance(b, Image.Image) and b.mode != "1":
        factors, scale, channels = _image_factors(in_colours(b), bands - has_alpha, has_alpha)
    else:
        factors, scale, channels = _array_factors(b, source, dtype or source.dtype, has_alpha)
    # The last channel of a pixel holds the alpha or, with three bands, nothing.
    keep_alpha = bands == 3 or (has_alpha and channels < bands)
    return Operands(source.raster, factors, result, scale, keep_alpha)


def _image_factors(b: Image.Image, colours: int, has_alpha: bool) -> tuple[Raster, float, int]:
    own_alpha = b.mode in ALPHA_MODES
    own_colours = len(b.getbands()) - own_alpha
    if own_colours not in (1, colours):
        raise ValueError(
            f"b must be grey or have {colours} colour bands as a does, but its mode is {b.mode}"
        )
    if own_alpha and own_colours == 1 and not has_alpha:
        b = b.getchannel(0)
    elif own_alpha and own_colours < colours:
        grey, alpha = b.split()
        b = Image.merge("RGBA", (grey, grey, grey, alpha))
    source = ImageSource(b, TYPES, "b")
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
