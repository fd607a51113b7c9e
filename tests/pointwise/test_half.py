import numpy as np

import imgops

from ..support.buffers import assert_gives, assert_same_bits
from ..support.samples import VECTOR_WIDTHS, noise

HALVES = np.arange(65536).astype("u2").view("f2")


def assert_converts(function, values, dtype):
    with np.errstate(all="ignore"):
        expected = values.astype(dtype)
    actual, is_nan = function(values), np.isnan(values)
    assert np.isnan(actual[is_nan]).all()
    assert_same_bits(actual[~is_nan], expected[~is_nan])


def test_all_halves(every_build):
    assert_converts(imgops.from_half, HALVES, "f4")
    assert_converts(imgops.to_half, HALVES.astype("f4"), "f2")


def test_every_tie_and_its_neighbours(every_build):
    steps = np.append(HALVES[:0x7C00].astype("f4"), np.float32(65536))
    ties = ((steps[:-1] + steps[1:]) / 2).view("u4")
    values = np.concatenate([ties - 1, ties, ties + 1]).view("f4")
    assert_converts(imgops.to_half, np.concatenate([values, -values]), "f2")


def test_random_bits_and_faint_nans(every_build, rng):
    bits = np.append(noise(rng, 100_000, "u4"), np.array([0x7F800001, 0xFF800001], "u4"))
    assert_converts(imgops.to_half, bits.view("f4"), "f2")


def test_every_length(every_build, rng):
    for length in VECTOR_WIDTHS:
        floats = noise(rng, length, "f4")
        assert_gives(floats.astype("f2"), imgops.to_half, floats)
        assert_gives(floats.astype("f2").astype("f4"), imgops.from_half, floats.astype("f2"))
