"""Pillow's conversions and compositing on our kernels."""

import math
from typing import Any

import numpy as np
from PIL import Image

from imgops._core.kernels import tiles
from imgops._core.pillow_memory import BYTE_MODES, Core, fresh_raster, imaging, raster
from imgops._core.replacements import NOT_OURS, hand_back
from imgops._core.threads import threads_for

from . import kernels
from ._cores import blank_like, fuses_as_we_do, is_small

LARGEST_SHARE = 1e6  # of a blend, whose levels then fit in an int32
FARTHEST_CORNER = 1 << 30

# By the two modes: the kernel's name for it, and the kind of work.
_CONVERSIONS = {
    ("RGB", "L"): ("TO_GREY", "convert"),
    ("RGBA", "L"): ("TO_GREY", "convert"),
    ("L", "RGB"): ("FROM_GREY", "convert"),
    ("RGB", "HSV"): ("TO_HSV", "convert HSV"),
    ("HSV", "RGB"): ("FROM_HSV", "convert HSV"),
    ("RGBA", "RGBa"): ("PREMULTIPLY", "convert"),
    ("RGBa", "RGBA"): ("UNPREMULTIPLY", "convert"),
}
_BLENDED_MODES = BYTE_MODES - {"1", "P", "PA"}
_MASK_MODES = ("1", "L", "LA", "RGBA")


def convert(
    image: Image.Image,
    mode: Any = None,
    matrix: Any = None,
    dither: Any = None,
    palette: Any = None,
    colors: Any = None,
) -> Image.Image | None:
    if type(mode) is not str or (image.mode, mode) not in _CONVERSIONS:
        if type(mode) is str:
            hand_back(
                "only a copy" if mode == image.mode else f"no kernel for {image.mode} to {mode}"
            )
        return None
    image.load()
    source = image.im
    name, work = _CONVERSIONS.get((source.mode, mode), (None, ""))
    if not name or is_small(source, work):
        return None
    if matrix is not None or dither is not None or "transparency" in image.info:
        return None
    core, colour = imaging.new(mode, source.size), kernels.colour
    conversion = colour.Conversion[name]
    tiles.run(_threads(core), colour.Convert, raster(source), fresh_raster(core), conversion)
    return image._new(core)


def blend(im1: Image.Image, im2: Image.Image, alpha: Any) -> Image.Image | None:
    im1.load()
    if is_small(im1.im, "blend") or not isinstance(alpha, (float, int, np.floating)):
        return None
    if not -math.inf < alpha < math.inf or alpha in (0, 1) or not fuses_as_we_do():
        return None
    return _mix(im1, im2, float(alpha)) if abs(int(alpha)) < LARGEST_SHARE else None


def alpha_composite(im1: Image.Image, im2: Image.Image) -> Image.Image | None:
    im1.load()
    return (
        None if is_small(im1.im, "alpha composite") or im1.mode != "RGBA" else _mix(im1, im2, None)
    )


def _mix(im1: Image.Image, im2: Image.Image, share: float | None) -> Image.Image | None:
    im2.load()
    below, above = im1.im, im2.im
    if below.mode not in _BLENDED_MODES or (below.mode, below.size) != (above.mode, above.size):
        return None
    core = blank_like(below, below.size)
    rasters = raster(below), raster(above), fresh_raster(core)
    tiles.run(_threads(core), kernels.composite.Blend, *rasters, share)
    return im1._new(core)


def paste(image: Image.Image, im: Any, box: Any = None, mask: Any = None) -> bool | None:
    if mask is None and isinstance(box, Image.Image):
        box, mask = None, box
    if not (isinstance(mask, Image.Image) and isinstance(im, Image.Image)):
        hand_back(NOT_OURS)
        return None
    im.load()
    source = im.im
    work = "paste through bits" if mask.mode == "1" else "paste"
    if is_small(source, work) or not (corner := _corner(box, source.size)):
        return None
    is_as_stored = image.mode == im.mode or (image.mode, im.mode) == ("RGB", "RGBA")
    if not (is_as_stored and im.mode in BYTE_MODES and mask.mode in _MASK_MODES):
        return None
    image._ensure_mutable()
    mask.load()
    target, shares = image.im, mask.im
    # What Pillow makes of a picture that overlaps itself depends on the order of its loops.
    if target is source or target is shares or shares.size != source.size:
        return None
    if (target.mode, shares.mode) != (image.mode, mask.mode):
        return None
    rasters = raster(source), raster(shares), fresh_raster(target)
    tiles.run(_threads(source), kernels.composite.Paste, *rasters, *corner, mask.mode == "1")
    return True


def _corner(box: Any, size: tuple[int, int]) -> tuple[int, int] | None:
    if box is None:
        return 0, 0
    if type(box) is not tuple or len(box) < 2:
        return None
    if not all(type(side) is int and abs(side) < FARTHEST_CORNER for side in box):
        return None
    left, top, *end = box
    return (left, top) if end in ([], [left + size[0], top + size[1]]) else None


def _threads(core: Core) -> int:
    return threads_for(math.prod(core.size) / 2)
