from typing import final

import numpy as np
from numpy.typing import NDArray

from .raster import Raster

@final
class RankJob:
    def __init__(
        self,
        source: Raster,
        target: Raster,
        mask: NDArray[np.uint8],
        cells: int,
        rank: int,
        border: int,
        fill: int,
        omit_nan: bool,
    ) -> None: ...
