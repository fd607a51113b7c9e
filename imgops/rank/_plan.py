"""Choose the algorithm for a rank filter, and the size of its tiles."""

import math

from imgops._core.kernels import tiles
from imgops._core.kernels.identity import Identity
from imgops._core.threads import threads_for

from . import kernels
from ._footprints import Footprint
from .kernels.job import RankJob

# The crossovers, measured on photographs with AVX-512, AVX2 and the baseline. Selection takes about
# 0.01 ns for each byte of each cell in each pass. The others take a nearly fixed time for a sample,
# and are the faster beyond this many such steps.
MOST_SELECTION_STEPS = {
    "network": 0,
    "extrema": 0,
    "histogram": 650,
    "threshold_decomposition": 1400,
    "bitset": 2000,
    "pivot": 2800,
}
WIDEST_64_BIT_NETWORK = 9  # a network's time doubles with the sample's width, unlike bitset's
MOST_SET_BYTES = 32 << 20  # of a bitset tile; only windows of several hundred reach it
MOST_DECOMPOSITION_ROWS = 1200  # a tile then still fits the second-level cache


def capable(window: Footprint, rank: int, sample_bytes: int) -> list[str]:
    """The algorithms that can do this filter at all: the fastest first, but for selection."""
    shape, cells = window.shape, window.cells
    is_square = window.width == window.height
    able = {
        "network": is_square and (shape, window.width, rank) in kernels.network.NETWORKS,
        "extrema": shape == "box" and rank in (0, cells - 1),
        "histogram": shape in ("box", "cross") and sample_bytes == 1 and cells < 65536,
        "threshold_decomposition": sample_bytes == 1,
        "bitset": shape in ("box", "cross"),
        "pivot": True,
        "selection": cells < 256**sample_bytes,
    }
    return [name for name, can in able.items() if can]


def choose(window: Footprint, rank: int, sample_bytes: int) -> str:
    names = capable(window, rank, sample_bytes)
    if names[0] == "network" and sample_bytes == 8 and window.width > WIDEST_64_BIT_NETWORK:
        names.remove("network")
    limit: float = MOST_SELECTION_STEPS[names[0]]
    if not limit or "selection" not in names:
        return names[0]
    if window.shape == "custom":  # the others also pay for each gap in a mask
        limit *= 2 * window.mask.size / window.cells
    passes = 1 + min(rank + 1, window.cells - rank, 8 * sample_bytes)
    return "selection" if passes * window.cells * sample_bytes <= limit else names[0]


def run(job: RankJob, window: Footprint) -> None:
    source = job.source
    threads = threads_for(source.nbytes * min(window.cells, 700) / 100)
    if window.width == window.height == 1:
        tiles.run(threads, Identity, source, job.target)
        return
    match choose(window, job.rank, source.sample_bytes):
        case "network" if kernels.network_3x3.accepts(job):
            tiles.run(threads, kernels.network_3x3.Network3x3, job)
        case "network":
            tiles.run(threads, kernels.network.Network, job, window.shape)
        case "extrema":
            tiles.run(threads, kernels.extrema.Extrema, job)
        case "selection":
            tiles.run(threads, kernels.selection.Selection, job)
        case "histogram":
            tiles.run(threads, kernels.histogram.Histogram, job, window.shape == "cross")
        case "bitset":
            tile = _bitset_tile(window, *source.size)
            tiles.run(threads, kernels.bitset.Bitset, job, window.shape == "cross", *tile)
        case "threshold_decomposition":
            height = _even_part(source.height, MOST_DECOMPOSITION_ROWS)
            tiles.run(threads, kernels.threshold_decomposition.ThresholdDecomposition, job, height)
        case "pivot":
            size = _pivot_tile(window, *source.size)
            tiles.run(threads, kernels.pivot.Pivot, job, window.shape == "disk", *size)


def _bitset_tile(window: Footprint, width: int, height: int) -> tuple[int, int, int]:
    """Its width, its height and the bits of a bucket.

    Larger tiles sort fewer samples twice, but search longer sets.
    """
    height = _even_part(height, _bitset_side(window.height))
    rows = height + window.height - 1
    widest = _bitset_side(window.width)
    width = _even_part(width, min(widest, 8 * MOST_SET_BYTES // (rows * (widest + window.width))))
    ordinals = rows * (width + window.width - 1)
    buckets = 64 if ordinals <= 1 << 18 else 256
    return width, height, max(((ordinals - 1) // buckets).bit_length(), 9)


def _bitset_side(side: int) -> int:
    """A square tile's samples then just fit a power of two, and so fill its buckets."""
    return int(2 ** (max(math.ceil(2 * math.log2(2.4 * side)), 14) / 2)) - side + 1


def _pivot_tile(window: Footprint, width: int, height: int) -> tuple[int, int]:
    """Tall, because a pivot has to be found afresh at the top of each column."""
    widest = min(max(window.width // 16 * 16 + 16, 48), 512)
    tallest = min(max(2 * window.height, 48), 1024)
    return min(width, widest), _even_part(height, tallest)


def _even_part(total: int, limit: int) -> int:
    return math.ceil(total / math.ceil(total / limit))
