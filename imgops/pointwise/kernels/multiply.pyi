from .raster import Raster

def run(
    a: Raster,
    b: Raster,
    out: Raster,
    scale: float,
    exact_scale: tuple[int, int],
    rounding: int,
    wrap: bool,
    keep_alpha: bool,
    threads: int,
) -> None: ...
