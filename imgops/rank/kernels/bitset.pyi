from typing import final

from imgops._core.kernels.tiles import Kernel

from .job import RankJob

@final
class Bitset(Kernel):
    def __init__(
        self, job: RankJob, cross: bool, width: int, height: int, bucket_bits: int
    ) -> None: ...
