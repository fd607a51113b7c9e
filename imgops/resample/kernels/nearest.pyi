from typing import final

import numpy as np
from numpy.typing import NDArray

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

def fill_indices(indices: NDArray[np.int64], start: float, length: float, floors: bool) -> None: ...

@final
class Nearest(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        columns: NDArray[np.int64],
        rows: NDArray[np.int64],
    ) -> None: ...
