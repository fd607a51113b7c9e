"""Resize, reduce, multiply and the rank filters, beside stock Pillow."""

import io
import math
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageFilter, ImageOps

from imgops import pil
from imgops.pil import _calls

from ..support.samples import (
    ALL_MODES,
    DEEP_MODES,
    MAPPED_MODES,
    at_an_odd_address,
    noise_image,
    photo,
    pick,
    random_box,
)
from .support import SIXTEEN_BITS, compare, method, outcome, random_size

FILTERS = [None, *Image.Resampling]


@pytest.mark.parametrize("mode", ALL_MODES)
def test_resize(isa, rng, mode):
    for _ in range(200):
        image = noise_image(rng, mode, random_size(rng))
        size, box = pick(rng, [random_size(rng)] * 9 + [image.size]), random_box(rng, image.size)
        if box and rng.random() < 0.1:
            size = int(box[2] - box[0]), int(box[3] - box[1])
        gap = pick(rng, (None, None, 1, 1.5, 3.0))
        refusal = "wrong mode" if gap and mode in SIXTEEN_BITS else None  # Pillow cannot reduce it
        if 0 in size:
            refusal = "must be > 0|division by zero|wrong mode"
        compare(method("resize", size, pick(rng, FILTERS), box, gap), image, may_refuse=refusal)


@pytest.mark.parametrize("filter", Image.Resampling)
def test_resize_of_random_boxes_that_are_rich_in_ties(rng, filter):
    """With round numbers, outputs end at pixels' centres, where fused arithmetic differs."""
    assert _calls.RESIZE.is_exact
    wide = noise_image(rng, "L", (640, 24))
    compare(method("resize", (300, 24), filter, (55, 0, 585, 24)), wide)
    image = noise_image(rng, "L", (200, 200))
    for _ in range(300):
        unit = pick(rng, (0.1, 0.25, 1, 5))
        corners = np.sort(rng.choice(int(200 / unit), (2, 2), replace=False), 0) * unit
        size = tuple((rng.integers(1, 30, 2) * pick(rng, (1, 6, 10))).tolist())
        compare(method("resize", size, filter, corners.ravel().tolist()), image)


@pytest.mark.parametrize("mode", ALL_MODES)
def test_reduce(isa, rng, mode):
    for _ in range(80):
        image = noise_image(rng, mode, random_size(rng))
        across, down = rng.integers(1, pick(rng, (6, 40)), 2).tolist()
        factor = pick(rng, (across, (across, down), [across, down]))
        box = random_box(rng, image.size)
        box = box and (*map(math.floor, box[:2]), *map(math.ceil, box[2:]))
        refusal = "wrong mode" if mode in ("1", "P", *SIXTEEN_BITS) else None
        compare(method("reduce", factor, box), image, may_refuse=refusal)


@pytest.mark.parametrize("mode", ALL_MODES)
def test_multiply(isa, rng, mode):
    for other_mode in ALL_MODES + (mode,) * 5:
        a = noise_image(rng, mode, random_size(rng))
        b = noise_image(rng, other_mode, pick(rng, (a.size, random_size(rng))))
        fits = {mode, other_mode}.isdisjoint(DEEP_MODES) and len(a.getbands()) == len(b.getbands())
        refusal = None if fits else "wrong mode|do not match"
        compare(lambda a, b: ImageChops.multiply(a, b), a, b, may_refuse=refusal)


@pytest.mark.parametrize("mode", ALL_MODES)
def test_rank_filters(isa, rng, mode):
    for size in (3, 5, 7, 9, 13, 21):
        image = noise_image(rng, mode, tuple(rng.integers(1, 40, 2).tolist()))
        rank = int(rng.integers(size * size))
        for name, args in [
            ("Median", [size]),
            ("Min", [size]),
            ("Max", [size]),
            ("Rank", [size, rank]),
        ]:
            stock, ours = (getattr(module, f"{name}Filter")(*args) for module in (ImageFilter, pil))
            refusal = "palette" if mode == "P" else "wrong mode" if mode in SIXTEEN_BITS else None
            compare(method("filter", stock), image, may_refuse=refusal)
            if mode not in SIXTEEN_BITS and mode != "PA":
                assert outcome(method("filter", ours), image) == outcome(
                    method("filter", stock), image
                )


@pytest.mark.parametrize("tie", [np.nan, -0.0])
def test_floats_that_pillow_ranks_by_position(rng, tie):
    image = Image.fromarray(rng.choice(np.array([tie, 0, 1, -1], "f4"), (20, 20)))
    compare(method("filter", ImageFilter.MedianFilter(3)), image)


def test_other_filters(rng):
    class Inverse(ImageFilter.MedianFilter):
        def filter(self, band):
            assert band.bands == 1
            return super().filter(band).chop_invert()

    for filter in (
        ImageFilter.BLUR,
        ImageFilter.MedianFilter,
        ImageFilter.ModeFilter(),
        Inverse(),
    ):
        compare(method("filter", filter), noise_image(rng, "RGB", (20, 20)))
    compare(method("filter", 3), noise_image(rng, "RGB", (20, 20)), may_refuse="filter argument")


