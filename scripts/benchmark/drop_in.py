"""Unchanged Pillow calls, before and after imgops.pil.install()."""

from collections.abc import Callable
from functools import partial

from PIL import Image, ImageChops, ImageFilter, ImageOps

from . import inputs
from .case import Case, Section, Trial
from .inputs import TWELVE_MP, Size

Call = Callable[[Image.Image], Image.Image]


def _quarter(image: Image.Image) -> Size:
    return image.width * 256 // 1000, image.height * 256 // 1000


_CALLS: dict[str, tuple[Call, float]] = {
    "resize, Lanczos": (lambda image: image.resize(_quarter(image), Image.Resampling.LANCZOS), 10),
    "resize, nearest": (lambda image: image.resize(_quarter(image), Image.Resampling.NEAREST), 1),
    "ImageOps.fit": (lambda image: ImageOps.fit(image, (image.width // 8,) * 2), 1),
    "reduce(4)": (lambda image: image.reduce(4), 2),
    "reduce(2)": (lambda image: image.reduce(2), 2),
    "MedianFilter(5)": (lambda image: image.filter(ImageFilter.MedianFilter(5)), 200),
    "MinFilter(3)": (lambda image: image.filter(ImageFilter.MinFilter(3)), 1),
    "ImageChops.multiply": (lambda image: ImageChops.multiply(image, image), 4),
}


def _stock(call: Call, size: Size, mode: str) -> Trial:
    return Trial(partial(call, inputs.image(size, mode)))


def _installed(call: Call, size: Size, mode: str) -> Trial:
    from imgops import pil

    def equals_stock(result: Image.Image) -> bool:
        pil.uninstall()
        expected = call(image)
        pil.install()
        return result == expected

    pil.install()
    image = inputs.image(size, mode)
    return Trial(partial(call, image), equals_stock)


DROP_IN = Section(
    "Drop-in",
    "The same Pillow call with and without `imgops.pil.install()`. Resizes are to a quarter of"
    " each side. The smallest calls are handed back to Pillow, and lose the time taken to decide"
    " that.",
    [
        Case(
            f"Pillow {name}, {mode} {size[0]}×{size[1]}",
            partial(_installed, call, size, mode),
            {"Pillow": partial(_stock, call, size, mode)},
            target if size == TWELVE_MP else None,
            variants=size == TWELVE_MP,
        )
        for size, mode in [(TWELVE_MP, "RGB"), ((128, 128), "RGB"), ((32, 32), "L")]
        for name, (call, target) in _CALLS.items()
    ],
)
