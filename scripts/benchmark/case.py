"""What a benchmark case is.

A library is imported only inside the function that prepares its trial, since each runs in a
process of its own and Pillow-SIMD's has no other library.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

OURS = "imgops"


class Trial(NamedTuple):
    call: Callable[[], Any]
    is_right: Callable[[Any], object] | None = None  # None for a yardstick that does another job
    share: float = 1  # of the case's work that the call does


Prepare = Callable[[], Trial]


@dataclass(frozen=True)
class Case:
    name: str
    ours: Prepare
    peers: dict[str, Prepare]
    target: float | None = None  # for the fastest peer's time over ours
    variants: bool = True  # whether to time AVX2 and two threads as well
    neighbours: dict[str, Prepare] = field(default_factory=dict)  # ours, one step away


class Section(NamedTuple):
    title: str
    method: str
    cases: list[Case]
