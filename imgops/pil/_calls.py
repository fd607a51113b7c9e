"""The table of Pillow's calls that the drop-in replaces."""

from functools import partial
from typing import Any

import PIL
from PIL import Image, ImageChops, ImageFilter

from imgops._core import pillow_memory
from imgops._core.replacements import DropIn

from . import _colour, _convolve, _geometry, _pointwise, _probes, _rank, _resample


def _unusual(arguments: tuple[Any, ...]) -> str:
    for each in arguments:
        if hasattr(each, "getpixel"):  # an Image, or its core
            return f"no kernel for mode {each.mode} with these arguments"
    return "no kernel for these arguments"


PILLOW = DropIn("Pillow", PIL, pillow_memory.has_direct_access, _unusual)

RESIZE = PILLOW.add(Image.Image, "resize", _resample.resize, _probes.resize)
REDUCE = PILLOW.add(Image.Image, "reduce", _resample.reduce, _probes.reduce)
MULTIPLY = PILLOW.add(ImageChops, "multiply", _pointwise.multiply, _probes.multiply)
RANK = PILLOW.add(ImageFilter.RankFilter, "filter", _rank.filter_core, _probes.filter_band)
FILTER = PILLOW.add(
    Image.Image,
    "filter",
    partial(_rank.filter_all_bands, RANK.patch),
    _probes.filter_all_bands,
)
MODE = PILLOW.add(ImageFilter.ModeFilter, "filter", _rank.mode_filter, _probes.mode_filter)
GAUSSIAN = PILLOW.add(
    ImageFilter.GaussianBlur, "filter", _convolve.gaussian_blur, _probes.gaussian_blur
)
BOX = PILLOW.add(ImageFilter.BoxBlur, "filter", _convolve.box_blur, _probes.box_blur)
UNSHARP = PILLOW.add(
    ImageFilter.UnsharpMask, "filter", _convolve.unsharp_mask, _probes.unsharp_mask
)
KERNEL = PILLOW.add(ImageFilter.BuiltinFilter, "filter", _convolve.kernel, _probes.kernel)
LUT = PILLOW.add(ImageFilter.Color3DLUT, "filter", _pointwise.colour_lut, _probes.colour_lut)
TRANSFORM = PILLOW.add(
    Image.Image, "_Image__transformer", _geometry.transformer, _probes.transformer
)
TRANSFORM.title = "Image.transform"
TRANSPOSE = PILLOW.add(Image.Image, "transpose", _geometry.transpose, _probes.transpose)
CONVERT = PILLOW.add(Image.Image, "convert", _colour.convert, _probes.convert)
BLEND = PILLOW.add(Image, "blend", _colour.blend, _probes.blend)
ALPHA_COMPOSITE = PILLOW.add(
    Image, "alpha_composite", _colour.alpha_composite, _probes.alpha_composite
)
PASTE = PILLOW.add(Image.Image, "paste", _colour.paste, _probes.paste)
