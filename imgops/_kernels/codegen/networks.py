"""Selection networks for the medians of two windows, one just above the other.

Runs of samples are sorted and merged with Batcher's odd-even merge ("Sorting networks and their
applications", 1968), ranks that cannot be the median are dropped, and the cells common to both
windows are merged once (after Perrot, Domas and Couturier, "Fine-tuned high-speed implementation
of a GPU-based median filter", 2014).
"""

from dataclasses import dataclass
from functools import cache, reduce
from itertools import count
from typing import Literal

Cell = tuple[int, int]  # row, column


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
class Network:
    name: str
    side: int
    upper: Run
    lower: Run
    remembers: bool  # whether work on earlier rows is kept for the next windows, or redone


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


def _merge(a: Run, b: Run, total: int) -> Run:
    """Merge two runs from a window of `total` cells."""
    cells, median = a.cells | b.cells, total // 2
    if len(cells) == total:
        # Each way to take median + 1 samples from the runs' starts bounds the median from above.
        bounds = []
        for from_a in range(max(0, median + 1 - len(b.cells)), min(len(a.cells), median + 1) + 1):
            ends = [run.wires[n - 1] for run, n in ((a, from_a), (b, median + 1 - from_a)) if n]
            bounds.append(gate("max", *ends) if len(ends) == 2 else ends[0])
        return Run(cells, {median: reduce(lambda x, y: gate("min", x, y), bounds)}, (a, b))
    merged = _odd_even_merge(list(a.wires.values()), list(b.wires.values()))
    ranked = enumerate(merged, start=min(a.wires) + min(b.wires))
    lowest = median - (total - len(cells))
    return Run(cells, {rank: wire for rank, wire in ranked if lowest <= rank <= median}, (a, b))


def _sort(cells: list[Cell], total: int) -> Run:
    if len(cells) == 1:
        return Run(frozenset(cells), {0: sample(cells[0])})
    half = len(cells) // 2
    return _merge(_sort(cells[:half], total), _sort(cells[half:], total), total)


def _merge_all(runs: list[Run], total: int) -> Run:
    """Merge in powers of two from the last run, so the same merges recur further down an image."""
    if len(runs) == 1:
        return runs[0]
    later = 1 << (len(runs) - 1).bit_length() - 1
    return _merge(_merge_all(runs[:-later], total), _merge_all(runs[-later:], total), total)


def _box(side: int) -> Network:
    total = side * side
    rows = [_sort([(y, x) for x in range(side)], total) for y in range(side + 1)]
    common = _merge_all(rows[1:-1], total)
    upper, lower = (_merge(common, own, total) for own in (rows[0], rows[-1]))
    return Network(f"box{side}", side, upper, lower, remembers=side > 3)


def _shaped(name: str, row_widths: list[int]) -> Network:
    side, total = len(row_widths), sum(row_widths)
    upper_cells = {
        (y, (side - width) // 2 + x) for y, width in enumerate(row_widths) for x in range(width)
    }
    lower_cells = {(y + 1, x) for y, x in upper_cells}
    common = _sort(sorted(upper_cells & lower_cells), total)
    upper, lower = (
        _merge(common, _sort(sorted(cells - common.cells), total), total)
        for cells in (upper_cells, lower_cells)
    )
    return Network(f"{name}{side}", side, upper, lower, remembers=False)


def all_networks() -> list[Network]:
    return [
        *(_box(side) for side in (3, 5, 7, 9, 11)),
        _shaped("cross", [1, 3, 1]),
        _shaped("cross", [1, 1, 5, 1, 1]),
        _shaped("disk", [3, 5, 5, 5, 3]),
    ]
