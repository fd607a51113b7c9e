from typing import final

from imgops._core.kernels.tiles import Kernel

from .._plan import ConvolveJob

@final
class RealMean(Kernel):
    def __init__(self, job: ConvolveJob, width: int, height: int, cells: int) -> None: ...
