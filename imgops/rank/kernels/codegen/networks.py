"""Selection networks for one rank of two windows, one just above the other.

Runs of samples are sorted and merged with Batcher's odd-even merge ("Sorting networks and their
applications", 1968), ranks that cannot be the answer are dropped, and the cells common to both
windows are merged once (after Perrot, Domas and Couturier, "Fine-tuned high-speed implementation
of a GPU-based median filter", 2014).
"""

from dataclasses import dataclass
from functools import cache, reduce
from itertools import count
from typing import Literal, NamedTuple

Cell = tuple[int, int]  # row, column; a cube's planes lie side by side


@dataclass(frozen=True, eq=False)
class Wire:
    """A sample, or the min or max of two wires. Equal wires are the same object."""

    operation: Literal["sample", "min", "max"]
    inputs: tuple["Wire", ...]
    cell: Cell  # of a sample; otherwise the last cell that it depends on
    serial: int  # rises from inputs to outputs


_serials = count()


@cache
def sample(cell: Cell) -> Wire:
    return Wire("sample", (), cell, next(_serials))


@cache
def gate(operation: Literal["min", "max"], a: Wire, b: Wire) -> Wire:
    return Wire(operation, (a, b), max(a.cell, b.cell), next(_serials))


@dataclass(frozen=True)
class Run:
    """Some cells in sorted order: the wire for each rank that may still matter."""

    cells: frozenset[Cell]
    wires: dict[int, Wire]
    parts: tuple["Run", ...] = ()


@dataclass(frozen=True)
class SortingNetwork:
    shape: str
    side: int
    rank: int
    upper: Run
    lower: Run
    remembers: bool  # whether work on earlier rows is kept for the next windows, or redone

    @property
    def name(self) -> str:
        return f"{self.shape}{self.side}_rank{self.rank}"


class Goal(NamedTuple):
    cells: int
    rank: int


def _odd_even_merge(a: list[Wire], b: list[Wire]) -> list[Wire]:
    if not a or not b:
        return a + b
    if len(a) == len(b) == 1:
        return [gate("min", a[0], b[0]), gate("max", a[0], b[0])]
    first, *evens = _odd_even_merge(a[::2], b[::2])
    odds = _odd_even_merge(a[1::2], b[1::2])
    merged = [first]
    for odd, even in zip(odds, evens, strict=False):
        merged += _odd_even_merge([odd], [even])
    return merged + odds[len(evens) :] + evens[len(odds) :]


def _merge(a: Run, b: Run, goal: Goal) -> Run:
    cells, rank = a.cells | b.cells, goal.rank
    if len(cells) == goal.cells:
        # Each way to take rank + 1 samples from the runs' starts bounds the answer from above.
        bounds = []
        for from_a in range(max(0, rank + 1 - len(b.cells)), min(len(a.cells), rank + 1) + 1):
            ends = [run.wires[n - 1] for run, n in ((a, from_a), (b, rank + 1 - from_a)) if n]
            bounds.append(gate("max", *ends) if len(ends) == 2 else ends[0])
        return Run(cells, {rank: reduce(lambda x, y: gate("min", x, y), bounds)}, (a, b))
    merged = _odd_even_merge(list(a.wires.values()), list(b.wires.values()))
    placed = enumerate(merged, start=min(a.wires) + min(b.wires))
    lowest = rank - (goal.cells - len(cells))
    return Run(cells, {place: wire for place, wire in placed if lowest <= place <= rank}, (a, b))


def _sort(cells: list[Cell], goal: Goal) -> Run:
    if len(cells) == 1:
        return Run(frozenset(cells), {0: sample(cells[0])})
    half = len(cells) // 2
    return _merge(_sort(cells[:half], goal), _sort(cells[half:], goal), goal)


def _merge_all(runs: list[Run], goal: Goal) -> Run:
    """Merge in powers of two from the last run, so the same merges recur further down an image."""
    if len(runs) == 1:
        return runs[0]
    later = 1 << (len(runs) - 1).bit_length() - 1
    return _merge(_merge_all(runs[:-later], goal), _merge_all(runs[-later:], goal), goal)


def _box(side: int, rank: int, depth: int = 1) -> SortingNetwork:
    goal = Goal(side * side * depth, rank)
    rows = [_sort([(y, x) for x in range(side * depth)], goal) for y in range(side + 1)]
    common = _merge_all(rows[1:-1], goal)
    upper, lower = (_merge(common, own, goal) for own in (rows[0], rows[-1]))
    return SortingNetwork("box" if depth == 1 else "cube", side, rank, upper, lower, remembers=True)


def _cross(side: int, rank: int) -> SortingNetwork:
    goal, middle = Goal(2 * side - 1, rank), side // 2
    upper_cells = {cell for i in range(side) for cell in ((i, middle), (middle, i))}
    lower_cells = {(y + 1, x) for y, x in upper_cells}
    common = _sort(sorted(upper_cells & lower_cells), goal)
    upper, lower = (
        _merge(common, _sort(sorted(cells - common.cells), goal), goal)
        for cells in (upper_cells, lower_cells)
    )
    return SortingNetwork("cross", side, goal.rank, upper, lower, remembers=False)


def _disk5() -> SortingNetwork:
    """Five middles of three cells, and the two ends of each inner row."""
    goal = Goal(21, 10)
    middles = [_sort([(y, 1), (y, 2), (y, 3)], goal) for y in range(6)]
    ends = [_sort([(y, 0), (y, 4)], goal) for y in range(6)]
    # Of all the orders in which the common runs can be merged, this one takes the fewest gates.
    crossed = _merge(_merge(middles[2], ends[3], goal), _merge(middles[3], ends[2], goal), goal)
    common = _merge(_merge(middles[1], middles[4], goal), crossed, goal)
    upper, lower = (
        _merge(common, _merge(middles[outer], ends[inner], goal), goal)
        for outer, inner in ((0, 1), (5, 4))
    )
    return SortingNetwork("disk", 5, goal.rank, upper, lower, remembers=True)


def all_networks() -> list[SortingNetwork]:
    return [
        *(_box(side, side * side // 2) for side in (3, 5, 7, 9, 11, 13)),
        *(_box(side, rank) for side in (3, 5, 7) for rank in (0, side * side - 1)),
        *(_cross(side, side - 1) for side in (3, 5)),
        *(_cross(side, rank) for side in (3, 5, 7, 9) for rank in (0, 2 * side - 2)),
        _disk5(),
        _box(3, 13, depth=3),
    ]
