from enum import IntEnum
from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

class Conversion(IntEnum):
    TO_GREY = 0
    FROM_GREY = 1
    TO_HSV = 2
    FROM_HSV = 3
    PREMULTIPLY = 4
    UNPREMULTIPLY = 5

@final
class Convert(Kernel):
    def __init__(self, source: Raster, target: WritableRaster, conversion: Conversion) -> None: ...
