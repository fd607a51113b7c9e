from typing import final

from imgops._core.kernels.tiles import Kernel

from .job import RankJob

@final
class Histogram(Kernel):
    def __init__(self, job: RankJob, cross: bool) -> None: ...
