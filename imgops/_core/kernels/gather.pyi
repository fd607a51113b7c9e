from typing import final

from imgops._core.sample_types import Array

from .raster import WritableRaster
from .tiles import Kernel

@final
class Gather(Kernel):
    def __init__(self, source: Array, target: WritableRaster) -> None: ...
