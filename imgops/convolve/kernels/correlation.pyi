from typing import final

from imgops._core.kernels.tiles import Kernel

from .._plan import Arithmetic, Job, Sharpening
from .taps import Manner, Taps

@final
class Correlation(Kernel):
    def __init__(
        self,
        job: Job,
        across: Taps | None,
        window: Taps,
        arithmetic: Arithmetic,
        sharpening: Sharpening | None,
        manner: Manner,
    ) -> None: ...
