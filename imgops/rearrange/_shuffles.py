"""Plan a depth move of small cells as byte shuffles, which repeat along a row."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from imgops._core.sample_types import Array

PIECE = 16  # bytes
NO_BYTE = 128


class Shuffles(NamedTuple):
    cells: int  # of each split row, after which the pieces repeat
    places: Array  # [piece, in the target's order; term]: the row and start of a source
    orders: Array  # [piece, term]: where each byte lies in that source


@lru_cache(maxsize=32)
def shuffles(
    block: int, cell: tuple[int, int, int], channel_major: bool, interleaves: bool
) -> Shuffles:
    """A cell has pixels, channels and the bytes of a sample."""
    cells = PIECE // math.gcd(math.prod(cell), PIECE)
    split = np.arange(block * cells * math.prod(cell)).reshape(block, cells, *cell)
    origins = split.transpose((1, 3, 0, 2, 4) if channel_major else (1, 0, 2, 3, 4)).ravel()
    source_row = split[0].size if interleaves else split.size
    pieces = (origins if interleaves else np.argsort(origins)).reshape(-1, PIECE)
    places, orders = [], []
    missing = np.ones(pieces.shape, bool)
    while missing.any():
        rows, starts = np.divmod(np.where(missing, pieces, split.size - 1).min(1), source_row)
        starts = np.minimum(starts, source_row - PIECE)
        order = pieces - (rows * source_row + starts)[:, None]
        found = missing & (order < PIECE)
        places.append((rows, starts))
        orders.append(np.where(found, order, NO_BYTE))
        missing &= ~found
    return Shuffles(
        cells,
        np.array(places, np.int64).transpose(2, 0, 1).copy(),
        np.stack(orders, 1).astype("u1"),
    )
