"""Pillow's multiply on our kernel."""

from PIL import Image

from imgops._core.pillow_memory import BYTE_MODES, fresh_raster, raster
from imgops.pointwise import _plan

from ._cores import blank_like

FEWEST_SAMPLES = {"multiplied": 6000}  # measured, as for a resize


def multiply(image1: Image.Image, image2: Image.Image) -> Image.Image | None:
    image1.load()
    a = image1.im
    width, height = a.size
    if width * height * a.bands < FEWEST_SAMPLES["multiplied"]:
        return None
    image2.load()
    b = image2.im
    if not (a.mode in BYTE_MODES and b.mode in BYTE_MODES and a.bands == b.bands):
        return None
    # The kernel reads only as much of each picture as the result covers.
    other_width, other_height = b.size
    core = blank_like(a, (min(width, other_width), min(height, other_height)))
    _plan.run(raster(a), raster(b), fresh_raster(core), 1 / 255, "zero", False, False)
    return image1._new(core)
