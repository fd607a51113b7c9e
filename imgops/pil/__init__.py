"""Drop-in replacements that give the installed Pillow's bytes, metadata and errors, faster.

Importing this module changes nothing. `install()` makes Pillow's own calls use it.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import PIL
from PIL import Image, ImageChops, ImageFilter

from . import _pillow_match, _pillow_pixels, _pillow_rank, _pillow_small
from ._pillow_memory import Core

__all__ = [
    "MaxFilter",
    "MedianFilter",
    "MinFilter",
    "RankFilter",
    "install",
    "multiply",
    "reduce",
    "resize",
    "uninstall",
]

_stock_resize = Image.Image.resize
_stock_reduce = Image.Image.reduce
_stock_filter = Image.Image.filter
_stock_multiply = ImageChops.multiply

_replaced: dict[tuple[object, str], object] = {}


@functools.cache
def _matches_pillow() -> bool:
    matches = _pillow_match.holds()
    if not matches:
        warnings.warn(
            f"imgops.pil cannot promise the results of Pillow {PIL.__version__},"
            " so Pillow does the work at its usual speed",
            RuntimeWarning,
            stacklevel=3,
        )
    return matches


def resize(
    image: Image.Image,
    size: Any,
    resample: int | None = None,
    box: tuple[float, float, float, float] | None = None,
    reducing_gap: float | None = None,
) -> Image.Image:
    """As `image.resize(...)`."""
    result = _matches_pillow() and (
        _pillow_small.resize(image, size, resample, box, reducing_gap)
        or _pillow_pixels.resize(image, size, resample, box, reducing_gap)
    )
    return result or _stock_resize(image, size, resample, box, reducing_gap)


def reduce(
    image: Image.Image, factor: int | tuple[int, int], box: tuple[int, int, int, int] | None = None
) -> Image.Image:
    """As `image.reduce(...)`."""
    result = _matches_pillow() and (
        _pillow_small.reduce(image, factor, box) or _pillow_pixels.reduce(image, factor, box)
    )
    return result or _stock_reduce(image, factor, box)


def multiply(image1: Image.Image, image2: Image.Image) -> Image.Image:
    """As `ImageChops.multiply`."""
    result = _matches_pillow() and (
        _pillow_small.multiply(image1, image2) or _pillow_pixels.multiply(image1, image2)
    )
    return result or _stock_multiply(image1, image2)


class RankFilter(ImageFilter.RankFilter, ImageFilter.MultibandFilter):
    """As Pillow's class. This and the three below also take the 16-bit modes."""

    def filter(self, image: Core) -> Core:
        return _pillow_rank.filter_core(self, image, _matches_pillow(), takes_16_bits=True)


class MedianFilter(RankFilter, ImageFilter.MedianFilter):
    pass


class MinFilter(RankFilter, ImageFilter.MinFilter):
    pass


class MaxFilter(RankFilter, ImageFilter.MaxFilter):
    pass


def _filter_band(self: ImageFilter.RankFilter, image: Core) -> Core:
    return _pillow_rank.filter_core(self, image, _matches_pillow(), takes_16_bits=False)


def _filter_image(self: Image.Image, filter: Any) -> Image.Image:
    """Pillow would split the bands for a rank filter, and merging them costs more than ranking."""
    if getattr(type(filter), "filter", None) is _filter_band and not callable(filter):
        self.load()
        if self.mode != "PA":  # whose palette Pillow loses in the merge
            return self._new(filter.filter(self.im))
    return _stock_filter(self, filter)


_REPLACEMENTS: dict[tuple[object, str], Callable[..., Any]] = {
    (Image.Image, "resize"): resize,
    (Image.Image, "reduce"): reduce,
    (Image.Image, "filter"): _filter_image,
    (ImageFilter.RankFilter, "filter"): _filter_band,
    (ImageChops, "multiply"): multiply,
}


def install() -> None:
    """Speed up Pillow's resize, reduce, rank filters and multiply, and all built on them."""
    if _matches_pillow():
        for (owner, name), replacement in _REPLACEMENTS.items():
            _replaced.setdefault((owner, name), vars(owner)[name])
            setattr(owner, name, replacement)


def uninstall() -> None:
    """Put back what `install` replaced."""
    while _replaced:
        (owner, name), original = _replaced.popitem()
        setattr(owner, name, original)
