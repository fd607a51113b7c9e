"""The frames of an animated PNG."""

import struct
from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple

import numpy as np
from PIL import Image

from imgops.batch._document import Animation, Document
from imgops.batch._document.pictures import Picture, Size, expand_palette, size_of
from imgops.batch._errors import damaged
from imgops.batch._formats import canvas, checks, pillow, timing
from imgops.batch._formats.parallel import in_parallel
from imgops.batch._formats.png import decoding, encoding
from imgops.batch._formats.png.chunks import PIXELS, Chunk, Parts
from imgops.batch._formats.png.header import GREY, GREY_ALPHA, Header

_CONTROL = ">5I2H2B"


class Control(NamedTuple):
    """An fcTL chunk, with the chunks of rows that follow it."""

    size: Size
    corner: tuple[int, int]
    milliseconds: float
    disposal: canvas.Disposal
    blends: bool
    rows: list[Chunk]


def controls_of(coded: Sequence[Chunk]) -> list[Control]:
    """List an animation's frames, checking that none is missing. A still picture has none."""
    counts = [int.from_bytes(body[:4]) for name, body in coded if name == b"acTL"]
    numbers = [int.from_bytes(body[:4]) for name, body in coded if name in (b"fcTL", b"fdAT")]
    controls: list[Control] = []
    for chunk in coded:
        if chunk.name == b"fcTL":
            _, width, height, left, top, ticks, rate, disposal, blends = checks.unpack(
                _CONTROL, chunk.body
            )
            if disposal > max(canvas.Disposal) or not (width and height):
                raise damaged("the settings of a frame are corrupt")
            delay = 1000 * ticks / (rate or 100)
            controls.append(
                Control((width, height), (left, top), delay, canvas.Disposal(disposal), blends, [])
            )
        elif chunk.name in (b"IDAT", b"fdAT") and controls:
            controls[-1].rows.append(chunk)
    if sum(counts) != len(controls) or numbers != list(range(len(numbers))):
        raise damaged("some of its frames are missing")
    return controls


def decode(parts: Parts, controls: Sequence[Control], has_poster: bool) -> list[Image.Image]:
    header = Header.first_in(parts.coded)

    def image(size: Size, rows: Sequence[Chunk]) -> Image.Image:
        blocks = (parts.stream.blocks() if each == PIXELS else [each.body[4:]] for each in rows)
        stream = (block for some in blocks for block in some)
        picture = decoding.decode(Header(*size, *header[2:]), parts.coded, stream)
        return pillow.eight_bits(expand_palette(picture))

    def patch(control: Control) -> canvas.Patch:
        (width, height), (left, top) = control.size, control.corner
        if left + width > header.width or top + height > header.height:
            raise damaged("a frame lies outside the picture")
        shown = image(control.size, control.rows)
        return canvas.Patch(shown, control.corner, control.disposal, control.blends)

    frames = canvas.compose(size := (header.width, header.height), map(patch, controls))
    if has_poster:
        frames.insert(0, image(size, [PIXELS]).convert("RGBA"))
    return canvas.simplified(frames, is_grey=header.colour_type in (GREY, GREY_ALPHA))


def encode(
    document: Document, animation: Animation, effort: int
) -> tuple[list[Chunk], list[bytes]]:
    """Each frame replaces the part of the one before that has changed."""
    images, skip = pillow.in_one_mode(document), int(animation.has_poster)
    shown, delays = timing.merged(images[skip:], document.frames[skip:])
    patches = [*canvas.changes(shown)]
    pictures: list[Picture] = [*map(np.asarray, images[:skip]), *(patch for _, patch in patches)]
    (tables, first), *others = in_parallel(lambda each: encoding.encode(each, effort), pictures)
    if len(pictures) == 1:
        return [tables[0], PIXELS], first
    coded = [tables[0], Chunk(b"acTL", struct.pack(">II", len(shown), animation.plays))]
    coded += [PIXELS] * skip
    streams, numbers = [None] * (1 - skip) + [stream for _, stream in others], count()
    for (corner, patch), delay, stream in zip(patches, delays, streams, strict=True):
        settings = *size_of(patch), *corner, *_as_ratio(delay), canvas.Disposal.KEEP, False
        coded.append(Chunk(b"fcTL", struct.pack(_CONTROL, next(numbers), *settings)))
        pieces = (Chunk(b"fdAT", next(numbers).to_bytes(4) + piece) for piece in stream or ())
        coded += pieces if stream else [PIXELS]
    return coded, first


def _as_ratio(milliseconds: float) -> tuple[int, int]:
    seconds = Fraction(min(milliseconds / 1000, 65535))
    return seconds.limit_denominator(max(1, int(65535 / (seconds + 1)))).as_integer_ratio()
