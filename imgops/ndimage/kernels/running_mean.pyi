from typing import final

from imgops._core.kernels.tiles import Kernel
from imgops.convolve._plan import ConvolveJob

@final
class RunningMean(Kernel):
    def __init__(self, job: ConvolveJob, size: int, before: int, is_vertical: bool) -> None: ...
