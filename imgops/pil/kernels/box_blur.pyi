from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

def radius_for_gaussian(sigma: float, fused: bool) -> float: ...

@final
class BoxBlur(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        radius: float,
        is_vertical: bool,
        is_gaussian: bool,
        sharpening: tuple[Raster, int, int] | None,
    ) -> None: ...
