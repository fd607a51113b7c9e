from enum import IntEnum
from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

class Rounding(IntEnum):
    NEAREST = 0
    HALF_UP = 1
    ZERO = 2

@final
class Multiply(Kernel):
    def __init__(
        self,
        a: Raster,
        b: Raster,
        target: WritableRaster,
        scale: float,
        rounding: Rounding,
        wrap: bool,
        keep_alpha: bool,
    ) -> None: ...
