"""Samples at the ends of their range, and boxes that float32 cannot hold."""

import numpy as np
import pytest
from PIL import Image

import imgops

from ..support.buffers import assert_same_bits
from ..support.samples import noise
from . import reference
from .reference import FILTERS, assert_close

FLOATS = ["f2", "f4", "f8"]
SIZES = [(7, 5), (61, 47), (9, 60), (1, 1)]
FAR_BOX = 19000.3, 0, 19010.3, 1


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("end", ["min", "max"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_flat_picture_at_the_end_of_its_range(isa, dtype, end, alpha, linear):
    image = np.full((20, 30, 4), getattr(np.finfo(dtype), end))
    if alpha and dtype == "f8":
        image[..., 3] = 1
    for filter in FILTERS:
        for size in SIZES:
            actual = imgops.resize(image, size, filter, alpha=alpha, linear=linear)
            assert np.isfinite(actual).all()
            if not (linear and dtype == "f8" and end == "max"):  # that much light saturates
                np.testing.assert_allclose(actual / image[0, 0], 1, 10 * np.finfo(dtype).resolution)


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("dtype", FLOATS)
def test_any_finite_samples_give_finite_results(isa, rng, dtype, alpha, linear):
    limits = np.finfo(dtype)
    values = np.array([limits.min, limits.max, limits.smallest_subnormal, 0, 1], dtype)
    for filter in FILTERS:
        for size in SIZES:
            image = rng.choice(values[: rng.integers(2, 6)], (20, 30, rng.integers(2, 5)))
            assert np.isfinite(imgops.resize(image, size, filter, alpha=alpha, linear=linear)).all()


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize("dtype", FLOATS)
def test_ringing_beyond_the_range_saturates(isa, rng, dtype, antialias):
    signs, largest = rng.choice([-1.0, 1.0], (20, 30)), np.finfo(dtype).max
    image = signs.astype(dtype) * largest
    for filter in FILTERS:
        for size in SIZES:
            exact = reference.in_float64(signs, size, filter, antialias=antialias).clip(-1, 1)
            actual = imgops.resize(image, size, filter, antialias=antialias)
            assert_close(actual, exact * float(largest), image)


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f4", "f8"])
@pytest.mark.parametrize("filter", FILTERS)
def test_a_box_far_from_the_origin(rng, filter, dtype):
    row = noise(rng, (1, 20000), dtype)
    exact = reference.in_float64(row, (10, 1), filter, FAR_BOX)
    assert_close(imgops.resize(row, (10, 1), filter, box=FAR_BOX), exact, row)
    assert_close(imgops.resize(row.T, (1, 10), filter, box=(0, 19000.3, 1, 19010.3)), exact.T, row)


def test_a_gap_does_not_round_the_box(rng):
    row = noise(rng, (1, 60000), "f8")
    cells = row.reshape(1, -1, 3).mean(2)
    exact = reference.in_float64(cells, (90, 1), "bilinear", (0.1, 0, 59999.3 / 3, 1))
    actual = imgops.resize(row, (90, 1), "bilinear", box=(0.3, 0, 59999.3, 1), reducing_gap=200)
    assert_close(actual, exact, row)


@pytest.mark.parametrize(
    "options", [{"antialias": False}, {"antialias": False, "filter": "bicubic"}, {"alpha": True}]
)
def test_bytes_that_are_not_pillows_do_not_round_the_box(rng, options):
    row, options = noise(rng, (1, 3_000_000, 2), "u1"), {"filter": "bilinear", **options}
    row[..., 1] = 255
    far = imgops.resize(row, (8, 1), box=(2_900_016.1, 0, 2_900_032.1, 1), **options)
    near = imgops.resize(row[:, 2_900_000:], (8, 1), box=(16.1, 0, 32.1, 1), **options)
    assert_close(far, near.astype("f8"), row)


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize("filter", [Image.Resampling.NEAREST, Image.Resampling.BILINEAR])
def test_pillows_bytes_still_round_the_box(rng, filter, antialias):
    image, box = Image.fromarray(noise(rng, (1, 3_000_000), "u1")), (2.9e6 + 0.1, 0, 2.9e6 + 9.1, 1)
    expected = image.resize((40, 1), filter, box)
    assert imgops.resize(image, (40, 1), filter, box=box, antialias=antialias) == expected


def test_nearest_does_not_round_the_box():
    row = np.arange(20000, dtype="u2")[None]
    actual = imgops.resize(row, (10, 1), "nearest", box=(19000.4999, 0, 19010.4999, 1))
    assert_same_bits(actual, row[:, 19000:19010])


def test_the_box_is_checked_without_rounding():
    row = np.ones((1, 20000), "u2")
    for box in [(0, 0, 20000.0005, 1), (19000.0005, 0, 19000, 1)]:
        with pytest.raises(ValueError, match="box must be"):
            imgops.resize(row, (10, 1), box=box)
    assert imgops.resize(row, (10, 1), box=(0, 0, np.nextafter(20000, np.inf), 1)).all()
