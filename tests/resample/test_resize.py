import numpy as np
import pytest
from PIL import Image

import imgops
from imgops._core.averaging import _SRGB_TYPES
from imgops.resample import _plan

from ..support.buffers import assert_gives, assert_same_bits, call_padded
from ..support.samples import AVERAGED_TYPES, VECTOR_WIDTHS, awkward, noise, pick, random_box
from . import reference
from .reference import assert_close

FILTERS = list(reference.FILTERS)
needs_pillow_13 = pytest.mark.skipif(
    not Image.__version__.startswith("13."), reason="Pillow 13 defines these bytes"
)


def random_resize(rng, width, dtype, channels=None):
    channels = channels or pick(rng, (1, 1, 2, 3, 4, 5, 8, 16))
    image = noise(rng, (rng.integers(1, 45), width, channels), dtype)
    size = pick(rng, (*VECTOR_WIDTHS, width)), int(rng.integers(1, 45))
    return image, size, pick(rng, FILTERS), random_box(rng, (width, image.shape[0]))


def resized(image, size, *args, **options):
    like = np.empty((size[1], size[0], *image.shape[2:]), image.dtype)
    return call_padded(imgops.resize, image, size, *args, expected=like, **options)


def test_bytes_equal_the_fixed_point_reference(every_build, rng):
    for width in VECTOR_WIDTHS * 4:
        image, size, filter, box = random_resize(rng, width, "u1")
        image = pick(rng, (image, image // 128 * 255))
        expected = reference.as_pillow_13(image, size, filter, box)
        assert_gives(expected, imgops.resize, image, size, filter, box=box)


@needs_pillow_13
def test_bytes_equal_pillow_13(every_build, rng):
    for _ in range(500):
        longest = pick(rng, (4, 40, 300))
        width, height, *size = rng.integers(
            1, [longest, longest, *[pick(rng, (9, 90))] * 2]
        ).tolist()
        mode = pick(rng, ("L", "RGB", "CMYK"))
        image = Image.frombytes(mode, (width, height), rng.bytes(4 * width * height))
        options = {"box": random_box(rng, image.size), "reducing_gap": pick(rng, (None, 1, 1.7, 3))}
        filter = int(rng.integers(8))
        expected = image.resize(size, filter, **options)
        assert imgops.resize(image, size, filter, **options) == expected, (image, size, options)
        assert_gives(
            np.asarray(expected), imgops.resize, np.asarray(image), size, filter, **options
        )


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize("dtype", list(AVERAGED_TYPES), ids=str)
def test_every_type_is_close_to_float64(every_build, rng, dtype, antialias):
    if dtype == "u1" and antialias:
        pytest.skip("these bytes are Pillow's, rounded between the passes")
    for width in VECTOR_WIDTHS:
        image, size, filter, box = random_resize(rng, width, dtype)
        exact = reference.in_float64(image, size, filter, box, antialias)
        assert_close(resized(image, size, filter, box=box, antialias=antialias), exact, image)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((1, 100_000), (1, 100_000)),
        ((100_000, 1), (100_000, 1)),
        ((3, 20_000, 3), (1, 3)),
        ((20_000, 3, 3), (2, 1)),
        ((900, 3000, 4), (2000, 20)),
        ((40, 700, 3), (9000, 50)),
    ],
)
def test_extreme_shapes(isa, rng, shape, size, dtype):
    image = noise(rng, shape, dtype)
    if dtype == "u1":
        assert_same_bits(
            resized(image, size, "lanczos"), reference.as_pillow_13(image, size, "lanczos")
        )
    else:
        assert_close(
            resized(image, size, "lanczos"), reference.in_float64(image, size, "lanczos"), image
        )


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_a_gap_averages_cells_without_rounding(every_build, rng, dtype):
    image = noise(rng, (60, 91, 3), dtype)
    columns = [image[:, x : x + 4].mean(1, np.float64) for x in range(0, 91, 4)]
    cells = np.stack(columns, 1).reshape(20, 3, 23, 3).mean(1)
    exact = reference.in_float64(cells, (11, 10), "bicubic", (0, 0, 91 / 4, 20))
    assert_close(resized(image, (11, 10), reducing_gap=2), exact, image)


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("dtype", list(_SRGB_TYPES), ids=str)
def test_alpha_and_linear_light(every_build, rng, dtype, alpha, linear):
    if not (alpha or linear):
        pytest.skip("the plain resize")
    white = 1 if dtype.kind == "f" else np.iinfo(dtype).max
    for width in VECTOR_WIDTHS[::3]:
        image, size, filter, box = random_resize(rng, width, dtype, pick(rng, (2, 3, 4)))
        image = (rng.random(image.shape) ** 3 * white).astype(dtype)
        # Dividing by an alpha that ringing has brought near 0 has no bounded error.
        filter = pick(rng, ("box", "bilinear", "hamming")) if alpha else filter
        values = image / np.float64(white)
        colours = slice(None, -1 if alpha else None)
        if linear:
            values[..., colours] = reference.to_linear(values[..., colours])
        if alpha:
            values[..., colours] *= values[..., -1:]
        exact = reference.in_float64(values, size, filter, box)
        actual = resized(image, size, filter, box=box, alpha=alpha, linear=linear)
        if alpha:
            visible = actual[..., -1:] != 0
            exact[..., colours] *= visible / np.where(visible, exact[..., -1:], 1)
        if linear:
            exact[..., colours] = reference.from_linear(exact[..., colours])
        assert_close(actual, exact * white, np.array(white, dtype))


