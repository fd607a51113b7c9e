"""Pillow's resize, reduce and multiply on our kernels.

Each returns None for a call that Pillow must handle: another sample type, or odd arguments.
"""

from typing import Any

from PIL import Image

from . import _convolve, _multiply, _pillow_versions, _resize_geometry, _weights
from ._arrays import scratch_like
from ._dispatch import kernels
from ._kernels.raster import Raster
from ._pillow_memory import BYTE_MODES, Core, ensure_room, fresh_raster, imaging, raster
from ._resize_geometry import Box, Size, Span
from ._threads import threads_for_bytes
from ._weights import FILTERS, NEAREST

LONGEST_SIDE = 1 << 24  # Pillow's float32 boxes hold no longer side exactly
LARGEST_CELL = 1 << 23  # beyond this, Pillow's sums and reciprocals break down

_PREMULTIPLIED = ("LA", "RGBA")


def resize(image: Image.Image, size: Any, resample: Any, box: Any, gap: Any) -> Image.Image | None:
    traits, mode, source_size = _pillow_versions.INSTALLED, image.mode, image.size
    filter = FILTERS["bicubic"] if resample is None else resample
    whole = (0, 0, *source_size)
    if not (
        traits
        and mode in BYTE_MODES
        and _are_sides(size)
        and _are_sides(source_size)
        and isinstance(filter, int)
        and 0 <= filter <= traits.last_filter
        and (gap is None or (isinstance(gap, (int, float)) and 1 <= gap <= LONGEST_SIDE))
        and (box is None or _is_box(box, source_size))
    ):
        return None
    size, box = (size[0], size[1]), box or whole
    if (size == source_size and box == whole) or not _loads_unchanged(image):
        return None

    if mode in ("1", "P"):
        filter = NEAREST
    alpha = mode in _PREMULTIPLIED and filter != NEAREST
    if filter == NEAREST or (alpha and not traits.gap_on_alpha):
        gap = None
    try:
        across, down = _resize_geometry.spans(source_size, size, box, filter, gap)
    except ValueError:
        return None
    is_tall = traits.splits_tall and down.cells > max(100 * across.cells, down.outputs)
    is_crop = across.only_crops() and down.only_crops()
    if across.group * down.group > LARGEST_CELL or (mode == "PA" and (is_tall or is_crop)):
        return None

    core = _blank(image, size, keep_palette=filter == NEAREST)
    source, target = raster(image.im), fresh_raster(core)
    if filter == NEAREST:
        indices = _weights.nearest_indices(across), _weights.nearest_indices(down)
        kernels.nearest.run(source, target, *indices, threads_for_bytes(4 * target.nbytes))
        return image._new(core)
    premultiply = alpha
    if is_tall:
        source, across, down = _resize_down_only(source, across, down, filter, alpha)
        premultiply = False
    _convolve.in_fixed_point(
        source,
        target,
        across,
        down,
        filter,
        orders_passes=traits.orders_passes,
        premultiply=premultiply,
        unpremultiply=alpha,
    )
    return image._new(core)


def _resize_down_only(
    source: Raster, across: Span, down: Span, filter: int, premultiply: bool
) -> tuple[Raster, Span, Span]:
    """Return the picture at its final height, and the spans that are left to do."""
    width, height = across.cells, down.outputs
    shortened = scratch_like(source, (width, height))
    same_width = across._replace(origin=0.0, end=width, extent=width, outputs=width)
    _convolve.in_fixed_point(source, shortened, same_width, down, filter, premultiply=premultiply)
    return shortened, across.after_reducing(), Span(0, height, 1, 0.0, height, height, height)


def reduce(image: Image.Image, factor: Any, box: Any) -> Image.Image | None:
    factors = (factor, factor) if type(factor) is int else factor
    if not (
        image.mode in BYTE_MODES
        and image.mode not in ("1", "P")
        and _are_sides(factors)
        and 1 < factors[0] * factors[1] <= LARGEST_CELL
        and _are_sides(image.size)
        and (box is None or (_is_box(box, image.size) and all(type(side) is int for side in box)))
    ):
        return None
    left, top, right, bottom = box or (0, 0, *image.size)
    size = -((left - right) // factors[0]), -((top - bottom) // factors[1])
    if 0 in size or not _loads_unchanged(image):
        return None
    core, source, alpha = _blank(image, size), raster(image.im), image.mode in _PREMULTIPLIED
    region, threads = (left, top, right, bottom), threads_for_bytes(source.nbytes)
    kernels.reduce.run(source, fresh_raster(core), region, tuple(factors), alpha, alpha, threads)
    return image._new(core)


def multiply(a: Image.Image, b: Image.Image) -> Image.Image | None:
    a.load()
    b.load()
    if not (a.mode in BYTE_MODES and b.mode in BYTE_MODES and a.im.bands == b.im.bands):
        return None
    # The kernel reads only as much of each picture as the result covers.
    core = _blank(a, (min(a.width, b.width), min(a.height, b.height)))
    _multiply.run(raster(a.im), raster(b.im), fresh_raster(core), 1 / 255, "zero", False, False)
    return a._new(core)


def _are_sides(pair: Any) -> bool:
    return (
        type(pair) in (tuple, list)
        and len(pair) == 2
        and type(pair[0]) is type(pair[1]) is int
        and 0 < pair[0] <= LONGEST_SIDE
        and 0 < pair[1] <= LONGEST_SIDE
    )


def _is_box(box: Box, size: Size) -> bool:
    return (
        type(box) in (tuple, list)
        and len(box) == 4
        and all(type(side) in (int, float) for side in box)
        and _resize_geometry.is_inside(box, size)
    )


def _loads_unchanged(image: Image.Image) -> bool:
    """A few formats learn their true size or mode only as they load."""
    mode, size = image.mode, image.size
    image.load()
    return (image.im.mode, image.im.size) == (mode, size)


def _blank(image: Image.Image, size: Size, keep_palette: bool = False) -> Core:
    ensure_room(image.mode, size)
    if keep_palette and image.mode in ("P", "PA"):
        return image.im.crop((-size[0], -size[1], 0, 0))  # wholly outside, so only the palette
    return imaging.new(image.mode, size)
