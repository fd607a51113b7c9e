import numpy as np
import pytest
from PIL import Image, ImageChops, ImageFilter

import imgops
from imgops._core import pillow_memory, pillow_versions

from ..support.operations import AVERAGES, OPERATIONS
from ..support.samples import (
    ALL_MODES,
    BYTE_MODES,
    DEEP_MODES,
    MAPPED_MODES,
    at_an_odd_address,
    noise_image,
    photo,
)

COPIES = ("nearest", "upsample")


def samples(image):
    return np.dstack(
        [np.asarray(band) for band in image.split()]
        if len(image.getbands()) > 1
        else [np.asarray(image)]
    )


@pytest.mark.parametrize("mode", BYTE_MODES + DEEP_MODES)
@pytest.mark.parametrize("name", OPERATIONS)
def test_an_image_gives_what_its_samples_give(isa, rng, name, mode):
    image = noise_image(rng, mode, (37, 21))
    before, result = image.tobytes(), OPERATIONS[name](image)
    weighted = name in AVERAGES and mode in ("LA", "RGBA")
    expected = OPERATIONS[name](samples(image), **({"alpha": True} if weighted else {}))
    if name in ("multiply", "correlate") and mode in ("LA", "La", "RGBA", "RGBa"):
        expected[..., -1] = samples(image)[..., -1]
    np.testing.assert_array_equal(samples(result), expected)
    assert (result.mode, result.info, image.tobytes()) == (mode, image.info, before)
    assert result.info is not image.info


@pytest.mark.parametrize("mode", ALL_MODES)
@pytest.mark.parametrize("name", OPERATIONS)
def test_an_untested_pillow_gives_the_same(plans_afresh, monkeypatch, rng, name, mode):
    image = noise_image(rng, mode, (37, 21))
    expected = OPERATIONS[name](image)
    monkeypatch.setattr(pillow_memory, "has_direct_access", lambda: False)
    monkeypatch.setattr(pillow_memory, "attach", None)
    monkeypatch.setattr(pillow_memory, "attach_fresh", None)
    assert OPERATIONS[name](image) == expected


@pytest.mark.parametrize("mode", MAPPED_MODES)
@pytest.mark.parametrize("name", OPERATIONS)
def test_an_image_mapped_at_an_odd_address(isa, rng, name, mode):
    image = noise_image(rng, mode, (137, 21))
    assert OPERATIONS[name](at_an_odd_address(image)).tobytes() == OPERATIONS[name](image).tobytes()


def test_the_self_check(monkeypatch):
    check, installed = pillow_memory.has_direct_access.__wrapped__, pillow_versions.INSTALLED
    assert check() == (installed is not None)
    for wrong in {None, *pillow_versions.TESTED.values()}:
        if not (wrong and installed and wrong.offsets == installed.offsets):
            monkeypatch.setattr(pillow_versions, "INSTALLED", wrong)
            assert not check()


@pytest.mark.parametrize(
    ("mode", "key", "colours"),
    [
        ("P", None, "RGB"),
        ("P", 3, "RGBA"),
        ("P", bytes(range(256)), "RGBA"),
        ("PA", None, "RGBA"),
        ("L", 7, "LA"),
        ("RGB", (7, 7, 7), "RGBA"),
    ],
)
@pytest.mark.parametrize("name", OPERATIONS)
def test_palettes_and_keys_stand_for_colours(rng, name, mode, key, colours):
    image = noise_image(rng, mode, (37, 21))
    image.paste((7,) * len(image.getbands()), (0, 0, 9, 9))
    if key is not None:
        image.info["transparency"] = key
    result, expected = OPERATIONS[name](image), OPERATIONS[name](image.convert(colours))
    assert result.mode == (mode if name in COPIES else colours)
    assert result.info.get("transparency") == (key if name in COPIES else None)
    assert result.convert(colours).tobytes() == expected.tobytes()


@pytest.mark.parametrize("name", OPERATIONS)
def test_one_bit_images(rng, name):
    image = noise_image(rng, "1", (37, 21))
    image.paste(1, (0, 0, 5, 5))  # stored as the byte 1, not 255
    result = OPERATIONS[name](image)
    assert result.mode == ("L" if name in (*AVERAGES, "correlate", "multiply") else "1")
    assert result.convert("L") == OPERATIONS[name](image.convert("L"))


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_spare_byte_of_rgb_stays_even(rng, name):
    """Pillow counts colours by all four stored bytes."""
    result = OPERATIONS[name](noise_image(rng, "RGB", (37, 21)))
    assert len(set(result.tobytes("raw", "RGBX")[3::4])) == 1


