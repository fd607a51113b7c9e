"""Plan the selection of any rank from any footprint, as sorts and merges of blocks of eight.

A window's cells are split into two runs, and each is sorted only as far as the rank needs. A merge
of two sorted blocks stands for a comparison in Batcher's merge exchange (Baudet and Stevenson,
1978; Knuth's Algorithm 5.2.2M). Two windows, one above the other, can share one of the runs.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from imgops._core.sample_types import Array

from ._footprints import Footprint

BLOCK = 8
FEW = 4  # the least or greatest so many of any number of cells are found in one pass

SORT, KEEP_LEAST, KEEP_GREATEST = range(3)
LOWER, UPPER = 1, 2  # the halves of a merge

# In comparisons, with their loads and stores.
_SORT_COSTS = (0, 5, 6, 8, 10, 14, 17, 21, 24)
_MERGE_COSTS = {LOWER: 20, UPPER: 20, LOWER | UPPER: 32}


class Blocks(NamedTuple):
    cells: Array  # (y, x), in the order in which the sorts take them
    sorts: Array  # one for each block: its kind, its cells, and how many of them are kept
    merges: Array  # two blocks, and the halves that are needed
    bounds: Array  # [window, i]: two places in the blocks. The answer is the least of their maxima.
    cost: float  # for a window


@lru_cache(maxsize=16)
def blocks(window: Footprint, rank: int, pairs_rows: bool = True) -> Blocks:
    cells = np.argwhere(window.mask)
    half = max(round(window.cells / (2 * BLOCK)), 1) * BLOCK
    splits = [(cells[:half], [cells[half:]])]
    upper, lower = (np.pad(window.mask, [(y, 1 - y), (0, 0)]) for y in range(2))
    if pairs_rows and (upper & lower).any():
        own = [np.argwhere(upper > lower), np.argwhere(lower > upper)]
        splits.append((np.argwhere(upper & lower), own))
    return min((_Builder().build(*split, rank) for split in splits), key=lambda plan: plan.cost)


class _Builder:
    def __init__(self) -> None:
        self.sorts: list[tuple[int, int, int]] = []
        self.merges: list[tuple[int, int, int]] = []

    def build(self, common: Array, own: list[Array], rank: int) -> Blocks:
        # Each way to take rank + 1 samples from the runs' starts bounds the answer from above.
        takes = range(max(rank + 1 - len(common), 0), min(len(own[0]), rank + 1) + 1)
        in_common = self._run(len(common), [rank - taken for taken in takes if taken <= rank])
        bounds = []
        for cells in own:
            in_own = self._run(len(cells), [taken - 1 for taken in takes if taken])
            ends = [(in_common.get(rank - taken), in_own.get(taken - 1)) for taken in takes]
            bounds.append([(b if a is None else a, a if b is None else b) for a, b in ends])
        cost = 2.0 * len(takes) * len(own) + sum(_MERGE_COSTS[half] for *_, half in self.merges)
        for kind, count, kept in self.sorts:
            cost += _SORT_COSTS[count] if kind == SORT else count * (kept - 0.5) + kept
        return Blocks(
            np.concatenate([common, *own]).astype(np.int64, order="C"),
            np.array(self.sorts, np.int64),
            np.array(self.merges, np.int64).reshape(-1, 3),
            np.array(bounds, np.int64),
            cost / len(own),
        )

    def _run(self, cells: int, ranks: list[int]) -> dict[int, int]:
        """Return where each of these ranks will be."""
        first = len(self.sorts)
        least, greatest = max(ranks, default=0) + 1, cells - min(ranks, default=0)
        if cells > BLOCK and min(least, greatest) <= FEW:
            kept = FEW if min(least, greatest) > FEW // 2 else FEW // 2
            self.sorts.append((KEEP_LEAST if least <= greatest else KEEP_GREATEST, cells, kept))
            places = ranks if least <= greatest else [cells - 1 - rank for rank in ranks]
            return {rank: first * BLOCK + place for rank, place in zip(ranks, places, strict=True)}
        self.sorts += [(SORT, min(left, BLOCK), BLOCK) for left in range(cells, 0, -BLOCK)]
        needed, merges = {rank // BLOCK for rank in ranks}, []
        for low, high in reversed(list(merge_exchange(len(self.sorts) - first))):
            if halves := LOWER * (low in needed) | UPPER * (high in needed):
                needed |= {low, high}
                merges.append((first + low, first + high, halves))
        self.merges += reversed(merges)
        return {rank: first * BLOCK + rank for rank in ranks}


def merge_exchange(count: int) -> Iterator[tuple[int, int]]:
    """The comparisons that sort so many items."""
    powers = [1 << bit for bit in reversed(range((count - 1).bit_length()))]
    for p in powers:
        for distance, parity in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            yield from ((i, i + distance) for i in range(count - distance) if i & p == parity)