@pytest.mark.parametrize(
    "call",
    [
        *(
            method("resize", size)
            for size in [(0, 5), (-1, 5), (2.0, 5), (2**31, 1), (3,), 5, None]
        ),
        *(
            method("resize", size)
            for size in [[4, 5], np.array([4, 5]), (True, 2), (np.int8(4), 5)]
        ),
        *(method("resize", (4, 5), filter) for filter in [-1, 6, 9, 1.0, "lanczos", True]),
        *(method("resize", (4, 5), 1, None, gap) for gap in [0.5, np.nan, np.inf, "2", True]),
        *(
            method("resize", size, filter, box, gap)
            for box in [
                (-1, 0, 5, 5),
                (0, 0, 31, 5),
                (5, 5, 4, 9),
                (30, 0, 30, 20),
                (3, 3, 3, 3),
                (0, 0, 30 + 1e-9, 20),
                (-1e-60, 0, 9, 9),
                [0, 0, 30, 20],
                (0, 0, 5),
                (),
            ]
            for size, filter, gap in [((4, 5), 0, None), ((30, 20), 1, None), ((4, 5), 3, 1)]
        ),
        *(
            method("reduce", factor)
            for factor in [0, -1, 1, 2.0, (2,), (1, 1), [1, 1], 1000, 2**31]
        ),
        *(method("reduce", 2, box) for box in [(0, 0, 31, 5), (3, 3, 3, 9), (0.0, 0, 4, 4), ()]),
        *(
            lambda image, args=args: image.filter(ImageFilter.RankFilter(*args))
            for args in [(4, 0), (3, 9), (3, -1), (-3, 0), (3.0, 4), (3, 4.0), (np.int64(3), 4)]
        ),
        lambda image: ImageChops.multiply(image, None),
        lambda image: ImageChops.multiply(None, image),
    ],
)
@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_odd_arguments(rng, mode, call):
    """Whatever Pillow makes of these, a picture or an error, differs between its versions."""
    compare(call, noise_image(rng, mode, (30, 20)), may_refuse=".")


def thumbnail(image):
    image.thumbnail((70, 50))
    return image


def square(image):
    return ImageChops.multiply(image, image)


REDUCE, MEDIAN = method("reduce", 3), method("filter", ImageFilter.MedianFilter(3))
EVERYDAY_CALLS = [
    thumbnail,
    method("resize", (211, 97), Image.Resampling.LANCZOS),
    method("resize", (211, 97), Image.Resampling.NEAREST),
    REDUCE,
    lambda image: ImageOps.fit(image, (90, 100), bleed=0.03),
    lambda image: ImageOps.contain(image, (90, 100)),
    lambda image: ImageOps.cover(image, (90, 100)),
    lambda image: ImageOps.pad(image, (90, 100)),
    lambda image: ImageOps.scale(image, 0.3),
    square,
]


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("RGB", "jpg"), ("L", "bmp"), ("P", "bmp"), ("RGBA", "tif"), ("P", "gif"), ("RGBA", "ico")],
)
def test_files_that_are_unloaded_or_mapped(tmp_path, mode, suffix):
    path = tmp_path / f"photo.{suffix}"
    photo().crop((0, 0, 301, 203)).convert(mode).save(path, transparency=3)
    for call in [*EVERYDAY_CALLS, MEDIAN]:
        needs_colours = mode == "P" and call in (REDUCE, MEDIAN)
        refusal = "palette|wrong mode" if needs_colours else None
        compare(call, partial(Image.open, path), may_refuse=refusal)


@pytest.mark.parametrize("mode", MAPPED_MODES)
def test_a_picture_mapped_at_an_odd_address(isa, rng, mode):
    image = noise_image(rng, mode, (301, 203))
    for call in EVERYDAY_CALLS:
        needs_bytes = mode in SIXTEEN_BITS and call in (thumbnail, REDUCE, square)
        refusal = "wrong mode" if needs_bytes else None
        compare(call, partial(at_an_odd_address, image), may_refuse=refusal)


def test_a_truncated_file():
    saved = io.BytesIO()
    photo().save(saved, "JPEG")
    for call in EVERYDAY_CALLS:
        compare(
            call, lambda: Image.open(io.BytesIO(saved.getvalue()[:5000])), may_refuse="truncated"
        )


def test_a_picture_in_several_blocks():
    image = photo().resize((2500, 2000), Image.Resampling.NEAREST).convert("RGBA")
    for call in EVERYDAY_CALLS:
        compare(call, image)


def test_arguments_that_do_not_fit_get_pillows_own_error():
    image = Image.new("RGB", (400, 300), "teal")
    for name in ("filter", "resize", "reduce", "paste", "transpose"):
        compare(method(name), image, may_refuse="missing")
    compare(lambda image: image.convert("L", colour=1), image, may_refuse="unexpected")
    compare(lambda image: Image.Image.convert(self=image, mode="L"), image)
