"""Decoding a JPEG, and noticing when its scan runs out."""

import imagecodecs
import numpy as np
from PIL import Image

from imgops._core import spares
from imgops.batch import _pillow_internals
from imgops.batch._document.pictures import Picture
from imgops.batch._errors import damaged
from imgops.batch._formats import checks
from imgops.batch._formats.jpeg import markers
from imgops.batch._formats.jpeg.header import Header
from imgops.batch._formats.jpeg.markers import Parts

# Bytes to try after a scan. The restart markers are for a scan that was cut at one.
_FILLERS = (
    bytes(range(255)),
    b"".join(b"\xaa\xfe" * 32 + markers.restart(number) for number in range(8)) + b"\xaa" * 64,
)


def decode(parts: Parts, header: Header, scale: int = 1) -> Picture:
    """At full size, or at 1/2, 1/4 or 1/8 of it."""
    picture = _decoded(parts.data, header, scale)
    # When a scan runs out, libjpeg goes on in mid grey, and both libraries hide its warning. Bytes
    # added to a whole scan are passed over, but those added to a short one show.
    is_grey = _last_pixel(picture) in ({127}, {128})
    for filler in _FILLERS if not parts.had_end else _FILLERS[:1] if is_grey else ():
        lengthened = parts.data[: parts.end - len(markers.END)] + filler + markers.END
        if _decoded(lengthened, header, scale).tobytes() != picture.tobytes():
            raise damaged(
                "the end of its picture is missing" if parts.had_end else "it is truncated"
            )
    return picture


def _decoded(data: bytes, header: Header, scale: int) -> Picture:
    """imagecodecs gives packed pixels. Only Pillow can reduce, and only an Image can say CMYK."""
    with checks.decoding():
        if scale == 1 and header.mode != "CMYK":
            shape = header.size[::-1] + (3,) * (header.mode == "RGB")
            return np.asarray(imagecodecs.jpeg8_decode(data, out=spares.empty(shape, np.uint8)))
        return _pillow_internals.decoded_jpeg(data, header.mode, header.size, scale)


def _last_pixel(picture: Picture) -> set[int]:
    pixel = picture.getpixel((-1, -1)) or 0 if isinstance(picture, Image.Image) else picture[-1, -1]
    return set(np.ravel(pixel).tolist())
