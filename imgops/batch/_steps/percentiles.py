"""Exact percentiles of more samples than fit in memory, by radix selection.

Each pass over the samples finds 16 more bits of the few that are wanted.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from imgops.batch import kernels
from imgops.batch._document.pictures import Array

_DIGIT_BITS = 16


class PercentileSearch:
    """Give `count` all the samples and call `end_pass`, until `is_done`."""

    def __init__(self, dtype: np.dtype[Any], percentiles: Sequence[float]) -> None:
        self._dtype, self._percentiles, self._bits = dtype, percentiles, 8 * dtype.itemsize
        self._keys = np.dtype(f"u{dtype.itemsize}")
        self._sign = 0 if dtype.kind == "u" else 1 << self._bits - 1
        self._infinity = int(dtype.type(np.inf).view(self._keys)) if dtype.kind == "f" else 0
        self._shift = max(self._bits - _DIGIT_BITS, 0)
        self._positions: list[float] = []  # of the percentiles, among the sorted samples
        self._wanted: list[tuple[int, int]] = []  # the bits so far, and a rank among such keys
        self._start_pass([0])

    @property
    def is_done(self) -> bool:
        return self._shift < 0

    def count(self, pixels: Array, channel: int) -> None:
        """The pixels are contiguous, with their channels last."""
        if pixels.size and not self.is_done:
            samples = pixels.reshape(-1).view(np.uint8), channel, pixels.shape[-1]
            digit = self._dtype.itemsize, self._sign, self._infinity, self._shift
            kernels.tally.tally(self._counts, self._prefixes, *samples, *digit)

    def end_pass(self) -> None:
        if self.is_done:
            return
        totals = dict(zip(self._prefixes.tolist(), self._counts.cumsum(axis=1), strict=True))
        if not self._positions and (count := int(totals[0][-1])):
            self._positions = [(count - 1) * (each / 100) for each in self._percentiles]
            ranks = (near(each) for each in self._positions for near in (math.floor, math.ceil))
            self._wanted = [(0, rank) for rank in ranks]
        for at, (prefix, rank) in enumerate(self._wanted):
            digit = int(totals[prefix].searchsorted(rank, "right"))
            below = int(totals[prefix][digit - 1]) if digit else 0
            self._wanted[at] = prefix << _DIGIT_BITS | digit, rank - below
        self._shift = self._shift - _DIGIT_BITS if self._wanted else -1
        self._start_pass([] if self.is_done else sorted({prefix for prefix, _ in self._wanted}))

    def results(self) -> list[float]:
        """Interpolate as `numpy.percentile` does. There are none if no sample was finite."""
        values = [self._sample(key) for key, _ in self._wanted]
        return [
            low + (high - low) * (position % 1)
            for position, low, high in zip(self._positions, values[::2], values[1::2], strict=True)
        ]

    def _start_pass(self, prefixes: list[int]) -> None:
        self._prefixes = np.array(prefixes, np.uint64)
        self._counts = np.zeros((len(prefixes), 1 << min(self._bits, _DIGIT_BITS)), np.int64)

    def _sample(self, key: int) -> float:
        bits = key ^ self._sign
        if self._infinity and bits & self._sign:
            bits ^= self._sign - 1
        return float(self._keys.type(bits).view(self._dtype))
