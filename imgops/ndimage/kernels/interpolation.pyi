from typing import Any, final

from imgops._core.kernels.raster import Raster
from imgops._core.kernels.tiles import Kernel

@final
class ZoomShift(Kernel):
    def __init__(
        self, job: Any, zooms: list[float] | None, shifts: list[float] | None, grid_mode: bool
    ) -> None: ...

@final
class Transform(Kernel):
    def __init__(
        self,
        job: Any,
        coordinates: Raster | None,
        matrix: list[list[float]] | None,
        adds_offset_first: bool,
    ) -> None: ...
