from collections.abc import Callable
from typing import Never, TypeVarTuple, final

from .tiles import Kernel

_Arguments = TypeVarTuple("_Arguments")

@final
class KernelCall:
    def __init__(
        self,
        nanoseconds: float,
        kernel_class: Callable[[*_Arguments], Kernel],
        /,
        *arguments: *_Arguments,
    ) -> None: ...
    def __call__(self, /, *args: Never, **kwargs: Never) -> None: ...
