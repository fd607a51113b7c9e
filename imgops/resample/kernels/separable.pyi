from .raster import Raster
from .weights import Taps

SUMS_QUADS: bool

def run(
    source: Raster,
    target: Raster,
    across: Taps,
    down: Taps,
    work_bytes: int,
    vertical_first: bool,
    treatment: tuple[bool, bool, bool],
    threads: int,
) -> None: ...
