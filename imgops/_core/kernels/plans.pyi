from collections.abc import Callable
from typing import Any, TypeVar, final

_Picture = TypeVar("_Picture")

def keep_at_most(count: int) -> int: ...
def forget() -> None: ...

@final
class Plan:
    def __init__(
        self,
        work: Callable[[], object],
        result: Any,
        *sources: Any,
        has_large_tables: bool = False,
        accepts: Callable[[Any], object] | None = None,
    ) -> None: ...
    def __call__(self, picture: _Picture, /, *others: object, out: object = None) -> _Picture: ...

@final
class Planner:
    def __init__(
        self,
        names: tuple[str, ...],
        take: Callable[[str, Any], tuple[object, object]],
        adapt: Callable[[Any, tuple[str, ...], tuple[Any, ...]], object],
        make_plan: Callable[..., Plan | None],
    ) -> None: ...
    def __call__(self, picture: _Picture, /, *others: object) -> _Picture: ...
    def if_repeated(self, picture: _Picture, /, *others: object) -> _Picture | None: ...
