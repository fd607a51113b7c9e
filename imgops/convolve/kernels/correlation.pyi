from typing import final

from imgops._core.kernels.tiles import Kernel

from .._plan import Job, Sharpening
from .taps import Taps

@final
class Correlation(Kernel):
    def __init__(
        self,
        job: Job,
        across: Taps | None,
        window: Taps,
        work_bytes: int,
        scale: float,
        gain: float,
        sharpening: Sharpening | None,
        as_pillow: bool,
    ) -> None: ...
