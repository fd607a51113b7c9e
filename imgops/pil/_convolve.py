"""Pillow's blurs and kernels on our kernels."""

from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from imgops import convolve
from imgops._core import arguments, borders
from imgops._core.kernels import tiles
from imgops._core.kernels.plans import Plan
from imgops._core.pillow_memory import BYTE_MODES, STORED_TYPES, Core, fresh_raster, raster
from imgops._core.sample_types import Array
from imgops._core.threads import threads_for
from imgops._core.work import Work
from imgops.convolve import _calls, _plan
from imgops.convolve._plan import FIXED_SCALE, Arithmetic
from imgops.convolve.kernels import taps
from imgops.convolve.kernels.taps import StoreMode

from . import kernels
from ._cores import CoreResult, CoreSource, blank_like, is_small, pillow_fuses, planner

DEEP_MODES = STORED_TYPES.keys() - BYTE_MODES  # which Pillow does not blur
BLURRED_MODES = ("L", "LA", "La", "RGB", "RGBA", "RGBa", "RGBX", "CMYK")
LONGEST_SIDE = 1 << 17  # the blur's lines take up to 256 bytes a pixel
LARGEST_RADIUS = 10_000  # and its history 400
LARGEST_PERCENT = 1 << 23  # beyond this, Pillow's products overflow
LARGEST_WEIGHT = 1e30  # likewise
LARGEST_DIVISOR = 128  # of a sum in fixed point
LEAST_SCALE_WITH_TIES = 48  # one sum in `scale` is a tie, which takes as long as 30 others

_NUMBERS = (int, float)


def gaussian_blur(filter: ImageFilter.GaussianBlur, image: Core) -> Core | None:
    return _blur(image, filter.radius, is_gaussian=True)


def box_blur(filter: ImageFilter.BoxBlur, image: Core) -> Core | None:
    return _blur(image, filter.radius, is_gaussian=False)


def unsharp_mask(filter: ImageFilter.UnsharpMask, image: Core) -> Core | None:
    levels = filter.percent, filter.threshold
    if isinstance(filter.radius, _NUMBERS) and all(
        type(level) is int and abs(level) < LARGEST_PERCENT for level in levels
    ):
        return _blur(image, filter.radius, is_gaussian=True, levels=levels)
    return None


def _blur(
    image: Core, radius: Any, *, is_gaussian: bool, levels: tuple[int, int] | None = None
) -> Core | None:
    if is_small(image, "blur") or max(size := image.size) > LONGEST_SIDE:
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
    target, unsharp = fresh_raster(core), levels and (source, *levels)
    threads, blur = threads_for(source.nbytes / 2), kernels.box_blur.BoxBlur
    for axis, each in enumerate(radii):
        if each:
            is_vertical = axis == 1
            sharpening = unsharp if is_vertical else None
            tiles.run(threads, blur, source, target, each, is_vertical, is_gaussian, sharpening)
            source = target
    return core


def kernel(filter: ImageFilter.BuiltinFilter, image: Core) -> Core | None:
    if is_small(image, "kernel") or len(getattr(filter, "filterargs", ())) != 4:
        return None
    return _kernel(image, None, *filter.filterargs)


@planner
def _kernel(image: Core, out: None, size: Any, scale: Any, offset: Any, values: Any) -> Plan | None:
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
    source, result = CoreSource(image), CoreResult(image.mode, image.size)
    job = _plan.ConvolveJob(source.raster, result.raster, borders.REPLICATE)
    return Plan(_correlate(job, weights, float(scale), float(offset)), result, source)


def _correlate(job: _plan.ConvolveJob, weights: Array, scale: float, offset: float) -> Work:
    """The weights are float32."""
    window = taps.as_pillow(weights / weights.dtype.type(scale), offset, pillow_fuses())
    arithmetic = Arithmetic(4)
    if _fits_integers(weights, scale, offset):
        # Rounding errors decide only ties. An odd scale has none, and a power of two no errors.
        tie_breaker = None if scale % 2 or int(scale).bit_count() == 1 else window
        if not tie_breaker or scale >= LEAST_SCALE_WITH_TIES:
            bias = int(offset * scale + scale // 2)
            arithmetic = Arithmetic(2, FIXED_SCALE, 1, bias, int(scale), tie_breaker)
            window = taps.of_weights(weights[::-1].astype(float), 1 / FIXED_SCALE)
            window.quantise(1)
    return _plan.summing(job, (window,), arithmetic, store_mode=StoreMode.AS_PILLOW)


def _fits_integers(weights: Array, scale: float, offset: float) -> bool:
    values = weights.ravel().tolist()
    return (
        all(value % 1 == 0 for value in (*values, scale, offset))
        and 1 <= scale <= LARGEST_DIVISOR
        and max(map(abs, values)) < FIXED_SCALE
        and 255 * sum(map(abs, values)) + (abs(offset) + 1) * scale < 1 << 15
    )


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
    summing = partial(_plan.correlate, windows=windows)
    return _calls.plan(_calls.read(picture, None), None, summing, "replicate")(picture).im


def deep_unsharp_mask(filter: ImageFilter.UnsharpMask, image: Core) -> Core:
    picture, amount = Image.Image()._new(image), filter.percent / 100
    return convolve.sharpen(picture, filter.radius, amount, threshold=max(filter.threshold, 0)).im
