"""The kernel for resizes with two taps."""

import numpy as np
import pytest

import imgops

from ..support.buffers import assert_same_bits, fenced
from ..support.samples import VECTOR_WIDTHS, awkward, noise, pick, random_box
from . import reference

TYPES = ["u1", "u2", "i2", "f4", "f8"]


def interpolated(image, size, **options):
    return imgops.resize(image, size, "bilinear", antialias=False, like_pillow=False, **options)


@pytest.mark.parametrize("dtype", TYPES)
def test_any_pixel_and_scale_whether_or_not_the_rows_run_on(every_build, kernels_run, rng, dtype):
    for width in [*VECTOR_WIDTHS, 1, 2, 3]:
        channels = pick(rng, (1, 2, 3, 4, 5, 9) if dtype[0] == "f" else (1, 2, 3, 4))
        columns = max(round(width * pick(rng, (0.1, 0.7, 1, 1.5, 2, 9.3))), 1)
        size = width, int(rng.integers(1, 9))
        shape = size[1] * 2 + int(rng.integers(1, 20)), columns, channels
        padded = noise(rng, (shape[0], columns + 1, channels), dtype)
        image, box = padded[:, 1:], pick(rng, (None, random_box(rng, shape[1::-1])))
        exact = reference.in_float64(image, size, "bilinear", box, antialias=False)
        results = [
            interpolated(each, size, box=box)
            for each in (fenced(padded)[:, 1:], fenced(image), fenced(image, at_end=False))
        ]
        reference.assert_close(results[0], exact, image)
        assert_same_bits(results[1], results[0])
        assert_same_bits(results[2], results[0])
    assert "Bilinear" in kernels_run


@pytest.mark.parametrize("dtype", TYPES)
def test_rows_of_several_panels(every_build, rng, dtype):
    """The samples rise evenly, so each result is its own position."""
    ramp = np.arange(100).repeat(3).reshape(1, 100, 3).repeat(3, 0).astype(dtype)
    positions = ((np.arange(12_000) + 0.5) / 120 - 0.5).clip(0, 99)
    result = interpolated(np.stack([ramp, ramp[:, ::-1]]), (12_000, 1), layout="NHWC")
    tolerance = 1e-4 if dtype[0] == "f" else 0.501
    assert abs(result[0] - positions[:, None]).max() < tolerance
    assert abs(result[1] - positions[::-1, None]).max() < tolerance


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_only_samples_with_a_weight_spread_what_is_not_finite(isa, rng, dtype):
    for channels in (1, 2, 3, 4):
        image = awkward(rng, (27, 45, channels), dtype)
        result = interpolated(image, (15, 9))  # which falls on every third sample
        np.testing.assert_array_equal(result, image[1::3, 1::3])
        np.testing.assert_array_equal(interpolated(image, (135, 81))[1::3, 1::3], image)
        nans = result[np.isnan(result)]
        assert_same_bits(nans, np.full(nans.shape, np.nan, dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_largest_floats_stay_finite(isa, dtype):
    image = np.full((7, 31), np.finfo(dtype).max, dtype)
    assert np.isfinite(interpolated(image, (9973, 101))).all()


def test_ties_round_to_even():
    pairs = np.array([[0, 1, 1, 2, -2, -1, -3, -2]], "i2")
    assert interpolated(pairs, (4, 1)).tolist() == [[0, 2, -2, -2]]
