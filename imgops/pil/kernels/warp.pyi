from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class SteppedWarp(Kernel):
    def __init__(self, source: Raster, target: WritableRaster, matrix: list[int]) -> None: ...

@final
class Warp(Kernel):
    def __init__(
        self, source: Raster, target: WritableRaster, matrix: list[float], side: int
    ) -> None: ...
