"""Choose the algorithm for a rank filter, and the size of its tiles."""

import math
from functools import lru_cache, partial
from typing import Any

import numpy as np

from imgops._core import volumes, work
from imgops._core.borders import Border
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.work import Work

from . import _footprints, kernels
from ._blocks import blocks
from ._chords import stages
from ._footprints import Footprint
from .kernels.job import RankJob

# The crossovers, measured on photographs with AVX2. Selection takes about 8 ps for each unit of its
# plan's cost and each byte of a sample. The others take a nearly fixed time, and are the faster
# beyond this many such steps.
MOST_SELECTION_STEPS = {
    "network": 0,
    "extrema": 0,
    "histogram": 1000,
    "threshold_decomposition": 2000,
    "bitset": 4000,
    "pivot": 5600,
}
MOST_SELECTION_CELLS = 2500  # more would take long even to plan
WIDEST_64_BIT_NETWORK = 9  # a network's time doubles with the sample's width, unlike bitset's
MOST_CHORD_BYTES = 256 << 20  # of the rows that extrema keeps; only huge masks reach it
MOST_BITSET_CELLS = 10**6  # its tiles are then too narrow
MOST_SET_BYTES = 32 << 20  # of a bitset tile; only windows of several hundred reach it
FEWEST_ORDINALS = 1900  # of a bitset tile; a sort of fewer is mostly overhead
VOLUME_STRIP_BYTES = 512  # of extrema, for each plane of the window
MOST_DECOMPOSITION_ROWS = 1200  # a tile then still fits the second-level cache


def capable(window: Footprint, rank: int, sample_bytes: int) -> list[str]:
    """The algorithms that can do this filter at all: the fastest first, but for selection."""
    shape, cells = window.shape, window.cells
    is_flat = window.depth == 1
    is_regular = window.width == window.height and window.depth in (1, window.width)
    able = {
        "network": is_regular
        and (_network_shape(window), window.width, rank) in kernels.network.NETWORKS,
        "extrema": rank in (0, cells - 1),
        "histogram": is_flat and shape in ("box", "cross") and sample_bytes == 1,
        "threshold_decomposition": is_flat and sample_bytes == 1,
        "bitset": shape == "box" or (is_flat and shape == "cross"),
        "pivot": True,
        "selection": cells <= MOST_SELECTION_CELLS,
    }
    return [name for name, can in able.items() if can]


def _network_shape(window: Footprint) -> str:
    return window.shape if window.depth == 1 else "cube" if window.shape == "box" else ""


@lru_cache(maxsize=16)
def choose(window: Footprint, rank: int, sample_bytes: int, channels: int, pairs_rows: bool) -> str:
    names = capable(window, rank, sample_bytes)
    if names[0] == "network" and sample_bytes == 8 and window.width > WIDEST_64_BIT_NETWORK:
        names.remove("network")
    if (
        names[0] == "extrema"
        and _chord_samples(window) * channels * sample_bytes > MOST_CHORD_BYTES
    ):
        names.remove("extrema")
    if names[0] == "bitset" and window.shape == "box" and window.cells > MOST_BITSET_CELLS:
        names.remove("bitset")
    weight = 14 if sample_bytes == 8 else sample_bytes  # few CPUs have a 64-bit minimum
    limit = MOST_SELECTION_STEPS[names[0]] / weight
    limit *= window.depth**0.8  # the others sort each plane for every window that it is in
    if window.shape == "custom":  # the others also pay for each gap in a mask
        limit *= 1.2 * window.mask.size / window.cells
    elif window.shape == "cross":
        limit *= 1.4
    if "selection" not in names or window.cells > limit:
        return names[0]
    return "selection" if blocks(window, rank, pairs_rows).cost <= limit else names[0]


def _chord_samples(window: Footprint) -> int:
    """What extrema keeps of a channel in its narrowest strip, if that is more than for a box."""
    if window.depth > 1:
        pitch = _pitch(window, 1)
        return stages(_spread(window, pitch)).rows() * window.depth * pitch
    rows = stages(window).rows()
    return rows * 2 * window.width if rows > 2 * window.height else 0


