"""ImageFilter's blurs, kernels, mode filter and colour table, beside stock Pillow."""

import pickle

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

import imgops
from imgops import pil

from ..convolve import reference
from ..support.samples import (
    ALL_MODES,
    BYTE_MODES,
    DEEP_MODES,
    at_an_odd_address,
    noise_image,
    photo,
    pick,
)
from .support import compare, method, outcome, random_size

BUILT_IN = [
    kind
    for kind in ImageFilter.BuiltinFilter.__subclasses__()
    if kind is not ImageFilter.Kernel and kind.__module__ == ImageFilter.__name__
]
FILTERS = {
    "GaussianBlur": [2.5],
    "BoxBlur": [(1, 2.5)],
    "UnsharpMask": [],
    "Kernel": [(3, 3), [*range(9)]],
    "ModeFilter": [5],
    "Color3DLUT": [2, [index / 23 for index in range(24)]],
}
each_mode = pytest.mark.parametrize("mode", ALL_MODES)


def compare_filter(filter, image, takes):
    refusal = None if takes else "wrong mode|palette"
    compare(method("filter", filter), image, may_refuse=refusal)


def random_radius(rng):
    return pick(rng, (0, 1, 2, rng.random(), 5 * rng.random(), int(rng.integers(60)), 70.3))


@each_mode
def test_blurs(isa, rng, mode):
    takes = mode in ("L", "LA", "La", "RGB", "RGBA", "RGBa", "RGBX", "CMYK")
    for _ in range(50 if takes else 1):
        image = noise_image(rng, mode, random_size(rng))
        radius = pick(rng, (random_radius(rng), (random_radius(rng), random_radius(rng))))
        levels = rng.integers(-50, 600), rng.integers(-1, pick(rng, (5, 260)))
        for filter in (
            ImageFilter.GaussianBlur(radius),
            ImageFilter.BoxBlur(radius),
            ImageFilter.UnsharpMask(random_radius(rng), *map(int, levels)),
        ):
            compare_filter(filter, image, takes)


@each_mode
def test_kernels(isa, rng, mode):
    for _ in range(60):
        side = pick(rng, (3, 5))
        weights = pick(
            rng,
            (
                rng.integers(-3, 9, side * side),
                rng.integers(-1, 2, side * side) * (rng.random(side * side) < 0.2) * 63,
                rng.normal(size=side * side),
            ),
        )
        scale, offset = (
            pick(rng, (None, 1, 6, -2.5, 127, 128, 37, 50)),
            pick(rng, (0, 128, -3.3, -9)),
        )
        custom = ImageFilter.Kernel(
            (side, side), weights.tolist(), scale or weights.sum() or 1, offset
        )
        image = noise_image(rng, mode, random_size(rng))
        compare_filter(
            pick(rng, (custom, pick(rng, BUILT_IN))), image, mode not in ("P", *DEEP_MODES)
        )


@each_mode
def test_mode_filter(isa, rng, mode):
    for _ in range(25):
        image = noise_image(rng, mode, tuple(rng.integers(1, pick(rng, (5, 40)), 2).tolist()))
        if mode in BYTE_MODES:
            image = Image.frombytes(mode, image.size, bytes(v & 0x83 for v in image.tobytes()))
        size = pick(rng, (0, 1, 2, 3, 4, 5, 15, 17, 99))
        compare_filter(ImageFilter.ModeFilter(size), image, mode not in DEEP_MODES)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "CMYK", "HSV"])
def test_colour_tables(isa, rng, mode):
    for _ in range(40):
        sides, channels = rng.integers(2, pick(rng, (4, 18)), 3).tolist(), pick(rng, (3, 3, 4))
        table = rng.normal(0.5, pick(rng, (0.3, 3)), np.prod(sides) * channels)
        table = pick(rng, (table.tolist(), table, table.astype("f4"), table.astype("f2")))
        target = pick(rng, (None, None, "RGB", "RGBA", "CMYK"))
        filter = ImageFilter.Color3DLUT(sides, table, channels, target)
        compare_filter(filter, noise_image(rng, mode, random_size(rng)), False)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("name", FILTERS)
def test_a_photo_on_every_build(every_build, kernels_run, name, mode):
    if (name, mode) == ("Color3DLUT", "L"):
        pytest.skip("a table needs colours")
    image = photo().resize((1301, 70)).convert(mode)
    image = image if mode == "RGB" else at_an_odd_address(image)
    stock, ours = (getattr(module, name)(*FILTERS[name]) for module in (ImageFilter, pil))
    expected = image.filter(stock)
    assert image.filter(pickle.loads(pickle.dumps(ours))) == expected
    pil.install()
    kernels_run.clear()
    assert image.filter(stock) == expected
    assert kernels_run


def test_sharpness(rng):
    compare(lambda image: ImageEnhance.Sharpness(image).enhance(1.7), photo())


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *(
            (name, [radius])
            for name in ("GaussianBlur", "BoxBlur", "UnsharpMask")
            for radius in [-1, (1, -1), (1,), [1, 2], "2", None, True, np.float32(2), 1e-50, 5000]
        ),
        *(
            ("UnsharpMask", [2, *levels])
            for levels in [(1.5, 3), (150, 0.5), (2**31, 3), (9, 2**31)]
        ),
        *(("Kernel", [size, [1] * 9]) for size in [(9, 1), [3, 3], (3.0, 3)]),
        *(("Kernel", [(3, 3), [weight] * 9, 1]) for weight in ["1", 1e38, True, np.float16(0.1)]),
        *(("Kernel", [(3, 3), [1] * 9, *rest]) for rest in [[0], [1e-40], [9, "0"], [9, 1e39]]),
        *(("ModeFilter", [size]) for size in [-3, 3.0, None, 4001]),
        *(("Color3DLUT", [2, [value] * 24]) for value in ["1", 1e300, -9, 1, None]),
        ("Color3DLUT", [2, [0.5] * 24, 3, "L"]),
        ("Color3DLUT", [2, [0.5] * 24, 3, "nonsense"]),
    ],
)
def test_odd_arguments(rng, name, arguments):
    def call(image):
        return image.filter(getattr(ImageFilter, name)(*arguments))

    compare(call, noise_image(rng, "RGB", (30, 20)), may_refuse=".")


@pytest.mark.parametrize("mode", DEEP_MODES)
def test_only_our_blurs_take_deep_modes(rng, mode):
    image = noise_image(rng, mode, (20, 10))
    assert image.filter(pil.GaussianBlur((1, 2))) == imgops.gaussian_filter(image, (1, 2))
    assert image.filter(pil.BoxBlur(2)) == imgops.mean_filter(image, 5)
    assert image.filter(pil.UnsharpMask(2, 70, 9)) == imgops.sharpen(image, 2, 0.7, threshold=9)
    samples = np.asarray(image)
    exact = reference.correlate(samples, np.array([[0.5, 1, 1, 1, 0.5]]) / 4)
    actual = np.asarray(image.filter(pil.BoxBlur((1.5, 0))))
    reference.assert_close(actual, exact, reference.largest(samples))
    pil.install()
    assert "wrong mode" in outcome(method("filter", ImageFilter.GaussianBlur()), image).message
