"""Frames that are made when they are asked for, so that a stack need not fit in memory."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar, overload

Item = TypeVar("Item")


class Lazy(Sequence[Item], Generic[Item]):
    """It keeps only the last item that it made."""

    def __init__(self, count: int, make: Callable[[int], Item]) -> None:
        self._indices, self._make = range(count), make
        self._last: dict[int, Item] = {}

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...

    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        if isinstance(index, slice):
            chosen = self._indices[index]
            return Lazy(len(chosen), lambda place: self[chosen[place]])
        if (index := self._indices[index]) not in self._last:
            self._last = {index: self._make(index)}
        return self._last[index]


def remade(items: Sequence[Item], make: Callable[[int], Item]) -> Sequence[Item]:
    """A new item for each index: later if they are lazy, and otherwise now."""
    return Lazy(len(items), make) if isinstance(items, Lazy) else [*map(make, range(len(items)))]
