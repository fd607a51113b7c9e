from collections.abc import Sequence
from typing import Any, final

from numpy.typing import NDArray

from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.kernels.tiles import Kernel

def fill_cube(cube: NDArray[Any], values: list[Any] | NDArray[Any], channels: int) -> bool: ...

@final
class ColourCube(Kernel):
    def __init__(
        self,
        source: Raster,
        target: WritableRaster,
        cube: NDArray[Any],
        sides: Sequence[int],
        channels: int,
    ) -> None: ...
