from typing import final

from imgops._core.kernels.tiles import Kernel

from .._plan import Job

@final
class RealMean(Kernel):
    def __init__(self, job: Job, width: int, height: int, cells: int) -> None: ...
