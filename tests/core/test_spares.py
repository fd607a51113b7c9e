import contextvars
import tracemalloc

import numpy as np
import pytest

from imgops._core import spares

MEGABYTE = 1 << 20


@pytest.fixture
def empty():
    context = contextvars.Context()
    context.run(spares.keep)
    return lambda length: context.run(spares.empty, (length // 2, 1), "u2")


def test_memory_is_used_again_only_when_its_last_view_has_gone(empty):
    array = empty(MEGABYTE)
    address, view = array.ctypes.data, memoryview(array[5:].T[0])
    del array
    assert not np.shares_memory(other := empty(MEGABYTE), view)
    del view
    assert empty(MEGABYTE - 100).ctypes.data == address != other.ctypes.data


def test_the_spares_do_not_grow_with_the_number_of_sizes(empty, rng):
    tracemalloc.start()
    try:
        for lengths in rng.integers(MEGABYTE, 8 * MEGABYTE, (500, 2)):
            assert [empty(length).size for length in lengths] == list(lengths // 2)
        assert tracemalloc.get_traced_memory()[1] < 24 * MEGABYTE
    finally:
        tracemalloc.stop()


def test_other_threads_get_ordinary_arrays(empty):
    assert spares.empty((MEGABYTE,), "u1").flags.owndata
