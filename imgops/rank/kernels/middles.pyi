from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Middles(Kernel):
    def __init__(self, source: Raster, target: WritableRaster, omit_nan: bool) -> None: ...
