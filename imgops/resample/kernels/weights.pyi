from enum import IntEnum
from typing import final

from imgops._core.kernels.tiles import Scratch

class Filter(IntEnum):
    NEAREST_FLOOR = -1
    NEAREST = 0
    LANCZOS = 1
    BILINEAR = 2
    BICUBIC = 3
    BOX = 4
    HAMMING = 5
    MKS2013 = 6
    MKS2021 = 7

class WeightFormat(IntEnum):
    PAIRS = 0
    ALIGNED_PAIRS = 1
    SPLIT_QUADS = 2
    DIGIT_QUADS = 3
    WORDS = 4
    FLOAT32 = 5
    FLOAT64 = 6
    PILLOW_FLOAT64 = 7

def support(filter: int) -> float: ...
def has_negative_lobes(filter: int) -> bool: ...

@final
class WeightTable(Scratch):
    def __init__(
        self,
        region: tuple[int, int],
        factor: int,
        box_start: float,
        box_length: float,
        outputs: int,
        filter: int,
        antialias: bool,
        format: WeightFormat,
        fused: bool,
        packs: bool,
        is_short: bool = False,
    ) -> None: ...
    @property
    def longest(self) -> int: ...
