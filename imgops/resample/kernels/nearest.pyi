from typing import final

import numpy as np
from numpy.typing import NDArray

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

@final
class Nearest(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        columns: NDArray[np.intp],
        rows: NDArray[np.intp],
    ) -> None: ...
