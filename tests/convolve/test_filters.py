import numpy as np
import pytest
from PIL import Image

import imgops

from ..rank.reference import PAD_MODES
from ..support.buffers import assert_gives, assert_same_bits, call_padded
from ..support.samples import AVERAGED_TYPES, VECTOR_WIDTHS, noise, noise_image, photo, pick
from . import reference
from .reference import assert_close, largest

BLURS = {
    "gaussian": lambda image, **options: imgops.gaussian_filter(image, 1.5, **options),
    "mean": lambda image, **options: imgops.mean_filter(image, 13, **options),
    "sharpen": lambda image, **options: imgops.sharpen(image, 1.5, **options),
}
each_blur = pytest.mark.parametrize("blur", BLURS.values(), ids=BLURS)
each_type = pytest.mark.parametrize("dtype", AVERAGED_TYPES, ids=str)


def pictures(rng, dtype):
    for width in (*VECTOR_WIDTHS, 300):
        shape = int(rng.integers(1, 30)), width, pick(rng, (1, 1, 2, 3, 4, 5))
        yield noise(rng, shape, dtype), {"border": pick(rng, [*PAD_MODES]), "fill": 77}


@each_type
def test_gaussian(every_build, rng, dtype):
    for image, edge in pictures(rng, dtype):
        sigmas = [pick(rng, (0, 0.1, 0.5, 1, 2.2, 9)) for _ in range(2)]
        actual = call_padded(imgops.gaussian_filter, image, sigmas, expected=image, **edge)
        assert_close(actual, reference.gaussian(image, sigmas, **edge), largest(image, 77))


@each_type
def test_mean(every_build, rng, dtype):
    for image, edge in pictures(rng, dtype):
        size = rng.integers(1, pick(rng, (5, 20, 90)), 2).tolist()
        if dtype.kind != "f" and dtype.itemsize <= 2:
            expected = reference.rounded_mean(image, size, **edge)
            assert_gives(expected, imgops.mean_filter, image, size, **edge)
        else:
            actual = call_padded(imgops.mean_filter, image, size, expected=image, **edge)
            assert_close(actual, reference.mean(image, size, **edge), largest(image, 77))


@each_type
def test_correlate(every_build, rng, dtype):
    for image, edge in pictures(rng, dtype):
        weights = rng.normal(size=rng.integers(1, 9, 2)) / 4
        weights[rng.random(weights.shape) < pick(rng, (0, 0.5))] = 0
        weights += weights[::-1, ::-1] * rng.integers(2)
        if rng.random() < 0.4:
            weights, whole = (weights[0], weights[:, 0]), np.outer(weights[:, 0], weights[0])
        else:
            whole = weights
        like = np.empty(image.shape, pick(rng, [dtype, dtype, *AVERAGED_TYPES]))
        options = {"expected": like, "dtype": like.dtype, **edge}
        actual = call_padded(imgops.correlate, image, weights, **options)
        scale = largest(image, 77) * np.abs(whole).sum()
        assert_close(actual, reference.correlate(image, whole, **edge), scale)


@each_type
def test_sharpen(every_build, rng, dtype):
    for image, edge in pictures(rng, dtype):
        sigma, amount = pick(rng, (0, 0.6, 2)), pick(rng, (0, 0.5, 1, 7, -1))
        threshold, border = pick(rng, (0, largest(image) / 5)), edge["border"]
        options = {"expected": image, "threshold": threshold, "border": border}
        actual = call_padded(imgops.sharpen, image, sigma, amount, **options)
        detail = image - reference.gaussian(image, (sigma, sigma), border=border)
        exact = image + amount * detail * (abs(detail) > threshold)
        is_clear = abs(abs(detail) - threshold) > 1e-5 * largest(image)
        assert_close(actual[is_clear], exact[is_clear], largest(image) * (1 + 2 * abs(amount)))


