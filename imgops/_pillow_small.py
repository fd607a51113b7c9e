"""Plain calls on small pictures, where Pillow's own loop ends before we could plan one of ours.

They go straight to Pillow's C functions, which repays the time spent on deciding to. Each returns
None for any other call.
"""

from typing import Any

from PIL import Image

from ._kernels.weights import SUPPORTS
from ._weights import FILTERS, NEAREST

# Measured: from these amounts of work up, our kernels are the faster.
MOST_SAMPLES = {"filtered": 4800, "picked": 100_000, "reduced": 16_384, "multiplied": 6000}

_BANDS = {"1": 1, "P": 1, "L": 1, "LA": 2, "RGB": 3, "YCbCr": 3, "RGBA": 4, "CMYK": 4}
_AVERAGED_AS_STORED = frozenset({"L", "RGB", "YCbCr", "CMYK"})
_IN_EVERY_VERSION = frozenset(range(6))  # filters


def resize(image: Image.Image, size: Any, filter: Any, box: Any, gap: Any) -> Image.Image | None:
    mode, (width, height) = image._mode, image._size
    if filter is None:
        filter = FILTERS["bicubic"]
    if not (
        gap is None
        and mode in _BANDS
        and isinstance(filter, int)
        and filter in _IN_EVERY_VERSION
        and type(size) is tuple
        and len(size) == 2
        and type(size[0]) is type(size[1]) is int
        and size != (width, height)
    ):
        return None
    if filter == NEAREST or mode in ("1", "P"):
        filter, is_small = NEAREST, size[0] * size[1] < MOST_SAMPLES["picked"]
    else:
        samples = (width * height + size[0] * size[1]) * _BANDS[mode] * SUPPORTS[filter]
        is_small = mode in _AVERAGED_AS_STORED and samples < MOST_SAMPLES["filtered"]
    if not is_small or height > 100 * width:  # some versions split a tall picture's resize
        return None
    return image._new(
        _core(image).resize(size, filter, (0, 0, width, height) if box is None else box)
    )


def reduce(image: Image.Image, factor: Any, box: Any) -> Image.Image | None:
    mode, (width, height) = image._mode, image._size
    if (
        box is None
        and type(factor) is int
        and factor > 1
        and mode in _AVERAGED_AS_STORED
        and width * height * _BANDS[mode] < MOST_SAMPLES["reduced"]
    ):
        return image._new(_core(image).reduce((factor, factor), (0, 0, width, height)))
    return None


def multiply(a: Image.Image, b: Image.Image) -> Image.Image | None:
    core = _core(a)
    width, height = core.size
    if width * height * core.bands < MOST_SAMPLES["multiplied"]:
        return a._new(core.chop_multiply(_core(b)))
    return None


def _core(image: Image.Image) -> Any:
    if type(image) is not Image.Image or image.palette:
        image.load()
    return image.im
