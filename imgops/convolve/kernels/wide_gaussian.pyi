from typing import final

from imgops._core.kernels.tiles import Kernel

from .._plan import ConvolveJob
from .taps import Taps

@final
class WideGaussian(Kernel):
    def __init__(self, job: ConvolveJob, across: Taps, down: Taps, step: int) -> None: ...
