from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Bins(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        across: int,
        down: int,
        averages: bool,
        has_alpha: bool,
        omits_nan: bool,
    ) -> None: ...
