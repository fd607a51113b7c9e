"""Resize pictures."""

from functools import lru_cache

from imgops._core import arguments, averaging, pictures
from imgops._core.kernels import tiles
from imgops._core.kernels.identity import Identity
from imgops._core.kernels.raster import Raster
from imgops._core.layouts import Layout
from imgops._core.pictures import AnyPicture
from imgops._core.sample_types import Array
from imgops._core.threads import threads_for_bytes

from . import _geometry, _plan, _weights
from ._bins import downsample
from ._geometry import Box, Size
from ._weights import FILTERS, FilterName
from .kernels.weights import Filter, has_negative_lobes, support

__all__ = ["downsample", "resize"]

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
    alpha: bool | None = None,
    linear: bool = False,
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Resize a picture. Plain 8-bit results are Pillow 13's, byte for byte.

    Parameters
    ----------
    image : Image or array
        Of uint8, uint16, int16, int32 or floats. The nearest filters take any type.
    size : (width, height)
        Of the result.
    filter : str or int, default "bicubic"
        "nearest", "nearest_floor", "box", "bilinear", "hamming", "bicubic", "lanczos", "mks2013",
        "mks2021", or one of Pillow's constants.
    antialias : bool, default True
        False does not widen the filter when shrinking, as in inference engines.
    box : (left, top, right, bottom), optional
        The part of the picture to resize.
    reducing_gap : float, optional
        First average by whole factors, down to no less than this many times `size`.
    alpha : bool, optional
        Whether colours are premultiplied by the last channel while they are resampled. By default
        they are for LA and RGBA images.
    linear : bool, default False
        Resample sRGB values in linear light.
    layout : str, optional
        An array's axes, if they are not "HW" or "HWC": "CHW", "NHW", "NHWC", "NCHW" or "NCHWc".
    out : array, optional
        Where to put an array's result. It may overlap `image`.

    Returns
    -------
    Image or array
        Of the same kind and type as `image`. A palette image gives its colours, unless the filter
        is a nearest one.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> from PIL import Image
    >>> imgops.resize(Image.new("RGB", (640, 480)), (320, 240), "lanczos").size
    (320, 240)
    >>> imgops.resize(np.array([[0, 1000, 2000, 3000]], np.uint16), (2, 1), "box").tolist()
    [[500, 2500]]
    """
    size = arguments.integer_pair("size", size, _LONGEST_SIDE, or_one=False)
    filter = _filter_number(filter)
    antialias, linear = arguments.flag("antialias", antialias), arguments.flag("linear", linear)
    if alpha is not None:
        alpha = arguments.flag("alpha", alpha)
    if reducing_gap is not None:
        reducing_gap = arguments.number("reducing_gap", reducing_gap, 1)

    picks = not support(filter)
    types = None if picks else averaging.TYPES
    source = pictures.read(image, layout, types, interleave=bool(alpha) and not picks)
    pixels: Raster = source.raster
    if not pixels.nbytes:
        raise ValueError("image must have at least one sample to be resized, not be empty")
    whole: Box = (0, 0, *pixels.size)
    area = whole if box is None else _four_numbers(box, pixels.size)
    alpha = not picks and averaging.premultiplies(source, alpha)
    if linear and not picks:
        averaging.check_srgb(source)
    is_plain = source.dtype == "u1" and not (alpha or linear)
    in_fixed_point = is_plain and (antialias or not has_negative_lobes(filter))
    if picks:
        like_pillow = source.dtype.itemsize == 1
    else:
        like_pillow = in_fixed_point and (antialias or _shrinks_neither_side(area, size))
    if box is not None and not _geometry.is_inside(area, pixels.size, in_float32=like_pillow):
        raise ValueError(arguments.refusal("box", _boxes_within(pixels.size), box))
    gap = reducing_gap if antialias and not picks else None
    across, down = _spans(pixels.size, size, area, filter, gap, in_float32=like_pillow)

    result = source.new_result(out, size)
    target = result.raster
    if size == pixels.size and area == whole:
        tiles.run(threads_for_bytes(pixels.nbytes), Identity, pixels, target)
    elif filter == Filter.NEAREST:
        _plan.nearest(pixels, target, *map(_weights.nearest_indices, (across, down)))
    elif filter == Filter.NEAREST_FLOOR:
        columns, rows = (_weights.floor_indices(area[i], area[i + 2], size[i]) for i in (0, 1))
        _plan.nearest(pixels, target, columns, rows)
    elif in_fixed_point:
        _plan.in_fixed_point(pixels, target, across, down, filter, antialias=antialias)
    else:
        _plan.in_floats(
            pixels,
            target,
            across,
            down,
            filter,
            source.dtype,
            antialias=antialias,
            alpha=alpha,
            linear=linear,
        )
    return result.finish()


_spans = lru_cache(maxsize=16)(_geometry.spans)


def _filter_number(filter: object) -> int:
    if isinstance(filter, (str, type(None))):
        return FILTERS[arguments.choice("filter", filter, FILTERS)]
    return arguments.integer("filter, unless it is a name,", filter, 0, _LAST_FILTER)


def _boxes_within(source: Size) -> str:
    return f"(left, top, right, bottom) within the picture's {source[0]} x {source[1]}"


def _four_numbers(box: object, source: Size) -> Box:
    left, top, right, bottom = (
        arguments.number(f"box[{i}]", value)
        for i, value in enumerate(arguments.sequence("box", box, 4, _boxes_within(source)))
    )
    return left, top, right, bottom


def _shrinks_neither_side(box: Box, size: Size) -> bool:
    """If so, `antialias` makes no difference."""
    return box[2] - box[0] <= size[0] and box[3] - box[1] <= size[1]
