from typing import final

from imgops._core.kernels.borders import BorderMode
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

from .inverse import Inverse

@final
class NearestWarp(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        inverse: Inverse,
        border: BorderMode,
        fill: bytes,
    ) -> None: ...

@final
class Warp(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        inverse: Inverse,
        border: BorderMode,
        fill: bytes,
        side: int,
        work_bytes: int,
        has_alpha: bool,
    ) -> None: ...
