"""Small inputs that widely used tools get wrong."""

import numpy as np
import pytest
from PIL import Image

import imgops

from .support.samples import noise

CHECKER = np.indices((16, 16)).sum(0) % 2 == 1


def test_a_16_bit_median_is_exact():
    values = np.arange(60001, 60010, dtype="u2").reshape(3, 3)
    result = imgops.median_filter(Image.fromarray(values))
    assert (result.mode, result.getpixel((1, 1))) == ("I;16", 60005)


@pytest.mark.parametrize(
    ("flat", "size"),
    [
        (np.full((7, 7), 0.5001, "f4"), 7),
        (np.full((5, 5, 3), (0, 255, 0), "u1"), 3),
        (np.full((300, 300), 77, "u1"), 257),
        (np.full((9, 9), 77, "u2"), 2001),
    ],
)
def test_a_flat_picture_is_its_own_median(flat, size):
    np.testing.assert_array_equal(imgops.median_filter(flat, size), flat)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_large_even_window(rng, dtype):
    image = noise(rng, (1024, 1024), dtype)
    result = imgops.median_filter(image, 150)
    for y, x in rng.integers(75, 950, (20, 2)):
        assert result[y, x] == np.sort(image[y - 75 : y + 75, x - 75 : x + 75], None)[11250]


def test_nan_in_a_window():
    values = np.array([[np.nan, 2, 3], [4, 5, 6], [7, 8, 9]])
    assert np.isnan(imgops.median_filter(values)[1, 1])
    assert imgops.median_filter(values, nan="omit")[1, 1] == 6


def test_adjacent_hot_pixels():
    expected = np.full((5, 5), 100, "u2")
    expected[0, 4] = 103
    image = expected.copy()
    image[2, 1:3] = 60000
    np.testing.assert_array_equal(imgops.median_filter(image, threshold=50), expected)


def test_big_endian_samples_are_numbers():
    values = np.array([[200, 300]], ">u2")
    image = Image.frombytes("I;16B", (2, 1), values.tobytes())
    assert imgops.resize(values, (1, 1), "bilinear").item() == 250
    assert imgops.resize(image, (1, 1), "bilinear").getpixel((0, 0)) == 250


def test_nearest_samples_pixel_centres():
    assert imgops.resize([[0, 1, 2, 3, 4]], (3, 1), "nearest").tolist() == [[0, 2, 4]]


def test_half_the_light_is_188():
    assert (imgops.resize(CHECKER * np.uint8(255), (8, 8), "box", linear=True) == 188).all()


def test_hidden_colour_does_not_bleed():
    image = Image.frombytes("RGBA", (2, 1), bytes([255, 0, 0, 255, 0, 255, 0, 0]))
    assert imgops.resize(image, (1, 1)).getpixel((0, 0)) == (255, 0, 0, 128)


@pytest.mark.parametrize(
    ("colour", "alpha"), [((200, 100, 50, 3), None), ((200, 100, 50, 0), False)]
)
def test_faint_pixels_keep_their_colour(colour, alpha):
    result = imgops.resize(Image.new("RGBA", (9, 9), colour), (4, 5), alpha=alpha)
    assert result.getcolors() == [(20, colour)]


@pytest.mark.parametrize("mode", ["1", "P"])
def test_a_checker_of_indices_halves_to_grey(mode):
    result = imgops.resize(Image.fromarray(CHECKER).convert(mode), (8, 8), "lanczos")
    assert (np.abs(np.asarray(result) - 127.5) < 8).all()


def test_products_saturate_and_round():
    white = np.array([255], "u1")
    assert imgops.multiply(np.array([60000], "u2"), 1.2) == 65535
    assert imgops.multiply(np.array([-255], "i2"), 1, scale=1 / 255) == -1
    assert imgops.multiply(white, white, scale=1, dtype="i2") == 32767
    assert imgops.multiply(white, white, scale=1, dtype="i2", overflow="wrap") == -511
    assert imgops.multiply(np.array([300], "f2"), 300, scale=1 / 255) == 353


def test_a_gain_map_reaches_every_channel():
    picture, gains = np.full((3, 3, 3), 10, "u1"), np.arange(9.0).reshape(3, 3)
    np.testing.assert_array_equal(imgops.multiply(picture, gains), np.dstack([gains * 10] * 3))
