"""Decoding a JPEG: whole, or by way of libjpeg's decode at 1/2, 1/4 or 1/8 size.

The latter averages blocks of pixels, which aliases fine detail such as print. So its result is
used only if it looks smooth enough to stay within 40 dB PSNR of a full decode. The limits below
lie between what photographs measure and what text, grids and noise that miss 40 dB do.
"""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image, JpegImagePlugin

import imgops
from imgops.batch._document.pictures import Array, Size
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import checks, pillow
from imgops.batch._formats.jpeg import markers
from imgops.batch._formats.jpeg.markers import Parts

_MARGIN = 1.9  # the least shrinking that is left to the real filter

# By scale: the mean squared step between neighbouring pixels, over the margin squared. A scene may
# have more than a texture, and is told from one by steps that keep growing with their length.
_TEXTURE_LIMITS = {8: 12, 4: 40, 2: 330}
_SCENE_LIMIT = 350
_STEP_LENGTHS = 1, 2, 4
_LEAST_GROWTH = 1.75, 2.5  # of the longer two
# The same for steps in hue. Saturated edges clip differently, which no margin repairs.
_COLOUR_ROUGHNESS_LIMIT = 220

_PROBES = (151, 149)  # primes, so as not to fall in step with lines of text


def header(parts: Parts) -> Any:
    """Let Pillow see only the tables, so that it cannot stumble over the metadata."""
    tables = [segment for segment in parts.segments if not segment.is_metadata]
    for segment in tables:
        if segment.marker in markers.FRAMES and segment.body[:1] in (b"\x0c", b"\x10"):
            raise UnsupportedError(f"a JPEG of {segment.body[0]} bits is not supported")
    file = io.BytesIO(b"".join([markers.START, *(segment.head for segment in tables)]))
    with checks.decoding():
        return JpegImagePlugin.JpegImageFile(file)


def decode(parts: Parts, opened: Any) -> Image.Image:
    image = pillow.decode(opened, parts.data, *opened.decoderconfig)
    # When a scan runs out, libjpeg goes on in mid grey, and Pillow hides its warning. Bytes added
    # to a whole scan are passed over, but those added to a short one show.
    corner = np.atleast_1d(image.getpixel((image.width - 1, image.height - 1)) or 0)
    if np.ptp(corner) == 0 and corner[0] in (127, 128):
        end = parts.end - len(markers.END)
        lengthened = parts.data[:end] + bytes(range(255)) + markers.END
        if pillow.decode(opened, lengthened, *opened.decoderconfig) != image:
            raise damaged("the end of its picture is missing")
    return image


def reduced(parts: Parts, full_size: Size, wanted: Size) -> tuple[Image.Image, Any] | None:
    """Return the smallest picture that will do, and its box; or None for a full decode."""
    width, height = full_size
    for scale, limit in _TEXTURE_LIMITS.items():
        margin = min(width / wanted[0], height / wanted[1]) / scale
        if margin < _MARGIN:
            continue
        opened = header(parts)
        draft = opened.draft(None, (width // scale, height // scale))
        image = decode(parts, opened)
        steps = _diagonal_steps(image)
        if draft is None or _colour_roughness(nearest := next(steps)) > _COLOUR_ROUGHNESS_LIMIT:
            break
        roughness = _roughness(nearest)
        is_growing = (_roughness(next(steps)) >= least * roughness for least in _LEAST_GROWTH)
        if roughness <= limit * margin**2 or (
            roughness <= _SCENE_LIMIT * margin**2 and all(is_growing)
        ):
            return image, draft[1]
    return None


def _diagonal_steps(image: Image.Image) -> Iterator[Array]:
    """From each probe to the pixel at each of `_STEP_LENGTHS` from it."""
    width, height = image.size
    reach = min(_STEP_LENGTHS[-1], width - 1, height - 1)

    def probed(shift: int) -> Array:
        box = shift, shift, width - reach + shift, height - reach + shift
        return np.atleast_3d(np.asarray(imgops.resize(image, _PROBES, "nearest", box=box)))

    here = probed(0).astype(np.int32)
    return (here - probed(min(length, reach)) for length in _STEP_LENGTHS)


def _roughness(steps: Array) -> float:
    return float(np.square(steps).sum() / steps.size)


def _colour_roughness(steps: Array) -> float:
    channels: int = steps.shape[2]
    return _roughness(steps) - _roughness(np.einsum("yxc->yx", steps)) / channels**2
