import numpy as np
from numpy.typing import NDArray

from .raster import Raster

def run(
    source: Raster, target: Raster, columns: NDArray[np.intp], rows: NDArray[np.intp], threads: int
) -> None: ...
