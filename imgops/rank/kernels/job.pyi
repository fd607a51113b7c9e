from typing import final

import numpy as np
from numpy.typing import NDArray

from imgops._core.kernels.borders import BorderMode
from imgops._core.kernels.raster import Raster, WritableRaster

@final
class RankJob:
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        mask: NDArray[np.uint8],
        cells: int,
        rank: int,
        border: tuple[BorderMode, int],
        omit_nan: bool,
        window_depth: int = 1,
        volume_planes: int = 1,
    ) -> None: ...
    @property
    def source(self) -> Raster: ...
    @property
    def target(self) -> WritableRaster: ...
    @property
    def rank(self) -> int: ...
