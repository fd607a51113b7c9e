from collections.abc import Callable
from typing import ParamSpec

from typing_extensions import disjoint_base

_Arguments = ParamSpec("_Arguments")

HAS_OPENMP: bool

@disjoint_base
class Scratch: ...

@disjoint_base
class Kernel(Scratch): ...

def is_crowded() -> bool: ...
def run(
    threads: int,
    make_kernel: Callable[_Arguments, Kernel],
    /,
    *arguments: _Arguments.args,
    **keywords: _Arguments.kwargs,
) -> None: ...
def end_helpers() -> None: ...