def test_flat_pictures_keep_their_value_in_linear_light(isa):
    flats = np.broadcast_to(np.arange(256, dtype="u1")[:, None, None], (256, 9, 9))
    for filter in FILTERS:
        assert_same_bits(
            imgops.resize(flats, (4, 5), filter, linear=True, layout="NHW"), flats[:, :5, :4]
        )


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_only_real_weights_spread_nan_and_infinity(every_build, rng, dtype):
    for size in [(31, 21), (10, 63), (90, 7), (30, 9)]:
        for filter in ("box", "bilinear", "bicubic"):
            image = noise(rng, (21, 30), dtype)
            image[10, 13], image[0, 29] = -np.nan, np.inf
            across, down = reference.both_weights(image.shape, size, filter)
            actual = resized(image, size, filter)
            assert_same_bits(
                ~np.isfinite(actual), (down != 0) @ ~np.isfinite(image) @ (across.T != 0)
            )
            assert not np.signbit(actual[np.isnan(actual)]).any()


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "f4", "i8", "c16"])
def test_nearest_copies_any_type(every_build, rng, dtype):
    for width in VECTOR_WIDTHS:
        image, size, _, box = random_resize(rng, width, dtype)
        numbered = np.arange(image.shape[0] * width, dtype="i4").reshape(-1, width)
        chosen = np.asarray(Image.fromarray(numbered).resize(size, Image.Resampling.NEAREST, box))
        expected = image.reshape(numbered.size, -1)[chosen]
        assert_gives(expected, imgops.resize, image, size, "nearest", box=box, alpha=True)
        columns, rows = (np.arange(size[i]) * image.shape[1 - i] // size[i] for i in (0, 1))
        assert_gives(image[rows][:, columns], imgops.resize, image, size, "nearest_floor")


@pytest.mark.parametrize("dtype", list(AVERAGED_TYPES), ids=str)
def test_the_same_size_is_a_copy(rng, dtype):
    image = awkward(rng, (9, 7, 4), dtype)
    assert_same_bits(imgops.resize(image, (7, 9), "mks2021", alpha=True), image)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_packing_sparse_rows_changes_no_bit(every_build, plans_afresh, monkeypatch, rng, dtype):
    for width in VECTOR_WIDTHS:
        channels = pick(rng, (1, 2, 3, 4, 5))
        shape = rng.integers(1, 40), width * rng.integers(1, 30) + rng.integers(9), channels
        image, size = awkward(rng, shape, dtype), (width, int(rng.integers(1, 30)))
        options = {"antialias": False, "box": random_box(rng, shape[1::-1])}
        filter = pick(rng, FILTERS)
        monkeypatch.setattr(_plan, "MOST_SKIPPED_SAMPLES", np.inf)
        expected = imgops.resize(image, size, filter, **options)
        monkeypatch.setattr(_plan, "MOST_SKIPPED_SAMPLES", -np.inf)
        assert_gives(expected, imgops.resize, image, size, filter, **options)


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_table_of_light_changes_no_bit(every_build, rng, dtype, alpha):
    """Only a large picture gets one."""
    image, options = noise(rng, (20_001, 5, 4), dtype), {"linear": True, "alpha": alpha}
    expected = imgops.resize(image[:20], (3, 20), "bicubic", **options)
    assert_same_bits(imgops.resize(image, (3, len(image)), "bicubic", **options)[:20], expected)
