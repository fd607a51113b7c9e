"""Check that a replacement gives the bytes of the Pillow that is installed.

A version number is not enough: a fork such as Pillow-SIMD shares it, and rounds differently.
A probe's pictures are too large to be left to Pillow.
"""

import random
from typing import Any

from PIL import Image, ImageFilter

from imgops._core.replacements import Function

from . import _rank
from ._cores import pillow_fuses

_DEEP = ("I", "F", "I;16")


def _noise(mode: str, width: int, height: int, seed: int = 0) -> Image.Image:
    data = random.Random(seed).randbytes(width * height * len(mode))
    return Image.frombytes(mode, (width, height), data)


def resize(ours: Function, stock: Function) -> bool:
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
    if not pillow_fuses():
        deep = grey.point(lambda value: min(2 * value, 255)).convert("I").point(lambda v: v * 257)
        calls += [(deep.convert(mode), (61, 130), filters.LANCZOS, None, None) for mode in _DEEP]
    return all(ours(*call) == stock(*call) for call in calls)


def reduce(ours: Function, stock: Function) -> bool:
    return all(
        ours(image, factor) == stock(image, factor)
        for image in (_noise("L", 131, 127), _noise("RGBA", 37, 29))
        for factor in (2, 3, (7, 5))
    )


def multiply(ours: Function, stock: Function) -> bool:
    a, b = _noise("RGB", 53, 47), _noise("RGB", 53, 47, seed=1)
    return bool(ours(a, b) == stock(a, b))


def transformer(ours: Function, stock: Function) -> bool:
    # With thirds and tenths, many results are whole but for their last bit.
    methods, filters, matrix = Image.Transform, Image.Resampling, (0.1, 1 / 3, -2, 1 / 3, 0.1, 0.3)
    source = _noise("RGB", 41, 37)
    calls: list[Any] = [
        ((256, 190), methods.AFFINE, matrix, filters.NEAREST),
        ((60, 40), methods.AFFINE, matrix, filters.BILINEAR),
        ((60, 40), methods.AFFINE, matrix, filters.BICUBIC),
        ((60, 40), methods.PERSPECTIVE, (*matrix, 0.01, -0.002), filters.BILINEAR),
    ]
    for size, *call in calls:
        actual, expected = Image.new("RGB", size), Image.new("RGB", size)
        stock(expected, box := (0, 0, size[0], size[1]), source, *call)
        if not ours(actual, box, source, *call) or actual != expected:
            return False
    return True


def transpose(ours: Function, stock: Function) -> bool:
    image, method = _noise("RGB", 193, 191), Image.Transpose.ROTATE_90
    return bool(ours(image, method) == stock(image, method))


def convert(ours: Function, stock: Function) -> bool:
    colours = _noise("RGB", 151, 127)
    calls = [(colours, "L"), (colours, "HSV"), (_noise("HSV", 53, 47), "RGB")]
    calls += [(_noise("RGBA", 127, 101), "RGBa"), (_noise("RGBa", 127, 101), "RGBA")]
    return all(ours(*call) == stock(*call) for call in calls)


def blend(ours: Function, stock: Function) -> bool:
    a, b = _noise("RGB", 113, 107), _noise("RGB", 113, 107, seed=1)
    return all(ours(a, b, share) == stock(a, b, share) for share in (0.3, 1.6))


def alpha_composite(ours: Function, stock: Function) -> bool:
    a, b = _noise("RGBA", 53, 47), _noise("RGBA", 53, 47, seed=1)
    return bool(ours(a, b) == stock(a, b))


def paste(ours: Function, stock: Function) -> bool:
    actual, expected, source = (
        _noise("RGB", 71, 67),
        _noise("RGB", 71, 67),
        _noise("RGBA", 71, 67, 1),
    )
    stock(expected, source, (1, -1), source)
    return bool(ours(actual, source, (1, -1), source)) and actual == expected


def filter_band(ours: Function, stock: Function) -> bool:
    return _filters_agree(ours, stock, _noise("L", 23, 7), ImageFilter.MedianFilter(3))


def filter_all_bands(_: Function, stock: Function) -> bool:
    """Ours declines until the rank filter is installed, so this checks the step that it takes."""
    image, filter = _noise("RGB", 23, 7), ImageFilter.MedianFilter(3)
    return list(_rank.filter_core(filter, image.im) or ()) == list(stock(image, filter).im)


def mode_filter(ours: Function, stock: Function) -> bool:
    image = _noise("L", 23, 7).point(lambda value: value // 32)
    return _filters_agree(ours, stock, image, ImageFilter.ModeFilter(3))


def gaussian_blur(ours: Function, stock: Function) -> bool:
    filters = ImageFilter.GaussianBlur(0.7), ImageFilter.GaussianBlur((2, 5.3))
    return _filters_agree(ours, stock, _noise("RGB", 41, 37), *filters)


def box_blur(ours: Function, stock: Function) -> bool:
    filters = ImageFilter.BoxBlur(0.25), ImageFilter.BoxBlur((2, 5.3))
    return _filters_agree(ours, stock, _noise("RGB", 41, 37), *filters)


def unsharp_mask(ours: Function, stock: Function) -> bool:
    filter = ImageFilter.UnsharpMask(1.3, 77, 9)
    return _filters_agree(ours, stock, _noise("RGB", 41, 37), filter)


def kernel(ours: Function, stock: Function) -> bool:
    # One sum in six of these is a half, so its last bit decides how it rounds.
    filters = [ImageFilter.Kernel((3, 3), [1, 2, -1, 1, 1, 0, 3, -2, 1])]
    filters.append(ImageFilter.Kernel((5, 5), [*range(-12, 12), 18]))
    filters.append(ImageFilter.Kernel((3, 3), [*range(9)], 13, 5))  # which is summed in integers
    images = _noise("RGB", 53, 47), _noise("L", 83, 79)
    return all(_filters_agree(ours, stock, image, *filters) for image in images)


def colour_lut(ours: Function, stock: Function) -> bool:
    values = [level / 200 - 0.1 for level in random.Random(0).randbytes(3 * 4 * 5 * 3)]
    filter = ImageFilter.Color3DLUT((3, 4, 5), values)
    return _filters_agree(ours, stock, _noise("RGB", 41, 37), filter)


def _filters_agree(ours: Function, stock: Function, image: Image.Image, *filters: object) -> bool:
    return all(
        (core := ours(filter, image.im)) is not None
        and image._new(core) == image._new(stock(filter, image.im))
        for filter in filters
    )
