"""Shrinking a JPEG by way of libjpeg's decode at 1/2, 1/4 or 1/8 size.

That decode averages blocks of pixels, which aliases fine detail such as print. So its result is
used only if it looks smooth enough to stay within 40 dB PSNR of a full decode. The limits below
lie between what photographs measure and what text, grids and noise that miss 40 dB do.
"""

from typing import Any, BinaryIO

import numpy as np
from PIL import Image

import imgops
from imgops.batch._document.pictures import Size
from imgops.resample._weights import FilterName

_MARGIN = 1.9  # the least shrinking that is left to the real filter

# By scale: the mean squared step between neighbouring pixels, over the margin squared.
_ROUGHNESS_LIMITS = {8: 115, 4: 115, 2: 330}
# The same for steps in hue. Saturated edges clip differently, which no margin repairs.
_COLOUR_ROUGHNESS_LIMIT = 220

_PROBES = (151, 149)  # primes, so as not to fall in step with lines of text


def shrink(file: BinaryIO, full_size: Size, size: Size, filter: FilterName) -> Image.Image | None:
    """Return the picture resized to `size`, or None if it needs a full decode."""
    width, height = full_size
    for scale, limit in _ROUGHNESS_LIMITS.items():
        margin = min(width / size[0], height / size[1]) / scale
        if margin < _MARGIN:
            continue
        image = Image.open(file, formats=["JPEG"])
        draft = image.draft(None, (width // scale, height // scale))
        load(image)
        roughness, colour_roughness = _roughness(image)
        if draft is None or colour_roughness > _COLOUR_ROUGHNESS_LIMIT:
            break
        if roughness <= limit * margin**2:
            return imgops.resize(image, size, filter, box=draft[1])
    return None


def load(image: Any) -> None:
    # Each block read is a turn at the GIL, which another worker may be holding.
    image.decodermaxblock = 1 << 22
    image.load()


def _roughness(image: Image.Image) -> tuple[float, float]:
    width, height = image.size
    here, diagonal = (
        np.asarray(imgops.resize(image, _PROBES, "nearest", box=box), np.float32)
        for box in ((0, 0, width - 1, height - 1), (1, 1, width, height))
    )
    steps = np.atleast_3d(here - diagonal)
    return float(np.square(steps).mean()), float(steps.var(axis=2).mean())
