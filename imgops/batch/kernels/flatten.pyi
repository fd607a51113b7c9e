from collections.abc import Sequence
from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Flatten(Kernel):
    def __init__(
        self, source: Raster, target: WritableRaster, paper: Sequence[int], shows_paper: bytearray
    ) -> None: ...
