from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Normalize(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        scale: float,
        means: list[float],
        stds: list[float],
        work_bytes: int,
    ) -> None: ...
