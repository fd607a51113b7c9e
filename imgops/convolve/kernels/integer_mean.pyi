from typing import final

from imgops._core.kernels.tiles import Kernel

from .._plan import ConvolveJob

@final
class IntegerMean(Kernel):
    def __init__(self, job: ConvolveJob, width: int, height: int) -> None: ...
