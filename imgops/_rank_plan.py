"""Choose the algorithm for a rank filter, and the size of its tiles."""

from ._dispatch import kernels
from ._footprints import Footprint
from ._kernels.raster import Raster
from ._kernels.window import RankJob
from ._threads import threads_for

BORDERS = ("replicate", "reflect", "mirror", "wrap", "constant")  # as in window.pxd
NETWORKS = {  # as in codegen/networks.py
    (shape, side, rank): f"{shape}{side}_rank{rank}"
    for shape, side, ranks in [
        ("box", 3, (0, 4, 8)),
        ("box", 5, (0, 12, 24)),
        ("box", 7, (24,)),
        ("box", 9, (40,)),
        ("box", 11, (60,)),
        ("cross", 3, (2,)),
        ("cross", 5, (4,)),
        ("disk", 5, (10,)),
    ]
    for rank in ranks
}


def capable(window: Footprint, rank: int, sample_bytes: int) -> list[str]:
    """The algorithms that can do this filter at all."""
    box, cells = window.shape == "box", window.cells
    able = {
        "network": window.width == window.height and (window.shape, window.width, rank) in NETWORKS,
        "extrema": box and rank in (0, cells - 1),
        "selection": cells < 256**sample_bytes,
        "histogram": (box or window.shape == "cross") and sample_bytes == 1 and cells < 65536,
        "bitset": box or window.shape == "cross",
        "pivot": True,
    }
    return [name for name, can in able.items() if can]


def choose(window: Footprint, rank: int, sample_bytes: int) -> str:
    names = capable(window, rank, sample_bytes)
    if "selection" in names and window.cells > 50:
        names.remove("selection")
    return names[0]


def run(job: RankJob, source: Raster, target: Raster, window: Footprint, rank: int) -> None:
    threads = threads_for(source.nbytes * min(window.cells, 100) / 100)
    if window.mask.size == 1:
        kernels.upsample.run(source, target, threads)
        return
    algorithm = choose(window, rank, source.sample_bytes)
    if algorithm == "network":
        kernels.network.run(job, NETWORKS[window.shape, window.width, rank], threads)
    elif algorithm == "histogram":
        kernels.histogram.run(job, window.shape == "cross", threads)
    elif algorithm in ("bitset", "pivot"):
        w = min(max(64, window.width), source.size[0])
        h = min(max(64, window.height), source.size[1])
        if algorithm == "pivot":
            kernels.pivot.run(job, window.shape == "disk", w, h, threads)
        else:
            n = (w + window.width - 1) * (h + window.height - 1)
            kernels.bitset.run(
                job, window.shape == "cross", w, h, max(9, (n // 32).bit_length()), threads
            )
    else:
        getattr(kernels, algorithm).run(job, threads)
