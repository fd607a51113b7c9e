"""Resize and warp pictures."""

from functools import lru_cache, partial
from typing import Any

from imgops._core import arguments, averaging, nans, pictures, widening, work
from imgops._core.kernels.plans import Plan
from imgops._core.layouts import Layout
from imgops._core.nans import NanPolicy
from imgops._core.pictures import AnyPicture, Out, Picture
from imgops._core.sample_types import Array

from . import _geometry, _plan, _weights
from ._bins import downsample
from ._geometry import Box, Size
from ._warps import warp
from ._weights import FILTERS, FilterName
from .kernels.weights import Filter, has_negative_lobes, support

__all__ = ["downsample", "resize", "warp"]

_LONGEST_SIDE = 1 << 26  # the weights for one axis then take a few gigabytes
_LAST_FILTER = int(max(Filter))


def resize(
    image: AnyPicture,
    size: tuple[int, int],
    filter: FilterName | int = "bicubic",
    *,
    antialias: bool = True,
    box: tuple[float, float, float, float] | None = None,
    reducing_gap: float | None = None,
    nan: NanPolicy = "propagate",
    alpha: bool | None = None,
    linear: bool = False,
    like_pillow: bool = True,
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Resize a picture.

    For uint8 samples, with `antialias` and without `alpha` or `linear`, the result is the same as
    Pillow 13's, byte for byte, unless `like_pillow` is False.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to resize. Its samples may be integers or floats. The filters "nearest" and
        "nearest_floor" take any type.
    size : (width, height)
        The size of the result, in pixels.
    filter : str or int, default "bicubic"
        The resampling filter is "nearest", "nearest_floor", "box", "bilinear", "hamming",
        "bicubic", "lanczos", "mks2013", "mks2021", or one of Pillow's constants.
    antialias : bool, default True
        If True, the filter is widened when shrinking, so that every source pixel counts. If False
        it keeps its width, as it does in inference engines.
    box : (left, top, right, bottom), optional
        The part of the picture to resize. The default is the whole picture.
    reducing_gap : float, optional
        If given, the picture is first shrunk by averaging whole blocks of pixels, but stays at
        least this many times as large as `size`.
    nan : {"propagate", "omit"}, default "propagate"
        With "propagate", a NaN spreads to every result that gives it a weight. With "omit", only
        the other samples are weighed, and a result is NaN where they have under half of its weight.
    alpha : bool, optional
        If True, the last channel is alpha, and colours are premultiplied by it while they are
        resampled. The default is True for LA and RGBA Images, and False for everything else.
    linear : bool, default False
        If True, the samples are taken to be sRGB, and are resampled in linear light.
    like_pillow : bool, default True
        If False, uint8 samples are rounded once, and not after each pass as Pillow rounds them.
        That is faster, and within 1 of a computation in float64.
    layout : str, optional
        The order of an array's axes. The default is "HW" or "HWC"; the others are "CHW", "NHW",
        "NHWC", "NCHW" and "NCHWc".
    out : array or tensor, optional
        An array to write the result into, if `image` is an array. It may overlap `image`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind and type as `image`. A palette Image is converted to RGB or
        RGBA, unless `filter` is "nearest" or "nearest_floor".

    Examples
    --------
    >>> import numpy as np, imgops
    >>> from PIL import Image
    >>> imgops.resize(Image.new("RGB", (640, 480)), (320, 240), "lanczos").size
    (320, 240)
    >>> imgops.resize(np.array([[0, 1000, 2000, 3000]], np.uint16), (2, 1), "box").tolist()
    [[500, 2500]]
    """
    return _resize(
        image,
        out,
        size,
        filter,
        antialias,
        box,
        reducing_gap,
        nan,
        alpha,
        linear,
        like_pillow,
        layout,
    )


@pictures.planner("image")
def _resize(
    image: Picture,
    out: Array | None,
    size: Size,
    filter: Any,
    antialias: bool,
    box: Box | None,
    reducing_gap: float | None,
    nan: str,
    alpha: bool | None,
    linear: bool,
    like_pillow: bool,
    layout: str | None,
) -> Plan:
    size = arguments.integer_pair("size", size, _LONGEST_SIDE, or_one=False)
    filter = _filter_number(filter)
    antialias, linear = arguments.flag("antialias", antialias), arguments.flag("linear", linear)
    like_pillow, omits_nan = arguments.flag("like_pillow", like_pillow), nans.omits(nan)
    if alpha is not None:
        alpha = arguments.flag("alpha", alpha)
    if reducing_gap is not None:
        reducing_gap = arguments.number("reducing_gap", reducing_gap, 1)

    picks = not support(filter)
    types = None if picks else widening.TYPES
    source = pictures.read(image, layout, types, interleave=bool(alpha) and not picks)
    pixels = source.raster
    if not pixels.nbytes:
        raise ValueError("cannot resize an empty image")
    whole: Box = (0, 0, *pixels.size)
    area = whole if box is None else _four_numbers(box, pixels.size)
    alpha = not picks and averaging.premultiplies(source, alpha)
    if linear and not picks:
        averaging.check_srgb(source)
    is_plain = source.dtype.char == "B" and not (alpha or linear)
    if picks:
        like_pillow &= source.dtype.itemsize == 1
    else:
        like_pillow &= is_plain and (antialias or _is_as_if_antialiased(filter, area, size))
    if box is not None and not _geometry.is_inside(area, pixels.size, in_float32=like_pillow):
        raise ValueError(arguments.refusal("box", _boxes_within(pixels.size), box))
    gap = reducing_gap if antialias and not picks else None
    across, down = _spans(pixels.size, size, area, filter, gap, in_float32=like_pillow)

    result = source.new_result(out, size)
    target = result.raster
    if size == pixels.size and area == whole:
        resizing = work.copy(pixels, target)
    elif filter == Filter.NEAREST:
        resizing = _plan.nearest(pixels, target, *map(_weights.nearest_indices, (across, down)))
    elif filter == Filter.NEAREST_FLOOR:
        columns, rows = (_weights.floor_indices(area[i], area[i + 2], size[i]) for i in (0, 1))
        resizing = _plan.nearest(pixels, target, columns, rows)
    elif like_pillow:
        resizing = _plan.in_fixed_point(pixels, target, across, down, filter)
    elif is_plain and _plan.suits_words(across, down, filter, antialias):
        resizing = _plan.in_words(pixels, target, across, down, filter, antialias)
    else:
        if source.dtype in widening.WIDER:
            result = widening.WideResult(result, alpha)
        rasters = widening.raster(source), result.raster
        in_floats = partial(
            _plan.in_floats, *rasters, across, down, filter, antialias, alpha, linear
        )
        resizing = nans.plan(omits_nan, source, in_floats)
    return Plan(resizing, result, source, has_large_tables=_plan.has_large_tables(across, down))


_spans = lru_cache(maxsize=16)(_geometry.spans)


def _filter_number(filter: object) -> int:
    if isinstance(filter, (str, type(None))):
        return FILTERS[arguments.choice("filter", filter, FILTERS)]
    return arguments.integer("a filter that is given by number", filter, 0, _LAST_FILTER)


def _boxes_within(source: Size) -> str:
    return f"(left, top, right, bottom) within the picture's {source[0]} x {source[1]}"


def _four_numbers(box: object, source: Size) -> Box:
    left, top, right, bottom = (
        arguments.number(f"box[{i}]", value)
        for i, value in enumerate(arguments.sequence("box", box, 4, _boxes_within(source)))
    )
    return left, top, right, bottom


def _is_as_if_antialiased(filter: int, box: Box, size: Size) -> bool:
    """Pillow clips a filter's overshoot between the passes, which inference engines do not."""
    shrinks = box[2] - box[0] > size[0] or box[3] - box[1] > size[1]
    return not (shrinks or has_negative_lobes(filter))
