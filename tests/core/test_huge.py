"""Offsets beyond 32 bits. These need 10 GB of memory, so they run only with IMGOPS_HUGE=1."""

import os

import numpy as np
import pytest

import imgops

pytestmark = pytest.mark.skipif(os.environ.get("IMGOPS_HUGE") != "1", reason="needs 10 GB")

SIDE = 46_400  # its square is just over 2 ** 31


@pytest.fixture(scope="module")
def image():
    tile = np.random.default_rng(0).integers(0, 256, (SIDE // 100, SIDE // 100), "u1")
    return np.tile(tile, (100, 100))


@pytest.mark.parametrize(
    "operation",
    [
        lambda image: imgops.median_filter(image, 5),
        lambda image: imgops.median_filter(image, 17, threshold=9),
        lambda image: imgops.min_filter(image, 9),
        lambda image: imgops.multiply(image, image),
        lambda image: imgops.resize(image, (len(image) // 2,) * 2, "lanczos"),
        lambda image: imgops.resize(image, (len(image) // 2,) * 2, "nearest"),
        lambda image: imgops.upsample(image, (1, 2)),
        lambda image: imgops.space_to_depth(image, 2),
    ],
)
def test_the_far_corner(image, operation):
    np.testing.assert_array_equal(
        operation(image)[-40:, -40:], operation(image[-200:, -200:])[-40:, -40:]
    )


def test_one_long_row(image):
    row = image.reshape(1, -1)
    for operation in (imgops.median_filter, imgops.upsample):
        size = 3 if operation is imgops.median_filter else (2, 1)
        np.testing.assert_array_equal(
            operation(row, size)[:, -40:], operation(row[:, -200:], size)[:, -40:]
        )
