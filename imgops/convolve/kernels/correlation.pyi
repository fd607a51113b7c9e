from typing import final

from imgops._core.kernels.tiles import Kernel

from .._plan import Arithmetic, ConvolveJob, Sharpening
from .taps import StoreMode, Taps

@final
class Correlation(Kernel):
    def __init__(
        self,
        job: ConvolveJob,
        across: Taps | None,
        window: Taps,
        arithmetic: Arithmetic,
        sharpening: Sharpening | None,
        store_mode: StoreMode,
    ) -> None: ...
