from typing import final

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel
from imgops._core.sample_types import Array

@final
class DepthMove(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        channels: int,
        channels_first: bool,
        channel_major: bool,
        to_space: bool,
        streaming: bool,
        shuffles: tuple[int, Array, Array] | None,
    ) -> None: ...
