from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Mirror(Kernel):
    def __init__(self, source: Raster, target: WritableRaster, flips: bool) -> None: ...

@final
class Turn(Kernel):
    def __init__(
        self, source: Raster, target: WritableRaster, mirrors: bool, flips: bool
    ) -> None: ...
