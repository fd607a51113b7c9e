from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Residue(Kernel):
    def __init__(
        self, source: Raster, smoothed: WritableRaster, closes: bool, subtracts: bool
    ) -> None: ...
