from typing import final

from imgops._core.kernels.tiles import Kernel

from .job import RankJob

@final
class Pivot(Kernel):
    def __init__(self, job: RankJob, disk: bool, width: int, height: int) -> None: ...
