from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Mode(Kernel):
    def __init__(self, source: Raster, target: WritableRaster, reach: int) -> None: ...
