from typing import final

from .raster import Raster, WritableRaster
from .tiles import Kernel

@final
class AlphaCopy(Kernel):
    def __init__(self, source: Raster, target: WritableRaster) -> None: ...
