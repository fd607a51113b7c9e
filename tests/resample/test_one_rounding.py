"""`like_pillow=False`: within 1 of float64, with the same bytes on every build."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import imgops
from imgops._core import dispatch

from ..support.buffers import assert_gives
from ..support.samples import VECTOR_WIDTHS, noise, random_box
from .reference import FILTERS, assert_close, both_weights, in_float64


def resize(image, size, filter, **options):
    return imgops.resize(image, size, filter, like_pillow=False, **options)


def check(image, size, filter, **options):
    before, results = imgops.info()["isa"], []
    try:
        for isa in dispatch.ISAS:
            dispatch.use(isa)
            results.append(resize(image, size, filter, **options))
    finally:
        dispatch.use(before)
    assert_close(results[0], in_float64(image, size, filter, **options), image)
    assert all(np.array_equal(each, results[0]) for each in results)


def patterns(rng, shape, size, filter):
    """Noise, bars, and the black and white that pull the middle output furthest each way."""
    rows, columns = np.indices(shape)
    across, down = both_weights(shape, size, filter)
    worst = np.outer(down[size[1] // 2], across[size[0] // 2]) > 0
    bars = rows % 2, columns % 2, (rows + columns) % 2, columns // 7 % 2, rows * 2 // shape[0]
    yield noise(rng, shape, "u1")
    for pattern in (rng.random(shape) < 0.5, worst, ~worst, np.ones(shape), *bars):
        yield pattern.astype("u1") * np.uint8(255)


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((23, 31), (80, 67)),
        ((64, 90), (63, 45)),
        ((150, 170), (41, 37)),
        ((400, 330), (11, 13)),
        ((9, 10_000), (10, 7)),
        ((10_000, 9), (7, 10)),
        ((1000, 2000), (2, 1)),
    ],
)
def test_noise_and_patterns(rng, filter, shape, size):
    for image in patterns(rng, shape, size, filter):
        check(image, size, filter)


@pytest.mark.parametrize("filter", ["box", "lanczos", "mks2021"])
def test_colours_shrunk_a_thousand_times(rng, filter):
    for shape, size in [((6, 12_000), (12, 4)), ((12_000, 6), (4, 12))]:
        for channels in (2, 3, 4):
            check(np.dstack([*patterns(rng, shape, size, filter)][:channels]), size, filter)


@given(
    st.tuples(st.integers(1, 90), st.integers(1, 200), st.integers(1, 6)),
    st.tuples(st.integers(1, 130), st.integers(1, 70)),
    st.sampled_from(list(FILTERS)),
    st.booleans(),
    st.integers(0, 2**32),
)
def test_properties(shape, size, filter, antialias, seed):
    rng = np.random.default_rng(seed)
    box = random_box(rng, shape[1::-1])
    check(noise(rng, shape, "u1"), size, filter, box=box, antialias=antialias)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_every_width_stays_in_its_buffers(every_build, rng, channels):
    for width in VECTOR_WIDTHS:
        image = noise(rng, (21, 2 * width + 1, channels), "u1")
        expected = resize(image, (width, 9), "lanczos")
        assert_close(expected, in_float64(image, (width, 9), "lanczos"), image)
        assert_gives(expected, resize, image, (width, 9), "lanczos")


def test_threads_and_images_change_nothing(every_build, rng):
    image = noise(rng, (300, 700, 3), "u1")
    results = resize(image, (333, 140), "bicubic"), resize(Image.fromarray(image), (333, 140), 3)
    imgops.set_num_threads(1)
    for result in results:
        np.testing.assert_array_equal(result, resize(image, (333, 140), "bicubic"))
