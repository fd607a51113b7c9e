"""Pillow's rank filters on our kernels."""

import numpy as np
from PIL import Image, ImageFilter

from . import _footprints, _rank_plan
from ._images import ImageSource
from ._kernels.window import RankJob
from ._pillow_memory import STORED_TYPES, Core, imaging

_stock_filter_band = ImageFilter.RankFilter.filter


def filter_core(
    filter: ImageFilter.RankFilter, core: Core, matches_pillow: bool, *, takes_16_bits: bool
) -> Core:
    """Filter all the bands of an ImagingCore."""
    size, rank, mode = filter.size, filter.rank, core.mode
    is_ordinary = (
        isinstance(size, (int, np.integer))
        and isinstance(rank, (int, np.integer))
        and 0 < size <= _footprints.LONGEST_SIDE
        and size % 2 == 1
        and 0 <= rank < int(size) ** 2
        and mode in STORED_TYPES
        and mode != "P"
        and (takes_16_bits or not mode.startswith("I;16"))
    )
    if is_ordinary and (size == 1 or 0 in core.size):
        return imaging.new(mode, core.size) if 0 in core.size else core.copy()
    image = Image.Image()._new(core)
    if not is_ordinary or not (matches_pillow or mode.startswith("I;16")) or _has_ties(image):
        bands = [_stock_filter_band(filter, band) for band in _bands(core)]
        return bands[0] if len(bands) == 1 else imaging.merge(mode, *bands)

    window = _footprints.named("box", int(size), int(size))
    source = ImageSource(image, None)
    image.palette = None
    target = source.target(None, None)
    job = RankJob(source.raster, target.raster, window.mask, window.cells, rank, 0, 0, False)
    _rank_plan.run(job, source.raster, target.raster, window, int(rank))
    return target.finish().im


def _bands(core: Core) -> list[Core]:
    return [core] if core.bands == 1 else [core.getband(band) for band in range(core.bands)]


def _has_ties(image: Image.Image) -> bool:
    """Where NaN and -0.0 rank in Pillow depends on their place in the window."""
    if image.mode != "F":
        return False
    samples = np.asarray(image)
    return bool(np.isnan(samples).any() or (samples.view(np.int32) == -(2**31)).any())
