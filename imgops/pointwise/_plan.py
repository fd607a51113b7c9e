"""Bring multiply's operands, of either kind, to the three rasters that its kernel takes."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from imgops._core import arrays, layouts, pictures, sample_types, widening, work
from imgops._core.arrays import ArrayResult, GridSource
from imgops._core.images import ALPHA_MODES, ImageSource, in_colours
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.pictures import Destination, Picture
from imgops._core.sample_types import Array, DType
from imgops._core.threads import time_to_move
from imgops._core.work import Work

from . import _factors, kernels
from ._factors import TYPES

_STORED_BANDS = {2: [0, 0, 0, 1], 3: [0, 1, 2, 2]}  # in the four channels of an Image


class Options(NamedTuple):
    scale: float | None
    rounding: str
    wrap: bool
    dtype: DType | None
    layout: str | None


class Operands(NamedTuple):
    a: GridSource | ImageSource
    b: GridSource | ImageSource
    factors: Any  # what b is for this call
    result: Destination
    natural_scale: float
    keep_alpha: bool = False


def multiply(a: Picture, b: object, out: Array | None, options: Options, *, varies: bool) -> Plan:
    """If b `varies`, it is an array of the kernel's types, and each call brings its own."""
    if isinstance(a, Image.Image):
        pictures.check_image_layout(options.layout)
        operands = _image_operands(a, b, out, options.dtype)
    else:
        operands = _array_operands(a, b, out, options)
    scale = operands.natural_scale if options.scale is None else options.scale
    rasters = operands.a.raster, operands.b.raster, operands.result.raster
    product = products(
        *rasters, scale, options.rounding, wrap=options.wrap, keep_alpha=operands.keep_alpha
    )
    if varies:
        return Plan(product, operands.result, operands.a, operands.b)
    factors = operands.factors
    is_at_risk = isinstance(out, np.ndarray) and np.may_share_memory(out, factors)
    operands.b.attach(factors.copy() if is_at_risk else factors)
    return Plan(product, operands.result, operands.a)


def products(
    a: Raster,
    b: Raster,
    target: WritableRaster,
    scale: float,
    rounding: str,
    *,
    wrap: bool = False,
    keep_alpha: bool = False,
) -> Work:
    if not target.nbytes:
        return work.nothing
    time, kernel = time_to_move(a.nbytes + target.nbytes), kernels.multiply
    rule = kernel.Rounding[rounding.upper()]
    return KernelCall(time, kernel.Multiply, a, b, target, scale, rule, wrap, keep_alpha)


def _array_operands(a: Array, b: object, out: Array | None, options: Options) -> Operands:
    a_type = sample_types.check("a", a.dtype, widening.TYPES)
    dtype = a_type if options.dtype is None else options.dtype
    given, scale = _factors.read(b, a_type if a_type in TYPES else widening.FLOAT64, dtype)
    axes = _interleaved_axes(a)
    shape = a.shape if axes is None else a.transpose(axes).shape
    line_up = partial(
        _factors.line_up, shape=a.shape, layout=options.layout, is_image=isinstance(b, Image.Image)
    )
    lined_up = line_up(given) if axes is None else line_up(given).transpose(axes)
    grid, factor_grid, repeats = _factors.grids(shape, lined_up.shape)

    source, factors = GridSource(a, grid, axes), GridSource(given, factor_grid)
    if isinstance(b, Image.Image) or axes or repeats:  # or the factors are already in order
        factors.then(line_up)
        factors.then(lambda array: array.transpose(axes or range(array.ndim)))
    if repeats:
        factors.then(partial(np.broadcast_to, shape=shape))
    result = ArrayResult(out, a.shape, dtype, grid, axes, keeps_order=True)
    if a_type not in TYPES:
        widening.raster(source, widening.LARGEST_WHOLE, "a")
    result.may_replace = source.raster  # each sample is read before it is written
    if dtype in TYPES or not a.size:
        return Operands(source, factors, given, result, scale)
    to_whole = partial(_whole, dtype=dtype, rounding=options.rounding, wrap=options.wrap)
    return Operands(source, factors, given, widening.WideResult(result, to_whole=to_whole), scale)


def _interleaved_axes(a: Array) -> arrays.Axes | None:
    """Of an array that seems to have its channels first, and has them last in memory."""
    if a.ndim < 3 or a.flags.c_contiguous:
        return None
    axes = layouts.channels_last("CHW".rjust(a.ndim, "N"))
    return axes if arrays.is_interleaved(a, axes) else None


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


def _image_operands(a: Image.Image, b: object, out: Array | None, dtype: DType | None) -> Operands:
    source = ImageSource(a, TYPES, "a")
    bands, has_alpha = source.raster.bands, source.mode in ALPHA_MODES
    result = source.new_result(out, dtype=dtype)
    if isinstance(b, Image.Image) and b.size != a.size:
        raise ValueError(f"b must have the same size as a, which is {a.size}, but it has {b.size}")
    factors: GridSource | ImageSource
    given: Picture
    if isinstance(b, Image.Image) and b.mode != "1":
        given = _image_factors(in_colours(b), bands - has_alpha, has_alpha)
        factors = ImageSource(given, TYPES, "b")
        scale, channels = _factors.natural_scale(factors.dtype), factors.raster.bands
    else:
        given, scale = _factors.read(b, source.dtype, dtype or source.dtype)
        factors, channels = _array_factors(given, source, has_alpha)
    # The last channel of a pixel holds the alpha or, with three bands, nothing.
    keep_alpha = bands == 3 or (has_alpha and channels < bands)
    return Operands(source, factors, given, result, scale, keep_alpha)


def _image_factors(b: Image.Image, colours: int, has_alpha: bool) -> Image.Image:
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
    return b


def _array_factors(given: Array, a: ImageSource, has_alpha: bool) -> tuple[GridSource, int]:
    """And how many channels they have."""
    bands = a.raster.bands
    if has_alpha and given.ndim in (1, 3) and given.shape[-1] == bands - 1:
        bands -= 1
    shape = _factors.line_up(given, (*a.size[::-1], bands), "HWC", is_image=False).shape
    height, width, channels = shape
    factors = GridSource(given, (1, height, width, 4 if 1 < channels < 4 else channels))
    if 1 < channels < 4:
        factors.then(lambda array: array.reshape(shape)[..., _STORED_BANDS[channels]])
    return factors, channels
