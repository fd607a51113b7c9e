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
    # Between them, these show the weights, the order of passes, and the gap with alpha.
    return all(
        _resample.resize(image, size, Image.Resampling.LANCZOS, None, gap)
        == stock(image, size, Image.Resampling.LANCZOS, None, gap)
        for image, size, gap in [
            (_noise("RGB", 97, 89), (61, 53), None),
            (_noise("L", 4, 500), (5, 70), None),
            (_noise("L", 90, 120), (85, 31), None),
            (_noise("RGBA", 97, 89), (13, 11), 2.0),
        ]
    )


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
