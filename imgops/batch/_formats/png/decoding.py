"""Decoding PNG: Pillow up to 8 bits, and libpng through imagecodecs for 16."""

import io
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin

from imgops.batch._document.pictures import Picture, Size, as_picture, expand_palette
from imgops.batch._errors import damaged
from imgops.batch._formats import canvas, checks, pillow
from imgops.batch._formats.png import chunks
from imgops.batch._formats.png.chunks import Chunk

GREY, PALETTE, GREY_ALPHA = 0, 3, 4
_CHANNELS = {GREY: 1, 2: 3, PALETTE: 1, GREY_ALPHA: 2, 6: 4}
# Adam7's passes: the first column and row, and the steps between them.
_PASSES = (
    *((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4)),
    *((0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)),
)


class Header(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    is_interlaced: int


class Control(NamedTuple):
    """An fcTL chunk, with the compressed rows that follow it."""

    size: Size
    corner: tuple[int, int]
    milliseconds: float
    disposal: canvas.Disposal
    blends: bool
    stream: list[bytes | memoryview]


_HEADER = ">IIBB2xB"


def header_of(coded: Sequence[Chunk]) -> Header:
    if not coded or coded[0].name != b"IHDR":
        raise damaged("its header is missing")
    return Header(*checks.unpack(_HEADER, coded[0].body))


def controls_of(coded: Sequence[Chunk]) -> list[Control]:
    """List an animation's frames, checking that none is missing. A still picture has none."""
    counts = [int.from_bytes(body[:4]) for name, body in coded if name == b"acTL"]
    numbers = [int.from_bytes(body[:4]) for name, body in coded if name in (b"fcTL", b"fdAT")]
    controls: list[Control] = []
    for name, body in coded:
        if name == b"fcTL":
            width, height, left, top, ticks, rate, disposal, blends = checks.unpack(
                ">4x4I2H2B", body
            )
            if disposal > max(canvas.Disposal):
                raise damaged("the settings of a frame are corrupt")
            delay = 1000 * ticks / (rate or 100)
            controls.append(
                Control((width, height), (left, top), delay, canvas.Disposal(disposal), blends, [])
            )
        elif name in (b"IDAT", b"fdAT") and controls:
            controls[-1].stream.append(body[4:] if name == b"fdAT" else body)
    if sum(counts) != len(controls) or numbers != list(range(len(numbers))):
        raise damaged("some of its frames are missing")
    return controls


def still(coded: Sequence[Chunk]) -> Picture:
    stream = b"".join(body for name, body in coded if name == b"IDAT")
    return _decode(coded, header_of(coded), stream)


def animation(
    coded: Sequence[Chunk], controls: Sequence[Control], has_poster: bool
) -> list[Image.Image]:
    header = header_of(coded)

    def patch(control: Control) -> canvas.Patch:
        (width, height), (left, top) = control.size, control.corner
        if left + width > header.width or top + height > header.height:
            raise damaged("a frame lies outside the picture")
        picture = _decode(
            coded, header._replace(width=width, height=height), b"".join(control.stream)
        )
        image = pillow.eight_bits(expand_palette(picture))
        return canvas.Patch(image, control.corner, control.disposal, control.blends)

    frames = canvas.compose((header.width, header.height), map(patch, controls))
    if has_poster:
        frames.insert(0, pillow.eight_bits(expand_palette(still(coded))).convert("RGBA"))
    return canvas.simplified(frames, is_grey=header.colour_type in (GREY, GREY_ALPHA))


def _decode(coded: Sequence[Chunk], header: Header, stream: bytes) -> Picture:
    tables = [chunk for chunk in coded if chunk.name in (b"PLTE", b"tRNS")]
    head = [Chunk(b"IHDR", struct.pack(_HEADER, *header)), *tables]
    # Pillow cuts 16-bit colour to 8 bits, and misses the transparent grey of 2 and 4 bits.
    if header.depth == 16 or (header.colour_type == GREY and tables):
        import imagecodecs

        data = chunks.join([*head, Chunk(b"IDAT", stream)])
        with checks.decoding():
            samples = imagecodecs.png_decode(data)
        return as_picture(samples)
    file = io.BytesIO(chunks.join([*head, Chunk(b"IDAT", b"")]))
    with checks.decoding():
        opened = PngImagePlugin.PngImageFile(file)
    image = pillow.decode(opened, stream, header.is_interlaced)
    # Pillow leaves the rows that a stream lacks at zero, and says nothing.
    last_row = image.resize(
        (image.width, 1), Image.Resampling.NEAREST, (0, image.height - 1, *image.size)
    )
    if header.is_interlaced or not np.asarray(last_row).any():
        expected = _inflated_length(header)
        with checks.decoding():
            inflated = zlib.decompressobj().decompress(stream, expected)
        if len(inflated) < expected:
            raise damaged("the end of its picture is missing")
    return image


def _inflated_length(header: Header) -> int:
    bits, length = header.depth * _CHANNELS[header.colour_type], 0
    for left, top, across, down in _PASSES if header.is_interlaced else [(0, 0, 1, 1)]:
        if columns := len(range(left, header.width, across)):
            length += len(range(top, header.height, down)) * (1 + (columns * bits + 7) // 8)
    return length
