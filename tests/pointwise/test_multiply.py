from itertools import product

import numpy as np
import pytest

import imgops
from imgops.pointwise import _ROUNDINGS, _factors

from ..support.buffers import assert_gives, assert_same_bits, fenced
from ..support.samples import VECTOR_WIDTHS, awkward, extremes, noise, pick
from . import reference

TYPES = list(_factors.TYPES)
POLICIES = list(product(_ROUNDINGS, ("saturate", "wrap")))
SCALES = (1, 1 / 255, 1 / 65535, *(2.0**-n for n in (1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 62)))


def check(a, b, scale, rounding, overflow, dtype):
    expected = reference.multiply(a, b, scale, rounding, overflow, dtype)
    options = {"scale": scale, "rounding": rounding, "overflow": overflow}
    assert_gives(expected, imgops.multiply, a, fenced(b), **options)


@pytest.mark.parametrize(("source", "dtype"), [("u1", "u1"), ("u1", "i2"), ("i1", "i1")])
def test_all_pairs_of_bytes(every_build, source, dtype):
    a, b = np.meshgrid(*[np.arange(256).astype(source)] * 2)
    for scale in (1 / 255, 1 / 65535, *(2.0**-n for n in (*range(10), 15, 16))):
        for policy in POLICIES:
            check(a, b, scale, *policy, dtype)


@pytest.mark.parametrize("a_type", TYPES, ids=str)
def test_every_mix_of_types(every_build, rng, a_type):
    for b_type, dtype in product(TYPES, TYPES):
        shape = 3, pick(rng, VECTOR_WIDTHS)
        a, b = awkward(rng, shape, a_type), awkward(rng, shape, b_type)
        for scale in (pick(rng, SCALES), pick(rng, (0.3, -1.5, 2, 0))):
            check(a, b, scale, *pick(rng, POLICIES), dtype)


@pytest.mark.parametrize(
    ("a_type", "b_type"),
    [(t, t) for t in TYPES] + list(product(["u1", "u2"], ["f4", "f8"])) + [("u2", "u1")],
    ids=str,
)
def test_the_pairs_with_their_own_loop(isa, rng, a_type, b_type):
    a, b = np.meshgrid(*(np.append(extremes(t), noise(rng, 30, t)) for t in (a_type, b_type)))
    for scale, policy in product((*SCALES, 0.01), POLICIES):
        check(a, b, scale, *policy, a_type)


@pytest.mark.parametrize(("a_type", "b_type"), [("u1", "u1"), ("u2", "f4"), ("f2", "f8")])
def test_every_broadcast(every_build, rng, a_type, b_type):
    for shape in [(2, 3, 700, 3), (2, 3, 2, 2, 3, 4), (3, 5, 70), (2, 1100, 17), (5,)]:
        a = noise(rng, shape, a_type)
        for b_shape in product(*({1, length} for length in shape)):
            check(a, noise(rng, b_shape, b_type), 1 / 255, "nearest", "saturate", a_type)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_numbers_are_plain_factors(isa, rng, dtype):
    a = awkward(rng, (9, 33, 3), dtype)
    for b in (0, 2, -3, 300, 2**31, 10**30, 0.5, 1.2, -0.0, np.nan, np.uint8(2), True, [1, 2, 300]):
        exact = np.asarray(b, np.float64)
        assert_gives(
            reference.multiply(a, exact, 1, "nearest", "saturate", dtype), imgops.multiply, a, b
        )


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_in_place(every_build, rng, dtype):
    a, b = awkward(rng, (2, 50, 77), dtype)
    expected = imgops.multiply(a, b)
    assert imgops.multiply(a, b, out=a) is a
    assert_same_bits(a, expected)


def test_the_default_scale_follows_the_type_of_b():
    a = np.full((2, 2), 200, "u1")
    for b_type, b, expected in [("u1", 51, 40), ("u2", 13107, 40), ("?", 1, 200), ("i1", 2, 255)]:
        assert (imgops.multiply(a, np.full((2, 2), b, b_type)) == expected).all()


@pytest.mark.parametrize(("source", "dtype"), [("u1", "u1"), ("i1", "i1"), ("u1", "i1")])
def test_every_byte_times_one_factor(every_build, rng, source, dtype):
    a = rng.permutation(np.arange(2011)).astype(source).reshape(1, -1)
    for factor, policy in product((1.1, 0.5, -2.5, 1e9, np.nan), POLICIES):
        check(a, np.full((1, 1), factor, pick(rng, ("f4", "f8"))), 1, *policy, dtype)


def test_a_remembered_number_keeps_its_sign_and_type():
    a = np.ones((2, 2), "f4")
    assert [np.signbit(imgops.multiply(a, zero)[0, 0]) for zero in (0.0, -0.0)] == [False, True]
    big = np.full((1, 1), 2**31 - 1, "i4")
    for factor in (2**22 + 1, float(2**22 + 1), 2**22 + 1):
        expected = imgops.multiply(big, np.array(factor), overflow="wrap")
        assert_same_bits(imgops.multiply(big, factor, overflow="wrap"), expected)
