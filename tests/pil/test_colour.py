"""Conversions, blends and pastes, beside stock Pillow."""

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from imgops import pil

from ..support.buffers import fenced
from ..support.samples import ALL_MODES, noise_image, photo, pick
from .support import compare, method, random_size

each_mode = pytest.mark.parametrize("mode", ALL_MODES)
CONVERSIONS = [("RGB", "HSV"), ("HSV", "RGB"), ("RGB", "L"), ("RGBA", "RGBa"), ("RGBa", "RGBA")]


def every_triple(mode):
    """All 2²⁴ values of the first two bytes and the last."""
    counted = np.arange(1 << 24, dtype="<u4").view("u1").reshape(-1, 4)
    bands = [0, 1, 2] if len(mode) == 3 else [0, 1, 1, 2]
    return Image.frombytes(mode, (4096, 4096), counted.take(bands, 1).tobytes())


def assert_ours_and_the_same(kernels_run, kernel, call):
    expected = call()
    pil.install()
    kernels_run.clear()
    assert call() == expected
    assert kernels_run == [kernel]
    pil.uninstall()


@pytest.mark.parametrize(("mode", "target"), CONVERSIONS)
def test_every_colour(isa, kernels_run, mode, target):
    image = every_triple(mode)
    assert_ours_and_the_same(kernels_run, "Convert", lambda: image.convert(target))


def test_every_pair_of_alphas(isa, kernels_run, rng):
    below, above = (noise_image(rng, "RGBA", (2048, 256)) for _ in range(2))
    below.putalpha(Image.fromarray(np.indices((256, 2048), "u2")[0].astype("u1")))
    above.putalpha(Image.fromarray(np.indices((256, 2048), "u2")[1].astype("u1")))
    assert_ours_and_the_same(kernels_run, "Blend", lambda: Image.alpha_composite(below, above))


def test_every_pair_of_levels_through_every_mask(isa, kernels_run):
    bands = every_triple("RGB").split()
    assert_ours_and_the_same(kernels_run, "Paste", lambda: Image.composite(*bands))


@each_mode
def test_convert(rng, mode):
    for target in ("L", "RGB", "HSV", "RGBA", "RGBa", None, "nonsense", ["L"]):
        for number in range(6):
            image = noise_image(rng, mode, random_size(rng))
            if number == 0 and mode in ("L", "RGB"):
                image.info["transparency"] = image.getpixel((0, 0))
            options = pick(rng, [()] * 4 + [((0.3, 0.3, 0.3, 0),), (None, 0), (None, "x")])
            if "LAB" not in (mode, target):
                compare(method("convert", target, *options), image, may_refuse=".")


@each_mode
def test_blend_and_alpha_composite(isa, rng, mode):
    takes = mode in ("L", "LA", "RGB", "RGBA", "CMYK")
    for number in range(40):
        a, is_odd = noise_image(rng, mode, random_size(rng)), number % 4 == 0
        size = pick(rng, (a.size, random_size(rng))) if is_odd else a.size
        b = noise_image(rng, pick(rng, ALL_MODES) if is_odd else mode, size)
        shares = (rng.random(), rng.normal(0, 3), 0.1, 1 / 3, 0, 1, 2, np.float32(0.7), -1e5)
        share = pick(rng, (np.nan, np.inf, 1e30, 10**400, "1", None) if is_odd else shares)
        refusal = None if takes and not is_odd else "."
        compare(lambda a, b, share=share: Image.blend(a, b, share), a, b, may_refuse=refusal)
        refusal = None if mode == "RGBA" and not is_odd else "."
        compare(lambda a, b: Image.alpha_composite(a, b), a, b, may_refuse=refusal)


def pasted(box):
    def call(target, source, mask):
        assert target.paste(source, box, mask) is None
        return target

    return call


@each_mode
def test_paste(isa, rng, mode):
    for _ in range(80):
        target = noise_image(rng, mode, random_size(rng))
        source = noise_image(rng, pick(rng, (mode, mode, mode, "RGBA", "LA")), random_size(rng))
        mask = noise_image(rng, pick(rng, ("1", "L", "L", "LA", "RGBA", "RGBa")), source.size)
        left, top = (
            int(rng.integers(-a, b + 1)) for a, b in zip(source.size, target.size, strict=True)
        )
        box = pick(rng, (None, (left, top), (left, top, left + source.width, top + source.height)))
        refusal = None if source.mode == mode else "conversion|not supported"
        compare(pasted(box), target, source, mask, may_refuse=refusal)


@pytest.mark.parametrize(
    "box", [[1, 2], (1,), (1, 2, 3), (0, 0, 9, 9), (1.0, 2), (2**31, 0), (99, 99)]
)
def test_odd_boxes(rng, box):
    images = [noise_image(rng, mode, (40, 30)) for mode in ("RGB", "RGB", "L")]
    compare(pasted(box), *images, may_refuse=".")
    compare(pasted(None), *images[:2], noise_image(rng, "L", (30, 40)), may_refuse="match")


@pytest.mark.parametrize("box", [(0, 0), (3, 0), (-3, 0), (2, 5), (-2, -5)])
@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_a_paste_that_overlaps_itself(rng, mode, box):
    a, b = (noise_image(rng, mode, (200, 100)) for _ in range(2))
    compare(lambda a, b: pasted(box)(a, a, b), a, b)
    compare(lambda a, b: pasted(box)(a, b, a), a, b)
    compare(lambda a, b: pasted(box)(a, a._new(a.im), b), a, b)


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_fenced_pictures_on_every_build(every_build, rng, mode):
    def mapped():
        return Image.frombuffer(mode, (203, 101), memory, "raw", mode, 0, 1)

    memory = fenced(np.frombuffer(rng.bytes(203 * 101 * len(mode)), "u1"))
    other = noise_image(rng, mode, (203, 101))
    compare(pasted((-1, 1)), mapped, other, mapped)
    compare(pasted(None), other, mapped, mapped)
    compare(lambda a, b: Image.blend(a, b, 0.4), mapped, other)
    compare(method("convert", "L" if mode == "RGBA" else "RGB"), mapped)
    if mode == "RGBA":
        compare(method("convert", "RGBa"), mapped)
        compare(lambda a, b: Image.alpha_composite(a, b), other, mapped)


@pytest.mark.parametrize("name", ["Brightness", "Color", "Contrast", "Sharpness"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_enhance(name, mode):
    compare(lambda image: getattr(ImageEnhance, name)(image).enhance(1.4), photo().convert(mode))
