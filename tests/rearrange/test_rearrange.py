from itertools import product

import numpy as np
import pytest

import imgops

from ..support.buffers import assert_gives, assert_same_bits
from ..support.samples import VECTOR_WIDTHS, noise, pick

TYPES = ["?", "u1", "f2", "f4", "i8", "c16"]


def slow_depth_to_space(deep, block, order):
    """For NCHW."""
    images, depth, height, width = deep.shape
    channels = depth // block**2
    spatial = np.empty((images, channels, height * block, width * block), deep.dtype)
    for c, i, j in np.ndindex(channels, block, block):
        k = (i * block + j) * channels + c if order == "DCR" else (c * block + i) * block + j
        spatial[:, c, i::block, j::block] = deep[:, k]
    return spatial


def check_both_ways(deep, block, order):
    spatial = slow_depth_to_space(deep, block, order)
    for layout, axes in [("NCHW", (0, 1, 2, 3)), ("NHWC", (0, 2, 3, 1))]:
        a, b, options = deep.transpose(axes), spatial.transpose(axes), {"layout": layout}
        assert_gives(b, imgops.depth_to_space, a, block, order=order, **options)
        assert_gives(a, imgops.space_to_depth, b, block, order=order, **options)


@pytest.fixture(params=["cached", "streaming"])
def stores(request, monkeypatch):
    if request.param == "streaming":
        monkeypatch.setattr(imgops.rearrange, "_STREAMING_BYTES", 0)


@pytest.mark.parametrize("dtype", TYPES)
def test_upsample(every_build, stores, rng, dtype):
    for width in (*VECTOR_WIDTHS, 5000):
        for channels in (1, 3, 4, pick(rng, (2, 5, 8, 16))):
            image = noise(rng, (3, width, channels), dtype)
            for across, down in [(2, 2), (pick(rng, (1, 3, 4, 7, 20)), pick(rng, (1, 3)))]:
                expected = image.repeat(down, 0).repeat(across, 1)
                assert_gives(expected, imgops.upsample, image, (across, down))


@pytest.mark.parametrize("order", ["DCR", "CRD"])
@pytest.mark.parametrize("dtype", TYPES)
def test_depth_to_space_and_back(every_build, stores, rng, dtype, order):
    for width in (*VECTOR_WIDTHS, 700):
        block, channels = pick(rng, (1, 2, 2, 3, 4)), pick(rng, (1, 2, 3, 4, 16, 33))
        deep = noise(rng, (2, channels * block**2, 3, width), dtype)
        check_both_ways(deep, block, order)


@pytest.mark.parametrize("order", ["DCR", "CRD"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_every_small_cell(isa, stores, rng, dtype, order):
    for block, channels in product(range(1, 6), range(1, 10)):
        deep = noise(rng, (1, channels * block**2, 2, pick(rng, (1, 16, 37, 400))), dtype)
        check_both_ways(deep, block, order)


@pytest.mark.parametrize("order", ["DCR", "CRD"])
def test_channel_blocks_keep_their_size(rng, order):
    def blocked(array):
        return np.moveaxis(array.reshape(2, -1, 4, *array.shape[2:]), 2, -1)

    deep = noise(rng, (2, 32, 3, 5), "f4")
    spatial, options = slow_depth_to_space(deep, 2, order), {"order": order, "layout": "NCHWc"}
    assert_same_bits(imgops.depth_to_space(blocked(deep), 2, **options), blocked(spatial))
    assert_same_bits(imgops.space_to_depth(blocked(spatial), 2, **options), blocked(deep))


def test_a_mosaic_gains_a_channel_axis():
    assert imgops.space_to_depth([[1, 2], [3, 4]], 2).tolist() == [[[1, 2, 3, 4]]]
