from typing import final

from .raster import Raster
from .tiles import Kernel

@final
class NanSearch(Kernel):
    def __init__(self, source: Raster, findings: list[bytearray]) -> None: ...
