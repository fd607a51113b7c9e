"""Strategies for searching over arguments: shapes, strides, overlap, instruction set and threads.

A search is short and seeded, unless IMGOPS_SEARCH=long.
"""

from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from hypothesis import strategies as st

import imgops
from imgops._core import dispatch, threads

from .buffers import fenced

sides = st.integers(1, 24) | st.integers(1, 140)
generators = st.integers(0, 2**32).map(np.random.default_rng)


class Circumstances(NamedTuple):
    """All that must make no difference to a result."""

    isa: str
    threads: int
    steps: tuple[int, int]
    swapped: bool
    at_end: bool
    overlap: int | None  # in samples

    @contextmanager
    def build(self):
        before = imgops.info()["isa"]
        dispatch.use(self.isa)
        try:
            with patch.multiple(threads, SERIAL_NANOSECONDS=0, _chosen=self.threads):
                yield
        finally:
            dispatch.use(before)

    def call(self, function, array, like, *args, **options):
        if self.overlap is None:
            (dy, dx), dtype = self.steps, array.dtype.newbyteorder(">" if self.swapped else "=")
            spread = np.zeros(
                (len(array) * abs(dy), array.shape[1] * abs(dx), array.shape[2]), dtype
            )
            spread[::dy, ::dx] = array
            source, out = fenced(spread, self.at_end)[::dy, ::dx], np.empty_like(like)
        else:
            memory = np.zeros(array.nbytes + like.nbytes + self.overlap * like.itemsize, "u1")
            source = np.ndarray(array.shape, array.dtype, memory)
            source[...] = array
            out = np.ndarray(like.shape, like.dtype, memory, self.overlap * like.itemsize)
        with self.build():
            return function(source, *args, out=out, **options)


steps = st.sampled_from([1, 1, 1, -1, 2, -3])
circumstances = st.builds(
    Circumstances,
    st.sampled_from(dispatch.ISAS),
    st.integers(1, 4),
    st.tuples(steps, steps),
    st.sampled_from([False, False, True]),
    st.booleans(),
    st.sampled_from([None, None, None, 0, 1, 50]),
)
shapes = st.tuples(st.integers(1, 40), sides, st.sampled_from([1, 1, 2, 3, 4, 7, 16]))


def choose(data, options):
    return data.draw(st.sampled_from(list(options)))
