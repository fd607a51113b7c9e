from .raster import Raster

def run(
    source: Raster,
    target: Raster,
    box: tuple[int, int, int, int],
    factors: tuple[int, int],
    premultiply: bool,
    unpremultiply: bool,
    threads: int,
) -> None: ...
