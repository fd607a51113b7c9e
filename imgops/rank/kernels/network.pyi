from typing import final

from imgops._core.kernels.tiles import Kernel

from .job import RankJob

NETWORKS: dict[tuple[str, int, int], tuple[int, int]]

@final
class Network(Kernel):
    def __init__(self, job: RankJob, shape: str) -> None: ...
