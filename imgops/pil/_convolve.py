"""Pillow's blurs and kernels on our kernels."""

from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from imgops import convolve
from imgops._core import arguments, borders
from imgops._core.pillow_memory import BYTE_MODES, STORED_TYPES, Core, fresh_raster, raster
from imgops.convolve import _plan, kernels

from ._cores import blank_like, is_small, pillow_fuses

DEEP_MODES = STORED_TYPES.keys() - BYTE_MODES  # which Pillow does not blur
BLURRED_MODES = ("L", "LA", "La", "RGB", "RGBA", "RGBa", "RGBX", "CMYK")
LONGEST_SIDE = 1 << 17  # the blur's lines take up to 256 bytes a pixel
LARGEST_RADIUS = 10_000  # and its history 400
LARGEST_PERCENT = 1 << 23  # beyond this, Pillow's products overflow
LARGEST_WEIGHT = 1e30  # likewise

_NUMBERS = (int, float)


def gaussian_blur(filter: ImageFilter.GaussianBlur, image: Core) -> Core | None:
    return _blur(image, filter.radius, True)


def box_blur(filter: ImageFilter.BoxBlur, image: Core) -> Core | None:
    return _blur(image, filter.radius, False)


def unsharp_mask(filter: ImageFilter.UnsharpMask, image: Core) -> Core | None:
    levels = filter.percent, filter.threshold
    if isinstance(filter.radius, _NUMBERS) and all(
        type(level) is int and abs(level) < LARGEST_PERCENT for level in levels
    ):
        return _blur(image, filter.radius, True, levels)
    return None


def _blur(
    image: Core, radius: Any, is_gaussian: bool, levels: tuple[int, int] | None = None
) -> Core | None:
    if is_small(image, "blurred") or max(size := image.size) > LONGEST_SIDE:
        return None
    radii = radius if type(radius) in (tuple, list) else (radius, radius)
    if image.mode not in BLURRED_MODES or len(radii) != 2:
        return None
    # Our time grows with a radius that is far longer than the line, and Pillow's does not.
    for each, side in zip(radii, size, strict=True):
        if not (isinstance(each, _NUMBERS) and 0 <= each <= min(4 * side + 16, LARGEST_RADIUS)):
            return None
    if is_gaussian:
        radii = [kernels.box_blur.radius_for_gaussian(each, pillow_fuses()) for each in radii]
    if min(radii) < 0 or max(radii) < 1e-30:  # Pillow copies, if they are 0 in float32
        return None
    core, source = blank_like(image, size), raster(image)
    sharpening = levels and (source, *levels)
    _plan.blur_as_pillow(source, fresh_raster(core), (radii[0], radii[1]), is_gaussian, sharpening)
    return core


def kernel(filter: ImageFilter.BuiltinFilter, image: Core) -> Core | None:
    if is_small(image, "weighted") or len(getattr(filter, "filterargs", ())) != 4:
        return None
    size, scale, offset, values = filter.filterargs
    if not (
        image.mode in BYTE_MODES
        and image.mode != "P"
        and type(size) in (tuple, list)
        and [*size] in ([3, 3], [5, 5])
        and type(size[0]) is type(size[1]) is int
        and size[0] <= min(image.size)
        and isinstance(values, (tuple, list, np.ndarray))
        and len(values) == size[0] ** 2
        and all(map(_is_moderate, (scale, offset, *values)))
        and abs(scale) > max(1, *map(abs, map(float, values))) / LARGEST_WEIGHT
    ):
        return None
    weights = np.array(values, np.float64).astype(np.float32).reshape(size)
    core, byte = blank_like(image, image.size), STORED_TYPES["L"]
    job = _plan.Job(raster(image), fresh_raster(core), byte, byte, borders.REPLICATE)
    _plan.kernel_as_pillow(job, weights, float(scale), float(offset), pillow_fuses())
    return core


def _is_moderate(value: Any) -> bool:
    if isinstance(value, (np.integer, np.floating)):
        value = float(value)
    return isinstance(value, _NUMBERS) and abs(value) < LARGEST_WEIGHT


def deep_gaussian_blur(filter: ImageFilter.GaussianBlur, image: Core) -> Core:
    radius: Any = filter.radius
    return convolve.gaussian_filter(Image.Image()._new(image), radius).im


def deep_box_blur(filter: ImageFilter.BoxBlur, image: Core) -> Core:
    """A fraction of a radius is the weight of one more pixel at each end."""
    pair = filter.radius if isinstance(filter.radius, (tuple, list)) else [filter.radius] * 2
    across, down = (
        arguments.number("radius", each, 0, borders.LONGEST_WINDOW // 2)
        for each in arguments.sequence("radius", pair, 2, "a number or two numbers")
    )
    picture = Image.Image()._new(image)
    if across % 1 == down % 1 == 0:
        return convolve.mean_filter(picture, (2 * int(across) + 1, 2 * int(down) + 1)).im
    row, column = (
        np.minimum(each + 1 - abs(np.arange(-np.ceil(each), each + 1)), 1) / (2 * each + 1)
        for each in (across, down)
    )
    windows = [row[None, :], column[:, None]]  # which may be longer than `correlate` allows
    source = convolve._read(picture, None, False)
    return convolve._filter(
        source, "replicate", 0, False, False, None, None, _plan.correlate, windows
    ).im


def deep_unsharp_mask(filter: ImageFilter.UnsharpMask, image: Core) -> Core:
    picture, amount = Image.Image()._new(image), filter.percent / 100
    return convolve.sharpen(picture, filter.radius, amount, threshold=max(filter.threshold, 0)).im
