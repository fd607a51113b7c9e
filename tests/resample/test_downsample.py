from fractions import Fraction

import numpy as np
import pytest

import imgops
from imgops.resample._bins import _TYPES

from ..support.buffers import assert_gives, call_padded
from ..support.samples import awkward, noise, noise_image, pick


def blocks_of(image, across, down):
    height, width = len(image) // down, image.shape[1] // across
    return image[: height * down, : width * across].reshape(height, down, width, across, -1)


@pytest.mark.parametrize("dtype", _TYPES, ids=str)
def test_means_and_sums(every_build, rng, dtype):
    for _ in range(12):
        factor = pick(rng, (1, 2, 2, 3, 4, 17)), pick(rng, (1, 2, 3, 16))
        shape = int(rng.integers(16, 40)), pick(rng, (17, 70, 1100)), pick(rng, (1, 1, 3))
        cells = factor[0] * factor[1]
        if dtype.kind == "f":
            image = noise(rng, shape, dtype)
            exact = blocks_of(image, *factor).mean((1, 3), "f8")
            actual = call_padded(imgops.downsample, image, factor, expected=exact.astype(dtype))
            np.testing.assert_allclose(actual, exact, np.finfo(dtype).eps, 1e-7)
            continue
        image = awkward(rng, (shape[0], min(shape[1], 70), shape[2]), dtype)
        sums = blocks_of(image, *factor).sum((1, 3), "i8")
        means = np.array([round(Fraction(total, cells)) for total in sums.ravel().tolist()], dtype)
        assert_gives(means.reshape(sums.shape), imgops.downsample, image, factor)
        np.testing.assert_array_equal(imgops.downsample(image, factor, method="sum"), sums)
        clamped = imgops.downsample(image, factor, method="sum", dtype="i2")
        np.testing.assert_array_equal(clamped, sums.clip(-32768, 32767))


def test_faint_counts_keep_their_flux(rng):
    counts = rng.poisson(3, (600, 600)).astype("u2")
    assert abs(imgops.downsample(counts).mean() - counts.mean()) < 0.01


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_the_largest_floats_and_nan(dtype):
    row = np.array([[np.finfo(dtype).max] * 2 + [np.nan, 1, np.inf, 1]], dtype)
    np.testing.assert_array_equal(imgops.downsample(row, (2, 1)), row[:, ::2])
    assert imgops.downsample(row, (2, 1), dtype="u8")[0, 1:].tolist() == [0, 2**64 - 1]


@pytest.mark.parametrize(
    ("mode", "summed"), [("L", "I;16"), ("I;16", "I"), ("F", "F"), ("RGB", None)]
)
def test_images(rng, mode, summed):
    image = noise_image(rng, mode, (21, 14))
    np.testing.assert_array_equal(
        imgops.downsample(image, 3), imgops.downsample(np.asarray(image), 3)
    )
    if summed:
        assert imgops.downsample(image, method="sum").mode == summed


@pytest.mark.parametrize("factor", [0, 1.5, (2, 2, 2), 9, (1024, 1025)])
def test_a_bad_factor(factor):
    with pytest.raises((TypeError, ValueError), match="factor must be"):
        imgops.downsample(np.zeros((8, 8), "u1"), factor)
