from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Blend(Kernel):
    def __init__(
        self, below: Raster, above: Raster, target: WritableRaster, share: float | None
    ) -> None: ...

@final
class Paste(Kernel):
    def __init__(
        self,
        source: Raster,
        mask: Raster,
        target: WritableRaster,
        left: int,
        top: int,
        is_binary: bool,
    ) -> None: ...
