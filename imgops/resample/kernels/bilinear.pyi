from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

from .weights import WeightTable

@final
class Bilinear(Kernel):
    def __init__(
        self, source: Raster, target: WritableRaster, across: WeightTable, down: WeightTable
    ) -> None: ...
