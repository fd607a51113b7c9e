from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Reduce(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        box: tuple[int, int, int, int],
        factors: tuple[int, int],
        premultiply: bool,
        unpremultiply: bool,
    ) -> None: ...
