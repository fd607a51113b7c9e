from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

import imgops

from ..support.buffers import assert_gives, call_padded
from ..support.samples import AVERAGED_TYPES, awkward, noise, noise_image, pick


def blocks_of(image, across, down):
    height, width = len(image) // down, image.shape[1] // across
    return image[: height * down, : width * across].reshape(height, down, width, across, -1)


@pytest.mark.parametrize("dtype", [*AVERAGED_TYPES, np.dtype("i1"), np.dtype("u4")], ids=str)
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


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "f4"])
def test_alpha_weights_the_colours(every_build, rng, dtype):
    image = (rng.integers(0, 256, (12, 70, 4)) * (rng.random((12, 70, 4)) < 0.6)).astype(dtype)
    blocks = blocks_of(image.astype("f8"), 3, 2)
    alphas = blocks[..., 3:].mean((1, 3))
    colours = (blocks[..., :3] * blocks[..., 3:]).mean((1, 3)) / np.maximum(alphas, 1e-9)
    exact = np.dstack([colours * (alphas > (0 if dtype == "f4" else 0.5)), alphas])
    actual = call_padded(imgops.downsample, image, (3, 2), alpha=True, expected=exact.astype(dtype))
    np.testing.assert_allclose(actual, exact, 1e-6, 0 if dtype == "f4" else 0.5)
    planar = imgops.downsample(np.moveaxis(image, 2, 0), (3, 2), alpha=True, layout="CHW")
    np.testing.assert_array_equal(np.moveaxis(planar, 0, 2), actual)


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_an_images_hidden_colour_does_not_show(mode):
    image = Image.fromarray(np.array([[[255, 0], [40, 200]]], "u1")).convert(mode)
    assert imgops.downsample(image, (2, 1)).getpixel((0, 0))[-2:] == (40, 100)
    assert imgops.downsample(image, (2, 1), alpha=False).getpixel((0, 0))[-2:] == (148, 100)


def test_an_opaque_image_keeps_its_ties(rng):
    image = noise_image(rng, "RGB", (90, 80))
    expected = imgops.downsample(image, (3, 2)).convert("RGBA")
    assert imgops.downsample(image.convert("RGBA"), (3, 2)) == expected


def test_a_sum_is_not_weighted():
    with pytest.raises(ValueError, match="alpha=True needs method='mean'"):
        imgops.downsample(np.zeros((2, 2, 4), "u1"), method="sum", alpha=True)


def test_a_sum_of_float16_is_float32():
    total = imgops.downsample(np.full((4, 4), 60000, "f2"), 4, method="sum")
    np.testing.assert_array_equal(total, np.array([[960000]], "f4"), strict=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats_near_their_limit_stay_finite(isa, dtype):
    largest, least = np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal
    for side in range(1, 12):
        flat = np.full((side, 7), -largest, dtype)
        for method in ("mean", "sum"):
            result = imgops.downsample(flat, (7, side), method=method)
            np.testing.assert_allclose(result, -largest, 1e-14)
    rows = np.array([[largest, largest, -largest, -largest / 2], [least] * 4], dtype)
    sums = imgops.downsample(rows, (4, 1), method="sum")
    np.testing.assert_allclose(sums, [[largest / 2], [4 * least]], 1e-14)
