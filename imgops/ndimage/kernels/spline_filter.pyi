from typing import final

from imgops._core.kernels.borders import BorderMode
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class SplineFilter(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        is_vertical: bool,
        border: BorderMode,
        sums_apart: bool,
    ) -> None: ...
