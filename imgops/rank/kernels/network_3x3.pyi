from typing import final

from imgops._core.kernels.tiles import Kernel

from .job import RankJob

def accepts(job: RankJob) -> bool: ...

@final
class Network3x3(Kernel):
    def __init__(self, job: RankJob) -> None: ...
