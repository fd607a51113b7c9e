"""Resize pictures."""

from typing import Any

from PIL import Image

from . import _arguments, _convolve, _pictures, _resize_geometry, _sample_types, _weights
from ._dispatch import kernels
from ._images import ImageSource
from ._kernels.raster import Raster
from ._pictures import Picture, Source
from ._resize_geometry import Box, Size
from ._sample_types import LINEARISED, RESAMPLED, Array
from ._threads import threads_for_bytes
from ._weights import FILTERS, NEAREST, NEVER_NEGATIVE

__all__ = ["resize"]

_LONGEST_SIDE = 1 << 26  # the weights for one axis then take a few gigabytes
_NEAREST_FLOOR = -1
_FILTERS = {**FILTERS, "nearest_floor": _NEAREST_FLOOR}
_NOT_SRGB_MODES = ("La", "RGBa", "CMYK", "YCbCr", "HSV", "LAB")


def resize(
    image: Picture,
    size: tuple[int, int],
    filter: str | int = "bicubic",
    *,
    antialias: bool = True,
    box: tuple[float, float, float, float] | None = None,
    reducing_gap: float | None = None,
    alpha: bool | None = None,
    linear: bool = False,
    layout: str | None = None,
    out: Array | None = None,
) -> Picture:
    """Resize to `size`, (width, height). Plain 8-bit results are Pillow 13's, byte for byte.

    - `filter`: "nearest", "nearest_floor", "box", "bilinear", "hamming", "bicubic", "lanczos",
      "mks2013", "mks2021", or one of Pillow's constants.
    - `antialias`: False does not widen the filter when shrinking, as in inference engines.
    - `box`: the (left, top, right, bottom) of the source to resize.
    - `reducing_gap`: first average by whole factors, to no less than this many times `size`.
    - `alpha`: weight colours by the last channel. None goes by an Image's mode.
    - `linear`: resample sRGB values in linear light.
    - `layout`: the meaning of an array's axes, if they are not "HW" or "HWC".
    - `out`: an array to hold the result.
    """
    size = _arguments.integer_pair("size", size, _LONGEST_SIDE, or_one=False)
    filter = _filter_number(filter)
    antialias, linear = _arguments.flag("antialias", antialias), _arguments.flag("linear", linear)
    if alpha is not None:
        alpha = _arguments.flag("alpha", alpha)
    if reducing_gap is not None:
        reducing_gap = _arguments.number("reducing_gap", reducing_gap, 1)

    copies = filter in (NEAREST, _NEAREST_FLOOR)
    types = None if copies else RESAMPLED
    source = _pictures.read(image, layout, types, interleave=bool(alpha) and not copies)
    pixels: Raster = source.raster
    if not pixels.nbytes:
        raise ValueError("image must have at least one sample to be resized, not be empty")
    whole: Box = (0, 0, *pixels.size)
    box = whole if box is None else _checked_box(box, pixels.size)
    if not copies:
        alpha = _weighs_alpha(source, alpha)
        if linear:
            _check_srgb(source)
    gap = reducing_gap if antialias and not copies else None
    across, down = _resize_geometry.spans(pixels.size, size, box, filter, gap)

    target = source.target(size, out)
    if size == pixels.size and box == whole:
        kernels.upsample.run(pixels, target.raster, threads_for_bytes(pixels.nbytes))
    elif copies:
        if filter == NEAREST:
            columns, rows = _weights.nearest_indices(across), _weights.nearest_indices(down)
        else:
            columns, rows = (_weights.floor_indices(box[i], box[i + 2], size[i]) for i in (0, 1))
        threads = threads_for_bytes(4 * target.raster.nbytes)
        kernels.nearest.run(pixels, target.raster, columns, rows, threads)
    elif source.dtype == "u1" and not (alpha or linear) and (antialias or filter in NEVER_NEGATIVE):
        _convolve.in_fixed_point(pixels, target.raster, across, down, filter, antialias=antialias)
    else:
        _convolve.in_floats(
            pixels,
            target.raster,
            across,
            down,
            filter,
            source.dtype,
            antialias=antialias,
            alpha=bool(alpha),
            linear=linear,
        )
    return target.finish()


def _filter_number(filter: object) -> int:
    if isinstance(filter, (str, type(None))):
        return _FILTERS[_arguments.choice("filter", filter, _FILTERS)]
    return _arguments.integer("filter, unless it is a name,", filter, 0, max(FILTERS.values()))


def _checked_box(box: object, source: Size) -> Box:
    accepted = f"(left, top, right, bottom) within the picture's {source[0]} x {source[1]}"
    left, top, right, bottom = (
        _arguments.number(f"box[{i}]", value)
        for i, value in enumerate(_arguments.sequence("box", box, 4, accepted))
    )
    if not _resize_geometry.is_inside((left, top, right, bottom), source):
        raise ValueError(_arguments.refusal("box", accepted, box))
    return left, top, right, bottom


def _weighs_alpha(source: Source[Any], alpha: bool | None) -> bool:
    if isinstance(source, ImageSource):
        if alpha and Image.getmodebands(source.mode) % 2:
            raise ValueError(f"alpha=True needs an alpha band, which mode {source.mode} lacks")
        return source.mode in ("LA", "RGBA") if alpha is None else alpha
    if alpha and source.raster.bands < 2:
        raise ValueError("alpha=True needs at least two channels, not one")
    return bool(alpha)


def _check_srgb(source: Source[Any]) -> None:
    _sample_types.check("with linear=True, image", source.dtype, LINEARISED)
    if isinstance(source, ImageSource) and source.mode in _NOT_SRGB_MODES:
        raise ValueError(
            f"linear=True needs sRGB values: convert mode {source.mode} to RGB or RGBA"
        )
