"""Whole Pillow programs, from a JPEG's bytes to their result, with and without the drop-in."""

import io
from collections.abc import Callable
from functools import partial

from PIL import ExifTags, Image, ImageEnhance, ImageFilter, ImageOps

from . import inputs
from .case import Case, Section, Trial
from .inputs import TWELVE_MP, Size

Program = Callable[[Image.Image], bytes]

THREE_MP, LANCZOS = (2000, 1500), Image.Resampling.LANCZOS


def _jpeg(image: Image.Image, **options: object) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=85, **options)
    return file.getvalue()


def thumbnail(photo: Image.Image) -> bytes:
    upright = ImageOps.exif_transpose(photo)
    upright.thumbnail((1200, 1200), LANCZOS)
    return _jpeg(upright)


def sharpen(photo: Image.Image) -> bytes:
    return _jpeg(ImageOps.fit(photo, (1200, 900), LANCZOS).filter(ImageFilter.UnsharpMask()))


def blur(photo: Image.Image) -> bytes:
    return _jpeg(ImageOps.fit(photo, (1200, 900), LANCZOS).filter(ImageFilter.GaussianBlur(8)))


def straighten(photo: Image.Image) -> bytes:
    return _jpeg(ImageOps.fit(photo, (1200, 900), LANCZOS).rotate(3, Image.Resampling.BICUBIC))


def augment(photo: Image.Image) -> bytes:
    view = photo.crop((60, 30, 420, 340)).resize((224, 224), Image.Resampling.BILINEAR)
    view = view.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    view = ImageEnhance.Brightness(view).enhance(1.2)
    view = ImageEnhance.Contrast(view).enhance(0.8)
    view = ImageEnhance.Color(view).enhance(1.3)
    view = view.convert("HSV").convert("RGB").rotate(10, Image.Resampling.BILINEAR)
    return view.filter(ImageFilter.GaussianBlur(1.2)).tobytes()


def trial(program: Program, size: Size, installs: bool) -> Trial:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6 if program is thumbnail else 1
    data = _jpeg(inputs.image(size, "RGB"), exif=exif)

    def run() -> bytes:
        return program(Image.open(io.BytesIO(data)))

    if not installs:
        return Trial(run)
    from imgops import pil

    pil.uninstall()
    expected = run()
    pil.install()
    return Trial(run, expected.__eq__)


PROGRAMS = Section(
    "Whole Pillow programs",
    "Each starts from a JPEG's bytes, and gives the same bytes with and without the drop-in."
    " *thumbnail* turns 12 MP upright, shrinks it to 1200 pixels and saves it. The next three fit"
    " 3 MP to 1200×900, apply `UnsharpMask`, `GaussianBlur` or a bicubic rotation, and save."
    " *augment* takes 500×375 through a crop, a resize to 224, a flip, three `ImageEnhance`s, HSV"
    " and back, a rotation and a blur.",
    [
        Case(
            f"program: {program.__name__}",
            partial(trial, program, size, True),
            {"Pillow": partial(trial, program, size, False)},
            target,
        )
        for program, size, target in [
            (thumbnail, TWELVE_MP, 2.4),
            (sharpen, THREE_MP, 4),
            (blur, THREE_MP, 4),
            (straighten, THREE_MP, 3.5),
            (augment, (500, 375), 4),
        ]
    ],
)
