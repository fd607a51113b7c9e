"""The integer types that go through a wider one."""

import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import imgops
from imgops._core.widening import LARGEST_AVERAGED

from ..convolve import reference
from ..resample.reference import in_float64
from ..resample.test_downsample import blocks_of
from ..support.buffers import call_padded

each_type = pytest.mark.parametrize("dtype", ["i1", "u4", "i8", "u8"])
EDGE = {"border": "constant", "fill": 100}
FILTERS = {
    "resize": (
        partial(imgops.resize, size=(50, 7), filter="lanczos"),
        partial(in_float64, size=(50, 7), filter="lanczos"),
    ),
    "gaussian": (
        partial(imgops.gaussian_filter, sigma=2, **EDGE),
        partial(reference.gaussian, sigmas=(2, 2), **EDGE),
    ),
    "mean": (partial(imgops.mean_filter, size=4), partial(reference.mean, size=(4, 4))),
    "correlate": (
        partial(imgops.correlate, weights=[[-1, 0.5, 1]]),
        partial(reference.correlate, weights=[[-1, 0.5, 1]]),
    ),
    "sharpen": (imgops.sharpen, lambda image: 2.0 * image - reference.gaussian(image, (1, 1))),
}


def limits(dtype):
    info = np.iinfo(dtype)
    return max(info.min, -LARGEST_AVERAGED), min(info.max, LARGEST_AVERAGED)


def samples(rng, dtype):
    return rng.integers(*limits(dtype), (12, 33, 2), dtype, endpoint=True)


@each_type
@pytest.mark.parametrize("name", FILTERS)
def test_within_1(every_build, rng, dtype, name):
    image, (function, exact) = samples(rng, dtype), FILTERS[name]
    expected = exact(image)
    actual = call_padded(function, image, expected=np.empty(expected.shape, dtype))
    reference.assert_close(actual, expected, 1)
    swapped = function(image.astype(image.dtype.newbyteorder()))
    np.testing.assert_array_equal(swapped, actual, strict=True)


@each_type
def test_a_flat_picture_keeps_its_value(dtype):
    for value in (*limits(dtype), limits(dtype)[1] - 1):
        flat = np.full((6, 30, 50), value, dtype)
        for result in (
            imgops.resize(flat, (77, 9), "lanczos", layout="NHW"),
            imgops.resize(flat.reshape(1, -1), (1, 1), "box"),
            imgops.gaussian_filter(flat, 9, layout="DHW"),
            imgops.mean_filter(flat, 41, layout="DHW"),
            imgops.sharpen(flat, 2, 1000, layout="NHW"),
            imgops.downsample(flat, (7, 3), layout="NHW"),
            imgops.multiply(flat, 1),
        ):
            assert result.dtype == dtype and (result == value).all()


@each_type
def test_as_a_result_it_saturates(dtype):
    row, info = np.array([[np.nan, -1e30, 1e30, np.inf, 2.5, 3.5]]), np.iinfo(dtype)
    expected = [[0, info.min, info.max, info.max, 2, 4]]
    assert imgops.correlate(row, [[1]], dtype=dtype).tolist() == expected
    assert imgops.multiply(row, 1, dtype=dtype).tolist() == expected


@each_type
def test_a_colour_whose_alpha_rounds_to_0_is_0(dtype):
    row = np.array([[[90, 1], [70, 0], [70, 0]]], dtype)
    assert imgops.resize(row, (1, 1), "box", alpha=True).tolist() == [[[0, 0]]]
    assert imgops.mean_filter(row, (3, 1), alpha=True).tolist() == [[[90, 1], [0, 0], [0, 0]]]
    assert imgops.sharpen(row, alpha=True).tolist() == row.tolist()


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_bins_are_exact(rng, dtype):
    image = samples(rng, dtype) * 2048 | rng.integers(0, 2048, (12, 33, 2), dtype)
    sums = blocks_of(image, 3, 2).sum((1, 3))
    np.testing.assert_array_equal(imgops.downsample(image, (3, 2), method="sum"), sums, strict=True)
    means = [round(Fraction(total, 6)) for total in sums.ravel().tolist()]
    assert imgops.downsample(image, (3, 2)).ravel().tolist() == means


@pytest.mark.parametrize("dtype", ["u4", "i8", "u8"])
@pytest.mark.parametrize("overflow", ["saturate", "wrap"])
@pytest.mark.parametrize("rounding", ["nearest", "half_up", "zero"])
def test_multiply(rng, dtype, overflow, rounding):
    a, b = samples(rng, dtype), rng.integers(-9, 9, (12, 33, 2))
    whole = {"nearest": round, "half_up": lambda x: math.floor(x + 0.5), "zero": int}[rounding]
    info = np.iinfo(dtype)
    products = [whole(product / 4) for product in (a.astype(object) * b).flat]
    if overflow == "wrap":
        expected = [(each - info.min) % 2**info.bits + info.min for each in products]
    else:
        expected = [min(max(each, info.min), info.max) for each in products]
    imgops.multiply(a, b, scale=0.25, rounding=rounding, overflow=overflow, out=a)
    assert a.ravel().tolist() == expected


@pytest.mark.parametrize("value", [np.int64(-(2**63)), np.uint64(2**53 + 1)])
def test_values_that_float64_would_spoil_are_refused(value):
    image = np.full((12, 33, 2), value)
    for function, _ in [
        *FILTERS.values(),
        (imgops.downsample, 0),
        (partial(imgops.multiply, b=1), 0),
    ]:
        with pytest.raises(ValueError, match=f"has the value {int(value):,}, but 64-bit"):
            function(image)
    assert (imgops.resize(image, (5, 5), "nearest") == value).all()


def test_a_product_that_has_lost_its_low_bits_is_not_wrapped():
    large = np.array([[2**32 - 1]], "u4")
    assert imgops.multiply(large, large).tolist() == large.tolist()
    with pytest.raises(ValueError, match="cannot wrap a product"):
        imgops.multiply(large, large, overflow="wrap")


@each_type
def test_an_empty_picture(dtype):
    empty = np.zeros((0, 4), dtype)
    assert imgops.multiply(empty, 2).dtype == imgops.mean_filter(empty).dtype == dtype
