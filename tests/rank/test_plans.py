"""Prove the plans made at run time: selection's on 0/1 inputs, extrema's by their cells."""

import numpy as np
import pytest

import imgops
from imgops.rank import _blocks, _chords, _footprints, _plan

from .reference import mask_of
from .test_filters import random_mask


def every_input(cells):
    """One in each column."""
    return (np.arange(1 << cells) >> np.arange(cells)[:, None] & 1).astype(np.uint8)


@pytest.mark.parametrize("count", range(1, 19))
def test_merge_exchange_sorts_every_input(count):
    items = every_input(count)
    expected = np.sort(items, axis=0)
    for low, high in _blocks.merge_exchange(count):
        items[low], items[high] = items[low] & items[high], items[low] | items[high]
    np.testing.assert_array_equal(items, expected)


@pytest.mark.parametrize("cells", range(2, 19))
def test_the_kernel_ranks_every_input(isa, monkeypatch, cells):
    """These reach every sort, every kind of merge and every way to keep a few."""
    monkeypatch.setattr(_plan, "choose", lambda *_: "selection")
    columns = every_input(cells)
    zeros = cells - columns.sum(axis=0)
    for rank in range(cells):
        for above in (0, 1):  # the upper window of a pair, and the lower
            image = np.pad(columns, [(above, 1), (0, 0)])
            ranked = imgops.rank_filter(image, (1, cells), rank)[cells // 2 + above]
            np.testing.assert_array_equal(ranked, rank >= zeros)


@pytest.mark.parametrize("pairs_rows", [False, True])
@pytest.mark.parametrize(
    ("shape", "width", "height"),
    [("box", 5, 5), ("box", 6, 6), ("box", 9, 5), ("disk", 7, 7), ("cross", 19, 19)],
)
def test_merges_and_bounds_find_every_rank(shape, width, height, pairs_rows):
    """Sorted 0/1 blocks differ only in their number of zeros, so those cover every input."""
    mask = mask_of(shape, width, height)
    window = _footprints.of_mask(mask)
    for rank in range(window.cells):
        plan = _blocks.blocks(window, rank, pairs_rows)
        kinds, counts, kept = plan.sorts.T
        block_cells = np.split(plan.cells, np.cumsum(counts)[:-1])
        for top, bounds in enumerate(plan.bounds):
            cells = {(top + y, x) for y, x in np.argwhere(mask)}
            inside = [cells.issuperset(map(tuple, own)) for own in block_cells]
            if len(plan.bounds) == 2:  # the other window's own cells are outside
                assert counts[inside].sum() == window.cells
            choices = np.where(inside, counts + 1, 1)
            zeros = list(np.indices(choices, np.int8, sparse=True))
            total = sum(zeros)
            for low, high, halves in plan.merges:
                both = zeros[low] + zeros[high]
                zeros[low] = np.minimum(both, 8) if halves & _blocks.LOWER else zeros[low]
                zeros[high] = np.maximum(both - 8, 0) if halves & _blocks.UPPER else zeros[high]

            def is_one(place, zeros=zeros, kinds=kinds, counts=counts, kept=kept):
                block, at = divmod(int(place), _blocks.BLOCK)
                assert at < kept[block]
                is_descending = kinds[block] == _blocks.KEEP_GREATEST
                return (counts[block] - 1 - at if is_descending else at) >= zeros[block]

            found = np.ones(total.shape, bool)
            for a, b in bounds:
                found &= is_one(a) | is_one(b)
            assert np.array_equal(found, rank >= total), (rank, top)


def test_the_stages_cover_exactly_the_footprint(rng):
    shapes = [mask_of(shape, side, side) for shape in ("disk", "cross") for side in range(3, 64, 4)]
    for mask in [
        *shapes,
        *(np.pad(random_mask(rng, 30), rng.integers(0, 3, (2, 2))) for _ in range(200)),
    ]:
        plan = _chords.stages(_footprints.of_mask(mask))
        covered, terms = [{(0, 0)}], iter(plan.terms.tolist())  # as rows ago, and columns
        for count, _, height, _ in plan.shapes[1:].tolist():
            covered.append(set())
            for stage, ago, right in (next(terms) for _ in range(count)):
                assert ago < plan.shapes[stage, 3]
                shifted = {(y + ago, x + right) for y, x in covered[stage]}
                covered[-1] |= {(y + row, x) for y, x in shifted for row in range(height)}
        assert covered[-1] == set(map(tuple, np.argwhere(mask[::-1]).tolist()))
