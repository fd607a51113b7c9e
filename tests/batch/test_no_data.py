"""NaN, and a file's no-data value, count in no window and stay where they were."""

import io

import numpy as np
import pytest
import tifffile

from imgops import batch

SAME_SIZE = [
    batch.Median(5),
    batch.Min(3),
    batch.Max(3),
    batch.Max((3, 3, 3)),
    batch.HotPixels(1),
    batch.Blur(2),
    batch.Sharpen(2),
    batch.Multiply(1),
    batch.Resize("100%"),
]
KINDS = [("f4", np.nan), ("f4", -9999), ("f4", np.finfo("f4").min), ("i2", -9999), ("u1", 0)]
KINDS += [("u2", 65535), ("i4", -(2**31))]


def holes():
    missing = np.random.default_rng(0).random((5, 40, 48)) < 0.01
    missing[:, :16, :16] = True
    return missing


def through(samples, value, *steps, **options):
    tags = [] if np.isnan(value) else [(42113, "s", 0, repr(float(value)), True)]
    tifffile.imwrite(file := io.BytesIO(), samples, photometric="minisblack", extratags=tags)
    with tifffile.TiffFile(
        io.BytesIO(batch.convert(file.getvalue(), steps, **options).data)
    ) as tiff:
        result, stated = tiff.asarray(), float(tiff.pages.first.tags.valueof(42113, "nan"))
    return result, np.isnan(result) | (result == stated)


def plateau(dtype, value):
    return np.where(holes(), value, 250).astype(dtype)


@pytest.mark.parametrize(("dtype", "value"), KINDS)
@pytest.mark.parametrize("step", SAME_SIZE, ids=lambda step: type(step).__name__)
def test_holes_stay_and_do_not_spread(step, dtype, value):
    result, missing = through(plateau(dtype, value), value, step)
    assert result.dtype == dtype and np.array_equal(missing, holes())
    np.testing.assert_allclose(result[~missing], 250, rtol=1e-5 * np.isnan(value))


@pytest.mark.parametrize(("dtype", "value"), KINDS)
@pytest.mark.parametrize("step", [batch.Resize("37%"), batch.Resize("170%"), batch.Bin(3)])
def test_a_new_size_has_no_heights_in_between(step, dtype, value):
    result, missing = through(plateau(dtype, value), value, step)
    assert missing[:, :3, :3].all() and 0.1 < missing.mean() < 0.2
    np.testing.assert_allclose(result[~missing], 250, rtol=1e-5 * np.isnan(value))


@pytest.mark.parametrize(("dtype", "value"), KINDS)
def test_a_top_hat_makes_no_new_holes_even_where_0_means_one(dtype, value):
    result, missing = through(plateau(dtype, value), value, batch.TopHat(15))
    assert np.array_equal(missing, holes()) and (result[~missing] == int(value == 0)).all()


def test_a_spike_beside_a_hole_is_sharpened():
    row = np.float32([[1, 1, np.nan, 5, 1, 1]])
    assert batch.Sharpen(1)(row)[0, 3] > 6


@pytest.mark.parametrize("value", [0, 65535, 7])
def test_eight_bits_keep_the_holes(value):
    samples = np.where(holes(), value, np.resize([1, 30000, 65534], holes().shape)).astype("u2")
    result, missing = through(samples, value, depth=8)
    assert result.dtype == "u1" and np.array_equal(missing, holes())


@pytest.mark.parametrize(("dtype", "value"), KINDS)
def test_an_overlay_is_not_mixed_with_a_hole(dtype, value):
    veil = batch.Overlay(np.zeros((40, 48), "u1"), opacity=0.5)
    result, missing = through(plateau(dtype, value), value, veil)
    assert np.array_equal(missing, holes()) and (result[~missing] == 125).all()


def test_a_palette_does_not_inherit_the_value(command):
    tags = [(42113, "s", 0, "0", True)]
    tifffile.imwrite("in/a.tif", plateau("u1", 0)[0], extratags=tags)
    assert "no-data value not kept" in command("--colors 4").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert 42113 not in tiff.pages.first.tags