@pytest.mark.parametrize("border", PAD_MODES)
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
def test_the_largest_windows_on_a_picture_of_several_panels(rng, dtype, border):
    edge = {"border": border, "fill": 9}
    for shape in [(3, 9000, 1), (2100, 3, 2), (50, 700, 3)]:
        image = noise(rng, shape, dtype)
        blurred = imgops.gaussian_filter(image, (9, 250), **edge)
        assert_close(blurred, reference.gaussian(image, (9, 250), **edge), largest(image))
        for size in [(2001, 4), (18, 2001)] if shape[0] != 50 else [(300, 300)]:
            means = imgops.mean_filter(image, size, **edge)
            if dtype == "f4":
                assert_close(means, reference.mean(image, size, **edge), largest(image))
            else:
                assert_same_bits(means, reference.rounded_mean(image, size, **edge))


@pytest.mark.parametrize("channels", [1, 2, 3])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_wide_and_low_means(isa, rng, dtype, channels):
    image = noise(rng, (5, 150, channels), dtype)
    for size in ((16, 2), (17, 1), (17, 15), (32, 8), (33, 7), (33, 8), (65, 3), (256, 1)):
        assert_gives(reference.rounded_mean(image, size), imgops.mean_filter, image, size)


def test_the_largest_mean_of_the_largest_samples_is_exact(isa, rng):
    image = rng.integers(65533, 65536, (3, 4), "u2")
    expected = reference.rounded_mean(image, (2000, 2001), "wrap")
    assert_gives(expected, imgops.mean_filter, image, (2000, 2001), border="wrap")


@each_type
@pytest.mark.parametrize("linear", [False, True])
def test_alpha_and_light(isa, rng, dtype, linear):
    if linear and dtype.kind == "i":
        pytest.skip("signed samples are not sRGB")
    white = 1 if dtype.kind == "f" else np.iinfo(dtype).max
    for channels in (2, 3, 4):
        image = (rng.uniform(0.05, 1, (19, 37, channels)) * white).astype(dtype)
        options = {"alpha": channels != 3, "border": pick(rng, [*PAD_MODES]), "fill": white}
        exact = reference.gaussian(image, (1, 2), linear=linear, **options)
        assert_close(imgops.gaussian_filter(image, (1, 2), linear=linear, **options), exact, white)
        exact = reference.mean(image, (4, 5), **options)
        assert_close(imgops.mean_filter(image, (4, 5), **options), exact, white)


@each_blur
@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_hidden_colour_does_not_bleed(rng, blur, mode):
    samples = np.array(noise_image(rng, mode, (40, 30)))
    hidden = rng.random((30, 40)) < 0.5
    samples[hidden, -1] = 0
    repainted = samples.copy()
    repainted[hidden, :-1] ^= 0xFF
    a, b = (np.asarray(blur(Image.fromarray(each))) for each in (samples, repainted))
    assert_same_bits(a[a[..., -1] > 0], b[b[..., -1] > 0])
    assert_same_bits(blur(samples, alpha=True), a)


def test_sharpen_leaves_alpha_alone(rng):
    image = noise_image(rng, "RGBA", (40, 30))
    sharp = imgops.sharpen(image)
    assert sharp != image
    assert sharp.getchannel("A") == image.getchannel("A")


@each_blur
@each_type
def test_a_flat_picture_keeps_its_value(isa, rng, blur, dtype):
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    for value in (limits.min, limits.max, *noise(rng, 20, dtype)):
        image = np.full((9, 40), value, dtype)
        assert_same_bits(blur(image), image)


@pytest.mark.parametrize("sigma", [0.13, 0.3, 1, 2, 3.3, (6.6, 0), (0, 6.6)])
def test_fixed_point_keeps_every_level_and_the_hardest_edges(isa, rng, sigma):
    levels = np.broadcast_to(np.arange(256, dtype="u1")[:, None, None], (256, 3, 40))
    assert_same_bits(imgops.gaussian_filter(levels, sigma, layout="NHW"), levels.copy())
    image = rng.integers(0, 2, (200, 200, 1), "u1") * np.uint8(255)
    exact = reference.gaussian(image, np.broadcast_to(sigma, 2))
    assert abs(imgops.gaussian_filter(image, sigma) - exact).max() < 0.75


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_rounding_has_no_bias(rng, dtype):
    image = noise(rng, (300, 300, 1), dtype)
    for sigma in (0.8, 12):
        error = imgops.gaussian_filter(image, sigma) - reference.gaussian(image, (sigma, sigma))
        assert abs(error.mean()) < 0.01


