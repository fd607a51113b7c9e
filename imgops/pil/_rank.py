"""Pillow's rank and mode filters on our kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from imgops._core import borders
from imgops._core.kernels import tiles
from imgops._core.kernels.plans import Plan
from imgops._core.pillow_memory import STORED_TYPES, Core, can_access, fresh_raster, imaging, raster
from imgops._core.replacements import NOT_OURS, hand_back
from imgops._core.threads import threads_for
from imgops.rank import _footprints, _plan, rank_filter

from . import kernels
from ._cores import CoreResult, CoreSource, blank_like, is_small, planner


def filter_core(
    filter: ImageFilter.RankFilter, image: Core, takes_16_bits: bool = False
) -> Core | None:
    """Filter all the bands of an ImagingCore."""
    size, rank, mode = filter.size, filter.rank, image.mode
    if not (
        isinstance(size, (int, np.integer))
        and isinstance(rank, (int, np.integer))
        and 0 < size <= borders.LONGEST_WINDOW
        and size % 2 == 1
        and 0 <= rank < int(size) ** 2
        and mode in STORED_TYPES
        and mode != "P"
        and (takes_16_bits or not mode.startswith("I;16"))
    ):
        return None
    if size == 1 or 0 in image.size:
        return imaging.new(mode, image.size) if 0 in image.size else image.copy()
    if mode == "F" and _holds_nan_or_negative_zero(image):
        hand_back("it holds NaN or -0.0, whose rank in Pillow depends on their place")
        return None

    if can_access(mode):
        return _rank(image, None, int(size), int(rank))
    picture = Image.Image()._new(image)  # 16 bits, and by way of a copy
    return rank_filter(picture, int(size), int(rank)).im


@planner
def _rank(image: Core, out: None, size: int, rank: int) -> Plan:
    source, result = CoreSource(image), CoreResult(image.mode, image.size)
    window = _footprints.named("box", size, size)
    ranking = _plan.ranking(source.raster, result.raster, window, rank, borders.REPLICATE)
    return Plan(ranking, result, source, has_large_tables=size**2 > _footprints.MOST_KEPT_CELLS)


def filter_all_bands(
    our_method: Callable[..., Core], image: Image.Image, filter: Any
) -> Image.Image | None:
    """Image.filter would split the bands for a rank filter, and merging costs more than ranking."""
    if getattr(type(filter), "filter", None) is not our_method or callable(filter):
        hand_back(NOT_OURS)
        return None
    image.load()
    # Pillow loses a PA image's palette in the merge.
    core = None if image.mode == "PA" else filter_core(filter, image.im)
    return None if core is None else image._new(core)


def mode_filter(filter: ImageFilter.ModeFilter, band: Core) -> Core | None:
    size, (width, height) = filter.size, band.size
    if not (band.mode in ("1", "L", "P") and type(size) is int and 1 < size < 2**31):
        return None
    reach = min(size // 2, max(width, height))
    if is_small(band, "mode filter") or reach > borders.LONGEST_WINDOW // 2:
        return None
    core = blank_like(band, band.size, keep_palette=True)
    source, target = raster(band), fresh_raster(core)
    tiles.run(threads_for(8 * source.nbytes), kernels.mode.Mode, source, target, reach)
    return core


def _holds_nan_or_negative_zero(image: Core) -> bool:
    """Where these rank in Pillow depends on their place in the window."""
    samples = np.asarray(Image.Image()._new(image))
    return bool(np.isnan(samples).any() or (samples.view(np.int32) == -(2**31)).any())
