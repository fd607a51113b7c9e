"""Pillow's resize and reduce on our kernels."""

from functools import partial
from typing import Any

from PIL import Image

from imgops._core import pillow_versions, work
from imgops._core.kernels.plans import Plan
from imgops._core.kernels.raster import Raster
from imgops._core.pillow_memory import BYTE_MODES, Core, fresh_raster, raster
from imgops._core.replacements import hand_back
from imgops._core.work import Work
from imgops.resample import _geometry, _plan, _weights
from imgops.resample._geometry import Box, Size, Span
from imgops.resample.kernels.weights import Filter, WeightFormat, support

from ._cores import (
    CoreResult,
    CoreSource,
    are_few,
    blank_like,
    loaded_core,
    pillow_fuses,
    planner,
)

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
    if filter == _NEAREST and are_few(pixels, "nearest resize"):
        return None
    if mode in _DEEP_MODES and are_few(source_size[0] * source_size[1] + pixels, "deep resize"):
        return None
    if gap is None and filter != _NEAREST and mode in _BANDS_AVERAGED_AS_STORED:
        samples = (source_size[0] * source_size[1] + pixels) * _BANDS_AVERAGED_AS_STORED[mode]
        if are_few(samples * support(filter), "resize"):
            return None
    if not (
        (mode in BYTE_MODES or (filter != _NEAREST and mode in _DEEP_MODES))
        and _are_sides(source_size)
        and (gap is None or (isinstance(gap, (int, float)) and 1 <= gap <= LONGEST_SIDE))
        and (box is None or _is_box(box, source_size))
    ):
        return None
    size, box = (size[0], size[1]), box or (0, 0, *source_size)
    if size == source_size and box == (0, 0, *source_size):
        hand_back("only a copy")
        return None
    if (stored := loaded_core(image, mode, source_size)) is None:
        return None
    core = _resize(stored, None, size, filter, box, gap)
    return None if core is None else image._new(core)


@planner
def _resize(
    stored: Core, out: None, size: Size, filter: int, box: Box, gap: float | None
) -> Plan | None:
    traits, mode = pillow_versions.INSTALLED, stored.mode
    assert traits is not None
    alpha = mode in _PREMULTIPLIED and filter != _NEAREST
    if filter == _NEAREST or (alpha and not traits.gap_on_alpha):
        gap = None
    try:
        across, down = _geometry.spans(stored.size, size, box, filter, gap, in_float32=True)
    except ValueError:
        return None
    is_tall = traits.splits_tall and down.reduced_length > max(
        100 * across.reduced_length, down.outputs
    )
    only_crops, cell = across.only_crops() and down.only_crops(), across.factor * down.factor
    if cell > LARGEST_CELL or (mode == "PA" and (is_tall or only_crops)):
        return None
    if mode in _DEEP_MODES and (is_tall or only_crops or cell > 1 or pillow_fuses()):
        return None

    source = CoreSource(stored)
    result = (_DeepResult if mode in _DEEP_MODES else CoreResult)(mode, size, filter == _NEAREST)
    pixels, target = source.raster, result.raster
    in_fixed_point = partial(
        _plan.in_fixed_point,
        filter=filter,
        orders_passes=traits.orders_passes,
        fused=pillow_fuses(),
    )
    if filter == _NEAREST:
        resizing = _plan.nearest(pixels, target, *map(_weights.nearest_indices, (across, down)))
    elif isinstance(result, _DeepResult):
        resizing = _resize_deep(pixels, result, across, down, filter, traits)
    elif is_tall:
        width, height = across.reduced_length, down.outputs
        shortened = work.scratch_like(pixels, (width, height))
        same_width = across._replace(box_start=0.0, box_end=width, box_length=width, outputs=width)
        rest = across.after_reducing(), Span(0, height, 1, 0.0, height, height, height)
        resizing = work.in_turn(
            in_fixed_point(
                pixels, shortened, same_width, down, orders_passes=True, premultiply=alpha
            ),
            in_fixed_point(shortened, target, *rest, unpremultiply=alpha),
            scratch=shortened,
        )
    else:
        resizing = in_fixed_point(
            pixels, target, across, down, premultiply=alpha, unpremultiply=alpha
        )
    return Plan(resizing, result, source, has_large_tables=_plan.has_large_tables(across, down))


class _DeepResult(CoreResult):
    """The kernel clears `matches_pillow` if a sample is too extreme, to hand the call back."""

    def __init__(self, mode: str, size: Size, keep_palette: bool) -> None:
        super().__init__(mode, size)
        self.matches_pillow = bytearray(1)

    def attach(self, out: None, sources: tuple[CoreSource, ...]) -> None:
        self.matches_pillow[0] = True
        super().attach(out, sources)

    def finish(self) -> Core:
        return super().finish() if self.matches_pillow[0] else None


def _resize_deep(
    source: Raster,
    result: _DeepResult,
    across: Span,
    down: Span,
    filter: int,
    traits: pillow_versions.Traits,
) -> Work:
    format = WeightFormat.PILLOW_FLOAT64
    return _plan.passes(
        source,
        result.raster,
        _plan.weight_tables(source, across, down, filter, (format, format)),
        vertical_first=traits.orders_passes and _plan.pillow_goes_down_first(across, down),
        as_pillow=(not traits.clamps_16_bits, result.matches_pillow),
    )


def reduce(image: Image.Image, factor: Any, box: Any = None) -> Image.Image | None:
    mode, source_size = image.mode, image.size
    bands = _BANDS_AVERAGED_AS_STORED.get(mode)
    if bands and are_few(source_size[0] * source_size[1] * bands, "reduce"):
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
    )()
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
