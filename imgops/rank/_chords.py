"""Break the minimum of any footprint into stages, each the least of a few earlier results.

A footprint is a set of chords: runs along a row. The least of a chord comes from a table of shorter
runs (Urbach and Wilkinson, 2008), and equal chords above each other can be done as one box.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from imgops._core.sample_types import Array

from ._footprints import Footprint

# Of a stage, of its pass down the columns, and of each row that is kept, in loads.
_STAGE_COST, _COLUMN_COST, _ROW_COST = 2, 3, 0.02
_FEWEST_TERMS = 4  # the kernel pads a stage to so many

_Box = tuple[int, int, int, int]  # left, top, width, height
_Term = tuple[int, int, int]  # an earlier stage, how many rows ago, and pixels to the right


class Stages(NamedTuple):
    """Stage 0 is the picture, and the last is the result."""

    shapes: Array  # for each: its number of terms, its box's width and height, and the rows kept
    terms: Array

    def cost(self) -> float:
        columns = np.count_nonzero(self.shapes[:, 2] > 1)
        passes = _STAGE_COST * len(self.shapes) + _COLUMN_COST * columns
        loads = np.maximum(self.shapes[1:, 0], _FEWEST_TERMS).sum()
        return float(loads + passes + _ROW_COST * self.rows())

    def rows(self) -> int:
        return int(self.shapes[:, 2:].sum())


@lru_cache(maxsize=16)
def stages(window: Footprint) -> Stages:
    boxes = _boxes(window.mask)
    # Many boxes always do best with the fewest terms for a chord.
    choices = [(2, False)]
    if len(boxes) < 100:
        choices = [(base, stacks) for base in (2, 3, 4, 6) for stacks in (False, True)]
    return min((_Builder(window, *choice).build(boxes) for choice in choices), key=Stages.cost)


def _boxes(mask: Array) -> list[_Box]:
    edges = np.diff(mask.view(np.int8), prepend=0, append=0)
    (rows, starts), (_, stops) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    rows, starts, stops = np.array([rows, starts, stops])[:, np.lexsort((rows, stops, starts))]
    continues = (np.diff(rows) == 1) & (np.diff(starts) == 0) & (np.diff(stops) == 0)
    tops = np.flatnonzero(np.append(True, ~continues))
    sides = starts[tops], rows[tops], (stops - starts)[tops], np.diff(tops, append=len(rows))
    return list(zip(*(side.tolist() for side in sides), strict=True))


class _Builder:
    """Tables hold runs of each power of `base`. With `stacks`, a tall box has a stage too."""

    def __init__(self, window: Footprint, base: int, stacks: bool) -> None:
        self.window, self.base, self.stacks = window, base, stacks
        self.numbers = {(1, 1): 0}
        self.terms: list[list[_Term]] = [[]]

    def build(self, boxes: list[_Box]) -> Stages:
        result = [term for box in boxes for term in self._box(*box)]
        sides = list(self.numbers)
        if sides[-1] != (self.window.width, self.window.height):
            sides.append((self.window.width, 1))
            self.terms.append(result)
        terms = np.array([term for own in self.terms for term in own], np.int64)
        kept = np.ones(len(sides), np.int64)
        np.maximum.at(kept, terms[:, 0], terms[:, 1] + 1)
        return Stages(np.column_stack([list(map(len, self.terms)), sides, kept]), terms)

    def _box(self, left: int, top: int, width: int, height: int) -> list[_Term]:
        ago = self.window.height - top - height
        if self.stacks and height > 3:
            return [(self._stage(width, height), ago, left)]
        chord = self._chord(width, width)
        return [(stage, ago + y, left + x) for y in range(height) for stage, _, x in chord]

    def _chord(self, width: int, longest_run: int) -> list[_Term]:
        run = 1
        while run * self.base <= longest_run:
            run *= self.base
        stage = self._stage(run, 1)
        return [(stage, 0, min(x, width - run)) for x in range(0, width, run)]

    def _stage(self, width: int, height: int) -> int:
        if (width, height) not in self.numbers:
            self.terms.append(self._chord(width, width - 1))
            self.numbers[width, height] = len(self.numbers)
        return self.numbers[width, height]