@each_blur
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_nan_spoils_only_its_own_windows(isa, rng, blur, dtype, bad):
    image = noise(rng, (60, 90), dtype)
    expected = blur(image)
    image[30, 41] = bad
    actual = blur(image)
    outside = np.ones(image.shape, bool)
    outside[24:37, 35:48] = False
    assert_same_bits(actual[outside], expected[outside])
    if blur is not BLURS["sharpen"]:
        np.testing.assert_array_equal(actual[~outside], bad)


def test_a_weight_of_zero_spreads_no_nan():
    row = np.array([[1, np.nan, 3, 4]], "f4")
    np.testing.assert_array_equal(imgops.correlate(row, [[0, 0, 1]]), [[np.nan, 3, 4, 4]])
    assert imgops.correlate(row, [[0, 0, 1]], dtype="u1").tolist() == [[0, 3, 4, 4]]


@each_blur
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK", "I;16", "I;16B", "I", "F"])
def test_an_image_is_like_its_array(rng, blur, mode):
    image = noise_image(rng, mode, (45, 20))
    result = blur(image)
    assert (result.mode, result.info) == (mode, image.info)
    np.testing.assert_array_equal(result, blur(np.asarray(image), alpha=mode in ("LA", "RGBA")))


@pytest.mark.parametrize("border", PAD_MODES)
def test_agreement_with_scipy(border):
    ndimage = pytest.importorskip("scipy.ndimage")
    image, weights = np.asarray(photo().convert("F"), "f8")[:90], np.arange(12.0).reshape(3, 4)
    ours, theirs = {"border": border, "fill": 5}, {"mode": border.replace("replicate", "nearest")}
    for actual, expected in [
        (imgops.gaussian_filter(image, (1, 3), **ours), (ndimage.gaussian_filter, (3, 1))),
        (imgops.mean_filter(image, (4, 7), **ours), (ndimage.uniform_filter, (7, 4))),
        (imgops.correlate(image, weights, **ours), (ndimage.correlate, weights)),
    ]:
        np.testing.assert_allclose(actual, expected[0](image, expected[1], cval=5, **theirs), 1e-12)


@pytest.mark.parametrize("function", [imgops.gaussian_filter, imgops.sharpen])
@pytest.mark.parametrize("sigma", [-1, np.nan, np.inf, 250.5, (1, -1), (1, 2, 3), "2", None, True])
def test_a_bad_sigma(function, sigma):
    with pytest.raises((ValueError, TypeError), match=r"sigma.* must be"):
        function(np.zeros((0, 0), "u1"), sigma)


@pytest.mark.parametrize(
    "weights",
    [
        *([], [[]], [1, 2], [[1], [1, 2]], np.ones((102, 1)), np.ones((2, 2, 2)), None, 3, [["a"]]),
        *([[np.nan]], [[np.inf]], [[1e200]], [[1j]], ([1], []), ([1] * 102, [1]), ([1], [np.nan])),
    ],
)
def test_bad_weights(weights):
    with pytest.raises((ValueError, TypeError), match=r"^weights"):
        imgops.correlate(np.zeros((0, 0), "u1"), weights)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("amount", [0, 0.01, -1, 3])
def test_sharpening_near_a_floats_limit(isa, rng, dtype, amount):
    largest = float(np.finfo(dtype).max)
    signs = rng.choice([-1.0, 1.0], (9, 40, 2), p=(0.1, 0.9))
    exact = signs + amount * (signs - reference.gaussian(signs, (1, 1)))
    image = (signs * largest).astype(dtype)
    actual = imgops.sharpen(image, 1, amount)
    reference.assert_close((actual / largest).astype(dtype), exact.clip(-1, 1), 1 + 2 * abs(amount))
    image[..., 1] = rng.random((9, 40))
    assert np.isfinite(imgops.sharpen(image, 1, amount, alpha=True)).all()
