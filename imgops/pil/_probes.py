"""Check that our kernels give the bytes of the Pillow that is installed.

A version number is not enough: a fork such as Pillow-SIMD shares it, and rounds differently.
"""

import random

from PIL import Image

from . import _pillow_memory, _pillow_pixels

_stock_resize = Image.Image.resize

# Between them, these show the weights, the order of passes, and the gap with alpha.
_PROBES = (
    ("RGB", (97, 89), (61, 53), None),
    ("L", (3, 400), (5, 70), None),
    ("L", (90, 120), (85, 31), None),
    ("RGBA", (97, 89), (13, 11), 2.0),
)


def holds() -> bool:
    return _pillow_memory.is_reachable() and all(_agrees(*probe) for probe in _PROBES)


def _agrees(mode: str, source: tuple[int, int], size: tuple[int, int], gap: float | None) -> bool:
    noise = random.Random(0).randbytes(source[0] * source[1] * len(mode))
    image = Image.frombytes(mode, source, noise)
    ours = _pillow_pixels.resize(image, size, Image.Resampling.LANCZOS, None, gap)
    return ours == _stock_resize(image, size, Image.Resampling.LANCZOS, None, gap)
