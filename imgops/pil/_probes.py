"""Check that a replacement gives the bytes of the Pillow that is installed.

A version number is not enough: a fork such as Pillow-SIMD shares it, and rounds differently.
Each probe takes Pillow's own function. Its pictures are too large to be left to Pillow.
"""

import random
from collections.abc import Callable
from typing import Any

from PIL import Image, ImageFilter

from . import _pointwise, _rank, _resample

Stock = Callable[..., Any]


def _noise(mode: str, width: int, height: int, seed: int = 0) -> Image.Image:
    data = random.Random(seed).randbytes(width * height * len(mode))
    return Image.frombytes(mode, (width, height), data)


def resize(stock: Stock) -> bool:
    filters, grey = Image.Resampling, _noise("L", 95, 106)
    calls = [
        # Between them, these show the weights, the order of passes, and the gap with alpha.
        (_noise("RGB", 97, 89), (61, 53), filters.LANCZOS, None, None),
        (_noise("L", 4, 500), (5, 70), filters.LANCZOS, None, None),
        (_noise("L", 90, 120), (85, 31), filters.LANCZOS, None, None),
        (_noise("RGBA", 97, 89), (13, 11), filters.LANCZOS, None, 2.0),
        # On both axes, some outputs end at a pixel's centre, so the last bit decides if it counts.
        *((grey, (48, 54), filter, (7, 7, 95, 106), None) for filter in filters if filter),
        (grey, (352, 297), filters.NEAREST, (7.125, 7.5, 95, 106), None),
    ]
    return all(_resample.resize(*call) == stock(*call) for call in calls)


def reduce(stock: Stock) -> bool:
    return all(
        _resample.reduce(image, factor) == stock(image, factor)
        for image in (_noise("L", 131, 127), _noise("RGBA", 37, 29))
        for factor in (2, 3, (7, 5))
    )


def multiply(stock: Stock) -> bool:
    a, b = _noise("RGB", 53, 47), _noise("RGB", 53, 47, seed=1)
    return bool(_pointwise.multiply(a, b) == stock(a, b))


def filter_band(stock: Stock) -> bool:
    band, filter = _noise("L", 23, 7).im, ImageFilter.MedianFilter(3)
    return list(_rank.filter_core(filter, band) or ()) == list(stock(filter, band))


def filter_all_bands(stock: Stock) -> bool:
    image, filter = _noise("RGB", 23, 7), ImageFilter.MedianFilter(3)
    return list(_rank.filter_core(filter, image.im) or ()) == list(stock(image, filter).im)
