from collections.abc import Callable
from typing import TypeVarTuple

from typing_extensions import disjoint_base

_Arguments = TypeVarTuple("_Arguments")

HAS_OPENMP: bool
__pyx_capi__: dict[str, object]

@disjoint_base
class Scratch: ...

@disjoint_base
class Kernel(Scratch): ...

def is_crowded() -> bool: ...
def run(
    threads: int, make_kernel: Callable[[*_Arguments], Kernel], /, *arguments: *_Arguments
) -> None: ...
def end_helpers() -> None: ...
