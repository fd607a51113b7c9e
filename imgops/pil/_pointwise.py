"""Pillow's multiply and colour look-up table on our kernels."""

import math
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from imgops._core.kernels import tiles
from imgops._core.pillow_memory import BYTE_MODES, Core, fresh_raster, imaging, raster
from imgops._core.threads import threads_for
from imgops.pointwise import _plan

from . import kernels
from ._cores import blank_like, is_small

LONGEST_CUBE_SIDE = 65


def multiply(image1: Image.Image, image2: Image.Image) -> Image.Image | None:
    image1.load()
    a = image1.im
    if is_small(a, "multiply"):
        return None
    image2.load()
    b = image2.im
    if not (a.mode in BYTE_MODES and b.mode in BYTE_MODES and a.bands == b.bands):
        return None
    # The kernel reads only as much of each picture as the result covers.
    (width, height), (other_width, other_height) = a.size, b.size
    core = blank_like(a, (min(width, other_width), min(height, other_height)))
    _plan.products(raster(a), raster(b), fresh_raster(core), 1 / 255, "zero")()
    return image1._new(core)


def colour_lut(filter: ImageFilter.Color3DLUT, image: Core) -> Core | None:
    if is_small(image, "colour LUT"):
        return None
    mode, channels, sides = filter.mode or image.mode, filter.channels, filter.size
    if not (
        image.bands >= 3
        and type(mode) is str
        and mode in BYTE_MODES
        and type(channels) is int
        and 3 <= channels <= Image.getmodebands(mode) <= max(channels, image.bands)
        and type(sides) in (tuple, list)
        and len(sides) == 3
        and all(type(side) is int and 2 <= side <= LONGEST_CUBE_SIDE for side in sides)
    ):
        return None
    values: Any = filter.table
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.char in "fd":
        values = values.clip(-4, 4).astype(np.float32)  # far past where Pillow's 16 bits end
    elif type(values) is not list:
        return None
    cube = np.zeros((math.prod(sides), 4, 2), np.int16)
    if not kernels.colour_cube.fill_cube(cube, values, channels):
        return None
    core = imaging.new(mode, image.size)
    rasters, data = (raster(image), fresh_raster(core)), cube.ravel().view(np.uint8)
    threads = threads_for(2 * math.prod(image.size))
    tiles.run(threads, kernels.colour_cube.ColourCube, *rasters, data, sides, channels)
    return core
