from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

from .weights import WeightFormat, WeightTable

ACROSS_FORMAT: WeightFormat

@final
class Separable(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        across: WeightTable,
        down: WeightTable,
        vertical_first: bool,
        linear: bool,
        premultiply: bool,
        unpremultiply: bool,
        as_pillow: tuple[bool, bytearray] | None = None,
        omits_nan: bool = False,
    ) -> None: ...