def test_empty_images():
    empty = Image.new("RGB", (0, 3))
    assert imgops.median_filter(empty) == imgops.multiply(empty, empty) == empty
    assert imgops.upsample(empty).size == (0, 6)


@pytest.mark.parametrize("b_mode", ["1", "L", "LA", "RGB", "RGBA", "P", "I;16"])
@pytest.mark.parametrize("a_mode", ["RGB", "RGBA"])
def test_alpha_is_multiplied_only_by_alpha(rng, a_mode, b_mode):
    a, b = noise_image(rng, a_mode, (37, 21)), noise_image(rng, b_mode, (37, 21))
    if b_mode == "I;16":
        factors = np.dstack([np.asarray(b) / 65535] * 3 + [np.ones((21, 37))])
    else:
        factors = np.asarray(b.convert("RGBA")) / 255
    expected = np.rint(samples(a) * factors[..., : len(a_mode)])
    np.testing.assert_array_equal(samples(imgops.multiply(a, b)), expected)


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_an_image_times_an_array(rng, mode):
    image, bands = noise_image(rng, mode, (37, 21)), len(mode)
    for shape in [(bands,), (bands - 1,), (21, 37), (21, 37, bands), (1, 37, bands - 1)]:
        b, expected = rng.random(shape), samples(image).astype(float)
        expected[..., : bands - (shape[-1] != bands)] *= b[..., None] if len(shape) == 2 else b
        np.testing.assert_array_equal(samples(imgops.multiply(image, b)), np.rint(expected))


def test_an_array_times_an_image(rng):
    a, b = rng.random((3, 21, 37)), noise_image(rng, "RGB", (37, 21))
    expected = a * np.moveaxis(samples(b), 2, 0) * (1 / 255)
    np.testing.assert_array_equal(imgops.multiply(a, b, layout="CHW"), expected)


def test_a_grey_image_may_change_its_type():
    result = imgops.multiply(Image.new("L", (2, 2), 200), 257, dtype="uint16")
    assert (result.mode, result.getpixel((0, 0))) == ("I;16", 51400)


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("size", [(1, 1), (2, 7), (65, 3), (600, 400), (6000, 4000)])
def test_the_main_job_equals_pillow(mode, size):
    image = photo().convert(mode).resize(size, Image.Resampling.BILINEAR)
    mirrored = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    assert imgops.multiply(image, mirrored, rounding="zero") == ImageChops.multiply(image, mirrored)
    # This target keeps the order of passes that all versions of Pillow share.
    half = max(size[0] // 2, 1), size[1] * 3 // 4 + 1
    assert imgops.resize(image, half, "lanczos") == image.resize(half, Image.Resampling.LANCZOS)
    column = (0, 0, min(size[0], 40), size[1])  # crosses every block that Pillow stores rows in
    for side in (3, 5, 7):
        expected = image.crop((0, 0, min(size[0], 50), size[1])).filter(
            ImageFilter.MedianFilter(side)
        )
        assert imgops.median_filter(image, side).crop(column) == expected.crop(column)


@pytest.mark.parametrize("mode", ["LA", "La", "RGBA", "RGBa"])
@pytest.mark.parametrize(
    "difference",
    [
        imgops.white_tophat,
        imgops.black_tophat,
        lambda image: imgops.correlate(image, [[-1, 0, 1]]),
        lambda image: imgops.correlate(image, ([0.25, 0.25], [1]), border="constant"),
    ],
)
def test_a_difference_keeps_the_alpha(every_build, rng, mode, difference):
    image = noise_image(rng, mode, (37, 9))
    *colours, alpha = image.split()
    expected = Image.merge(mode, [*map(difference, colours), alpha])
    assert difference(image).tobytes() == expected.tobytes()


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
@pytest.mark.parametrize("name", OPERATIONS)
def test_an_opaque_image_stays_opaque(rng, mode, name):
    image = noise_image(rng, mode, (37, 9))
    image.putalpha(255)
    options = {"border": "mirror"} if name == "warp" else {}
    assert OPERATIONS[name](image, **options).getextrema()[-1] == (255, 255)
