"""Pillow's resize and reduce on our kernels."""

from typing import Any

from PIL import Image

from imgops._core import pillow_versions
from imgops._core.arrays import scratch_like
from imgops._core.kernels.raster import Raster
from imgops._core.pillow_memory import BYTE_MODES, fresh_raster, raster
from imgops.resample import _geometry, _plan, _weights
from imgops.resample._geometry import Box, Size, Span
from imgops.resample.kernels.weights import Filter, WeightFormat, support

from ._cores import FEWEST_SAMPLES, blank_like, loaded_core, pillow_fuses

LONGEST_SIDE = 1 << 24  # Pillow's float32 boxes hold no longer side exactly
LARGEST_CELL = 1 << 23  # beyond this, Pillow's sums and reciprocals break down

_NEAREST, _BICUBIC = int(Filter.NEAREST), int(Filter.BICUBIC)
_SEQUENCES = (tuple, list)
_PREMULTIPLIED = ("LA", "RGBA")
_DEEP_MODES = ("I", "F", "I;16", "I;16L")  # Pillow mistakes the byte order of the other two
_BANDS_AVERAGED_AS_STORED = {"L": 1, "RGB": 3, "YCbCr": 3, "CMYK": 4}


def resize(
    image: Image.Image, size: Any, resample: Any = None, box: Any = None, reducing_gap: Any = None
) -> Image.Image | None:
    traits, mode, source_size = pillow_versions.INSTALLED, image.mode, image.size
    filter, gap = _BICUBIC if resample is None else resample, reducing_gap
    if not (traits and isinstance(filter, int) and 0 <= filter <= traits.last_filter):
        return None
    if mode in ("1", "P"):
        filter = _NEAREST
    if not _are_sides(size):
        return None
    pixels = size[0] * size[1]
    if filter == _NEAREST and pixels < FEWEST_SAMPLES["nearest resize"]:
        return None
    if (
        mode in _DEEP_MODES
        and source_size[0] * source_size[1] + pixels < FEWEST_SAMPLES["deep resize"]
    ):
        return None
    if gap is None and filter != _NEAREST and mode in _BANDS_AVERAGED_AS_STORED:
        samples = (source_size[0] * source_size[1] + pixels) * _BANDS_AVERAGED_AS_STORED[mode]
        if samples * support(filter) < FEWEST_SAMPLES["resize"]:
            return None
    if not (
        (mode in BYTE_MODES or (filter != _NEAREST and mode in _DEEP_MODES))
        and _are_sides(source_size)
        and (gap is None or (isinstance(gap, (int, float)) and 1 <= gap <= LONGEST_SIDE))
        and (box is None or _is_box(box, source_size))
    ):
        return None
    whole = (0, 0, *source_size)
    size, box = (size[0], size[1]), box or whole
    if size == source_size and box == whole:
        return None
    if (stored := loaded_core(image, mode, source_size)) is None:
        return None

    alpha = mode in _PREMULTIPLIED and filter != _NEAREST
    if filter == _NEAREST or (alpha and not traits.gap_on_alpha):
        gap = None
    try:
        across, down = _geometry.spans(source_size, size, box, filter, gap, in_float32=True)
    except ValueError:
        return None
    is_tall = traits.splits_tall and down.reduced_length > max(
        100 * across.reduced_length, down.outputs
    )
    if mode in _DEEP_MODES:
        return None if is_tall else _resize_deep(image, across, down, filter, traits)
    if across.factor * down.factor > LARGEST_CELL:
        return None
    if mode == "PA" and (is_tall or (across.only_crops() and down.only_crops())):
        return None

    core = blank_like(stored, size, filter == _NEAREST)
    source, target = raster(stored), fresh_raster(core)
    if filter == _NEAREST:
        _plan.nearest(source, target, *map(_weights.nearest_indices, (across, down)))
        return image._new(core)
    premultiply = alpha
    if is_tall:
        source, across, down = _resize_down_only(source, across, down, filter, alpha)
        premultiply = False
    _plan.in_fixed_point(
        source,
        target,
        across,
        down,
        filter,
        orders_passes=traits.orders_passes,
        fused=pillow_fuses(),
        premultiply=premultiply,
        unpremultiply=alpha,
    )
    return image._new(core)


def _resize_deep(
    image: Image.Image, across: Span, down: Span, filter: int, traits: pillow_versions.Traits
) -> Image.Image | None:
    only_crops = across.only_crops() and down.only_crops()
    if only_crops or across.factor * down.factor > 1 or pillow_fuses():
        return None
    core = blank_like(image.im, (across.outputs, down.outputs))
    source, target, format = raster(image.im), fresh_raster(core), WeightFormat.PILLOW_FLOAT64
    tables = _plan.weight_tables(source, across, down, filter, (format, format))
    vertical_first = traits.orders_passes and _plan.pillow_goes_down_first(across, down)
    matches_pillow = bytearray([True])  # the kernel clears it if a sample is too extreme
    as_pillow = not traits.clamps_16_bits, matches_pillow
    _plan.run_passes(source, target, tables, vertical_first=vertical_first, as_pillow=as_pillow)
    return image._new(core) if matches_pillow[0] else None


def _resize_down_only(
    source: Raster, across: Span, down: Span, filter: int, premultiply: bool
) -> tuple[Raster, Span, Span]:
    """Return the picture at its final height, and the spans that are left to do."""
    width, height = across.reduced_length, down.outputs
    shortened = scratch_like(source, (width, height))
    same_width = across._replace(box_start=0.0, box_end=width, box_length=width, outputs=width)
    _plan.in_fixed_point(
        source, shortened, same_width, down, filter, fused=pillow_fuses(), premultiply=premultiply
    )
    return shortened, across.after_reducing(), Span(0, height, 1, 0.0, height, height, height)


def reduce(image: Image.Image, factor: Any, box: Any = None) -> Image.Image | None:
    mode, source_size = image.mode, image.size
    bands = _BANDS_AVERAGED_AS_STORED.get(mode)
    if bands and source_size[0] * source_size[1] * bands < FEWEST_SAMPLES["reduce"]:
        return None
    factors = (factor, factor) if type(factor) is int else factor
    if not (
        mode in BYTE_MODES
        and mode not in ("1", "P")
        and _are_sides(factors)
        and 1 < factors[0] * factors[1] <= LARGEST_CELL
        and _are_sides(source_size)
        and (box is None or (_is_box(box, source_size) and all(type(side) is int for side in box)))
    ):
        return None
    (left, top, right, bottom), (across, down) = box or (0, 0, *source_size), factors
    size = -((left - right) // across), -((top - bottom) // down)
    if 0 in size or (stored := loaded_core(image, mode, source_size)) is None:
        return None
    core, alpha = blank_like(stored, size), mode in _PREMULTIPLIED
    source, target = raster(stored), fresh_raster(core)
    _plan.reduce(
        source,
        target,
        (left, top, right, bottom),
        (across, down),
        premultiply=alpha,
        unpremultiply=alpha,
    )
    return image._new(core)


def _are_sides(pair: Any) -> bool:
    if type(pair) not in _SEQUENCES or len(pair) != 2:
        return False
    x, y = pair
    return type(x) is type(y) is int and 0 < x <= LONGEST_SIDE and 0 < y <= LONGEST_SIDE


def _is_box(box: Box, size: Size) -> bool:
    return (
        type(box) in _SEQUENCES
        and len(box) == 4
        and all(type(side) in (int, float) for side in box)
        and _geometry.is_inside(box, size, in_float32=True)
    )
