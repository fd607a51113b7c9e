from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray
from typing_extensions import disjoint_base

from .raster import Raster, WritableRaster

@disjoint_base
class ArrayInput:
    raster: Raster
    arrange: Callable[[NDArray[Any]], NDArray[Any]] | None
    def attach(self, array: NDArray[Any]) -> None: ...
    def detach(self) -> None: ...

@disjoint_base
class ArrayOutput:
    raster: WritableRaster
    allocate: Callable[[], NDArray[Any]]
    arrange: Callable[[NDArray[Any]], NDArray[Any]] | None
    always_stages: bool
    may_replace: Raster | None
    def attach(self, out: NDArray[Any] | None, sources: tuple[Any, ...]) -> None: ...
    def finish(self) -> NDArray[Any]: ...
    def detach(self) -> None: ...