def _pitch(window: Footprint, pixel_bytes: int) -> int:
    """The padded width of a strip of a volume, for extrema."""
    return window.width - 1 + max(VOLUME_STRIP_BYTES // max(pixel_bytes, 2), window.width)


@lru_cache(maxsize=8)
def _spread(window: Footprint, pitch: int) -> Footprint:
    """The flat footprint that has a deep one's planes so many pixels apart."""
    mask = np.pad(window.mask_3d(), [(0, 0), (0, 0), (0, pitch - window.width)]).swapaxes(0, 1)
    width = (window.depth - 1) * pitch + window.width
    flat = mask.reshape(window.height, -1)[:, :width]
    return Footprint("custom", flat, window.cells, width, window.height)


@lru_cache(maxsize=8)
def _as_prism(window: Footprint) -> tuple[Footprint, Footprint] | None:
    """Its cross-section and, as a column, the planes that have one; if those are all the same."""
    solid = window.mask_3d()
    section, column = solid.max(0), solid.max((1, 2))[:, None]
    if section.sum() * column.sum() != window.cells:
        return None
    return _footprints.of_mask(section), _footprints.of_mask(column)


def ranking(
    source: Raster,
    target: WritableRaster,
    window: Footprint,
    rank: int,
    border: Border,
    omit_nan: bool = False,
    volume_planes: int = 1,
) -> Work:
    if window.mask.size == 1:
        return work.copy(source, target)
    is_separable = window.width == window.height == 1 or rank in (0, window.cells - 1)
    if not (window.depth > 1 and is_separable and (prism := _as_prism(window))):
        cells, depth = window.cells, window.depth
        job = RankJob(
            source, target, window.mask, cells, rank, border, omit_nan, depth, volume_planes
        )
        return KernelCall(source.nbytes * min(cells, 700) / 100, *_kernel_for(job, window))

    # A line along the depth is a flat window too, and the extremes of a prism are separable.
    section, column = prism
    flat = partial(ranking, border=border, omit_nan=omit_nan)
    if section.mask.size == 1:
        return volumes.along_depth(
            volume_planes, partial(flat, window=column, rank=rank), source, target
        )
    between, deep = (
        work.scratch_like(source),
        partial(flat, window=column, rank=rank and column.cells - 1),
    )
    return work.in_turn(
        flat(source, between, section, rank and section.cells - 1),
        volumes.along_depth(volume_planes, deep, between, target),
        scratch=between,
    )


def _kernel_for(job: RankJob, window: Footprint) -> tuple[Any, ...]:
    """Its class, and its arguments."""
    source = job.source
    match choose(window, job.rank, source.sample_bytes, source.channels, source.height > 1):
        case "network" if window.depth == 1 and kernels.network_3x3.accepts(job):
            return kernels.network_3x3.Network3x3, job
        case "network":
            return kernels.network.Network, job, _network_shape(window)
        case "extrema":
            pitch = _pitch(window, source.pixel_bytes)
            flat = _spread(window, pitch) if window.depth > 1 else window
            return kernels.extrema.Extrema, job, *stages(flat), pitch
        case "selection":
            return (
                kernels.selection.Selection,
                job,
                *blocks(window, job.rank, source.height > 1)[:4],
            )
        case "histogram":
            return kernels.histogram.Histogram, job, window.shape == "cross"
        case "bitset":
            tile = _bitset_tile(window, *source.size)
            return kernels.bitset.Bitset, job, window.shape == "cross", *tile
        case "threshold_decomposition":
            height = _even_part(source.height, MOST_DECOMPOSITION_ROWS)
            return kernels.threshold_decomposition.ThresholdDecomposition, job, height
        case _:
            is_disk = window.shape == "disk" and window.depth == 1
            return kernels.pivot.Pivot, job, is_disk, *_pivot_tile(window, *source.size)


def _bitset_tile(window: Footprint, width: int, height: int) -> tuple[int, int, int]:
    """Its width, its height and the bits of a bucket.

    Larger tiles sort fewer samples twice, but search longer sets.
    """
    height = _even_part(height, _bitset_side(window.height, window.depth))
    rows = (height + window.height - 1) * window.depth
    widest = max(_bitset_side(window.width, window.depth), FEWEST_ORDINALS // rows)
    width = _even_part(
        width, max(min(widest, 8 * MOST_SET_BYTES // (rows * (widest + window.width))), 1)
    )
    ordinals = rows * (width + window.width - 1)
    buckets = 64 if ordinals <= 1 << 18 else 256
    return width, height, max(((ordinals - 1) // buckets).bit_length(), 9)


def _bitset_side(side: int, depth: int) -> int:
    """A square tile's samples then just fit a power of two, and so fill its buckets."""
    bits = max(math.ceil(math.log2(depth * (2.4 * side) ** 2)), 14 + (depth > 1))
    return int(math.sqrt(2**bits / depth)) - side + 1


def _pivot_tile(window: Footprint, width: int, height: int) -> tuple[int, int]:
    """Tall, because a pivot has to be found afresh at the top of each column."""
    if window.depth > 1:  # few of a wide tile's samples would lie in any one window
        return min(width, 16), _even_part(height, max(window.height, 16))
    widest = min(max(window.width // 16 * 16 + 16, 48), 512)
    tallest = min(max(2 * window.height, 48), 1024)
    return min(width, widest), _even_part(height, tallest)


def _even_part(total: int, limit: int) -> int:
    return math.ceil(total / math.ceil(total / limit))
