"""Encoding a JPEG. A large one is coded in strips, which restart markers join into one scan."""

from typing import Any, NamedTuple

import imagecodecs
import numpy as np

from imgops._core import forks
from imgops.batch import _pillow_internals
from imgops.batch._document.pictures import Array, cmyk_image, size_of
from imgops.batch._formats import checks, pillow
from imgops.batch._formats.jpeg import markers
from imgops.batch._formats.jpeg.markers import Segment
from imgops.batch._formats.parallel import in_parallel

_STRIP_PIXELS = 1 << 20
_GROUP_SIZES = {"444": (8, 8), "422": (16, 8), "420": (16, 16)}
_ZIGZAG = sorted(range(64), key=lambda i: (i // 8 + i % 8, i if (i // 8 + i % 8) % 2 else -i))
_READING_ORDER = sorted(range(64), key=_ZIGZAG.__getitem__)  # in which Pillow takes a table


class Settings(NamedTuple):
    quality: int
    tables: list[tuple[int, ...]] | None  # in place of the quality
    subsampling: str
    is_progressive: bool
    is_optimised: bool  # it gets Huffman tables of its own


def encode(samples: Array, settings: Settings) -> list[Segment]:
    """`samples` are bytes of grey, RGB or CMYK."""
    (width, height), (across, down) = size_of(samples), _GROUP_SIZES[settings.subsampling]
    count = round(width * height / _STRIP_PIXELS)
    if count < 2 or settings.is_progressive or settings.is_optimised:
        return _segments(samples, settings)
    rows = -(-height // (count * down)) * down
    strips = [samples[top : top + rows] for top in range(0, height, rows)]
    coded = in_parallel(lambda strip: _segments(strip, settings), strips)
    *head, start = (
        each._replace(body=each.body[:1] + height.to_bytes(2) + each.body[3:])
        if each.marker in markers.FRAMES
        else each
        for each in coded[0]
    )
    pieces = [
        piece for at, strip in enumerate(coded) for piece in (strip[-1].scan, markers.restart(at))
    ]
    interval = Segment(markers.RESTART_INTERVAL, (-(-width // across) * rows // down).to_bytes(2))
    return [*head, interval, start._replace(scan=b"".join(pieces[:-1]))]


def _segments(samples: Array, settings: Settings) -> list[Segment]:
    """imagecodecs takes an array and releases the GIL, but has few of libjpeg's settings."""
    if settings.tables or settings.is_progressive or samples.shape[2:] == (4,):
        return markers.split(_by_pillow(samples, settings)).segments
    rows = np.ascontiguousarray(samples).ravel().reshape(samples.shape)  # it checks every stride
    with checks.encoding("JPEG"):
        data = imagecodecs.jpeg8_encode(
            rows, settings.quality, subsampling=settings.subsampling, optimize=settings.is_optimised
        )
    return markers.split(bytes(data)).segments


def _by_pillow(samples: Array, settings: Settings) -> bytes:
    with forks.postponed():
        from PIL import JpegImagePlugin  # noqa: F401  (importing the plugin registers it)

    image = cmyk_image(samples) if samples.shape[2:] == (4,) else pillow.eight_bits(samples)
    options: dict[str, Any] = {"quality": settings.quality}
    if settings.tables:
        options = {"qtables": [[table[at] for at in _READING_ORDER] for table in settings.tables]}
    if settings.is_progressive or settings.is_optimised:
        options |= {"progressive": settings.is_progressive, "optimize": True}
        options |= _pillow_internals.jpeg_buffer(2 * samples.size)
    return pillow.encode(image, "JPEG", subsampling=":".join(settings.subsampling), **options)
