"""What a benchmark case is.

A library is imported only inside the function that prepares its trial, since each runs in a
process of its own and Pillow-SIMD's has no other library.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Trial(NamedTuple):
    call: Callable[[], Any]
    is_right: Callable[[Any], object] | None = None  # None for a yardstick that does another job


Prepare = Callable[[], Trial]


@dataclass(frozen=True)
class Case:
    name: str
    ours: Prepare
    peers: dict[str, Prepare]
    target: float | None = None  # for the fastest peer's time over ours
    variants: bool = True  # whether to time AVX2 and two threads as well


class Section(NamedTuple):
    title: str
    method: str
    cases: list[Case]
