from typing import final

from imgops._core.kernels.tiles import Kernel
from imgops._core.sample_types import Array

from .job import RankJob

@final
class Extrema(Kernel):
    def __init__(self, job: RankJob, shapes: Array, terms: Array, pitch: int) -> None: ...
