"""Transforms, transposes and deep resizes, beside stock Pillow."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from imgops import pil
from imgops._core.kernels import tiles
from imgops.pil import kernels
from imgops.pil._cores import pillow_fuses

from ..support.buffers import fenced, raster_of
from ..support.samples import (
    ALL_MODES,
    MAPPED_MODES,
    at_an_odd_address,
    awkward,
    noise_image,
    photo,
    pick,
)
from .support import compare, method, random_size

FILTERS = NEAREST, BILINEAR, BICUBIC = [Image.Resampling(number) for number in (0, 2, 3)]
AFFINE, EXTENT, PERSPECTIVE, QUAD = (Image.Transform(number) for number in range(4))
WILD = (
    np.nan,
    np.inf,
    -np.inf,
    1e308,
    -1e308,
    1e99,
    2.0**31,
    -(2.0**31),
    32767.9,
    1e-320,
    0,
    10**30,
)
each_mode = pytest.mark.parametrize("mode", ALL_MODES)


def random_fill(rng, mode):
    bands = Image.getmodebands(mode)
    colour = tuple(rng.integers(256, size=bands).tolist())
    return pick(rng, (None, colour if bands > 1 else colour[0]))


def random_matrix(rng, length):
    """Often of round numbers, whose results are whole but for rounding errors."""
    matrix = rng.normal([1, 0, 0, 0, 1, 0, 0, 0], [0.6, 0.6, 9, 0.6, 0.6, 9, 0.003, 0.003])
    if steps := pick(rng, (0, 0, 1, 2, 3, 10)):
        matrix[:6] = np.rint(matrix[:6] * steps) / steps
    return pick(rng, (matrix, matrix.tolist(), matrix.astype("f4")))[:length]


@each_mode
def test_rotate(isa, rng, mode):
    for _ in range(60):
        image = noise_image(rng, mode, random_size(rng))
        angle = pick(rng, (rng.uniform(-400, 400), int(rng.integers(-8, 9)) * 45, 30, 1e-9))
        centre, shift = (pick(rng, (None, tuple(rng.integers(-9, 99, 2) / 2))) for _ in range(2))
        options = pick(rng, FILTERS), rng.random() < 0.5, centre, shift, random_fill(rng, mode)
        compare(method("rotate", angle, *options), image)


@each_mode
def test_transform(isa, rng, mode):
    for _ in range(80):
        kind, length = pick(
            rng, [(AFFINE, 6), (AFFINE, 8), (PERSPECTIVE, 8)] * 2 + [(EXTENT, 4), (QUAD, 8)]
        )
        data = random_matrix(rng, length)
        if kind == EXTENT:
            data = rng.uniform(-9, 99, 4).tolist()
        options = data, pick(rng, FILTERS), 1, random_fill(rng, mode)
        compare(
            method("transform", random_size(rng), kind, *options),
            noise_image(rng, mode, random_size(rng)),
        )


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_degenerate_matrices(rng, mode):
    image = noise_image(rng, mode, (31, 23))
    for _ in range(400):
        kind, matrix = pick(rng, (AFFINE, PERSPECTIVE)), [*map(float, random_matrix(rng, 8))]
        for place in rng.integers(8, size=rng.integers(1, 5)):
            matrix[place] = pick(rng, (*WILD, 0, 0, -0.05))
        compare(method("transform", (40, 30), kind, matrix, pick(rng, FILTERS)), image)


@pytest.mark.parametrize(
    "arguments",
    [
        (AFFINE, (1, 0.1, 0, 0, 1)),
        (AFFINE, (1, "0", 0, 0, 1, 0)),
        (AFFINE, (1, 10**400, 0, 0, 1, 0)),
        (AFFINE, (1, 0.1, 0, 0, 1, 0), Image.Resampling.LANCZOS),
        (AFFINE, (1, 0.1, 0, 0, 1, 0), 2.0),
        (AFFINE, np.ones((6, 2))),
        (EXTENT, (0, 0, 9, 9, 9), BILINEAR),
        (Image.Transform.MESH, [((0, 0, 50, 40), (0, 0, 0, 9, 9, 9, 9, 0))], BILINEAR),
        (9, (1, 0, 0, 0, 1, 0)),
    ],
)
@pytest.mark.parametrize("mode", ["P", "RGB"])
def test_odd_arguments(rng, mode, arguments):
    compare(
        method("transform", (50, 40), *arguments), noise_image(rng, mode, (9, 9)), may_refuse="."
    )


@pytest.mark.parametrize("channels", [1, 4])
def test_a_warp_reads_only_its_source_whatever_the_matrix(isa, rng, channels):
    for number in range(300):
        shape = 1, int(rng.integers(1, 9)), channels * int(rng.integers(1, 9))
        source = fenced(np.full(shape, 7, "u1"), number % 2)
        result = np.zeros((1, 5, 40 * channels), "u1")
        rasters = raster_of(source, channels), raster_of(result, channels)
        matrix = [pick(rng, (value, value, pick(rng, WILD))) for value in random_matrix(rng, 8)]
        tiles.run(1, kernels.warp.Warp, *rasters, matrix[: pick(rng, (6, 8))], pick(rng, (1, 2, 4)))
        fixed = rng.integers(-(2**31), 2**31, 6) >> rng.integers(0, 20, 6)
        tiles.run(1, kernels.warp.SteppedWarp, *rasters, fixed.tolist())
        assert set(result.flat) <= {0, 7}


@each_mode
def test_transpose(isa, rng, mode):
    for size in [*(random_size(rng) for _ in range(8)), (259, 131), (1, 1), (0, 3)]:
        for turn in Image.Transpose:
            compare(method("transpose", turn), noise_image(rng, mode, size))
    for odd in (7, -1, "1", 2.0, None):
        compare(method("transpose", odd), noise_image(rng, mode, (3, 3)), may_refuse=".")


@pytest.mark.parametrize("mode", MAPPED_MODES)
def test_a_mapped_picture_on_every_build(every_build, kernels_run, rng, mode):
    image = at_an_odd_address(noise_image(rng, mode, (497, 290)))
    calls = [method("transpose", turn) for turn in (2, 3, 4)]
    calls += [method("rotate", 33, filter) for filter in FILTERS[: 1 if "16" in mode else 3]]
    expected = [call(image) for call in calls]
    pil.install()
    for call, stock in zip(calls, expected, strict=True):
        kernels_run.clear()
        assert call(image) == stock
        assert {"Turn", "Mirror", "Warp", "SteppedWarp"} & {*kernels_run}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_transpose(orientation):
    image = photo()
    exif = Image.Exif()
    exif[0x0112] = orientation
    image.info["exif"] = exif.tobytes()
    compare(ImageOps.exif_transpose, image)


@pytest.mark.parametrize("dtype", ["f4", "i4", "u2"])
def test_deep_resizes_of_ordinary_and_extreme_samples(every_build, kernels_run, rng, dtype):
    for number in range(60):
        shape = random_size(rng)
        samples = awkward(rng, shape, dtype) if number % 2 else rng.uniform(0, 65535, shape)
        if dtype == "i4":
            samples = samples // pick(rng, (1, 4, -8))
        image, size = Image.fromarray(samples.astype(dtype)), random_size(rng)
        size = pick(rng, (size, size, (image.width, size[1]), (size[0], image.height)))
        compare(method("resize", size, pick(rng, [*Image.Resampling][1:])), image)
    kernels_run.clear()
    pil.resize(Image.fromarray(np.ones((200, 200), dtype)), (90, 90))
    assert bool(kernels_run) != pillow_fuses()
