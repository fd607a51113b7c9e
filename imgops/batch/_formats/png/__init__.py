"""PNG and animated PNG."""

import struct
from fractions import Fraction
from typing import BinaryIO

import numpy as np

from imgops.batch._document import Animation, Coding, Document, Notify, Survey, stale
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import ExtraKey
from imgops.batch._document.pictures import colour_space, is_deep
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import checks, pillow, timing
from imgops.batch._formats.codec import BaseReader, Writing
from imgops.batch._formats.palette import exact_palette
from imgops.batch._formats.png import ancillary, chunks, decoding


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        parts = chunks.split(file.read())
        self.survey, self.coded = _survey(parts), parts.coded

    @classmethod
    def peek(cls, file: BinaryIO) -> Survey:
        return _survey(chunks.split(file.read(), is_trusted=True))

    def load(self, notify: Notify) -> Document:
        header, (_, metadata, animation, *_) = decoding.header_of(self.coded), self.survey
        is_graphic = header.depth < 8 or header.colour_type == decoding.PALETTE
        coding = Coding(is_graphic=True, palette_bits=header.depth) if is_graphic else Coding()
        if not animation:
            return Document(Frames([Frame(decoding.still(self.coded), metadata[0])]), coding=coding)
        if header.depth == 16:
            raise UnsupportedError("a 16-bit animated PNG is not supported")
        controls = decoding.controls_of(self.coded)
        delays = [0.0] * animation.has_poster + [control.milliseconds for control in controls]
        pictures = decoding.animation(self.coded, controls, animation.has_poster)
        return Document(Frames(map(Frame, pictures, metadata, delays)), animation, coding=coding)


def _survey(parts: chunks.Parts) -> Survey:
    metadata, header = ancillary.metadata_in(parts), decoding.header_of(parts.coded)
    size, bits = (header.width, header.height), max(8, header.depth)
    controls, names = decoding.controls_of(parts.coded), [name for name, _ in parts.coded]
    if b"IDAT" not in names:
        raise damaged("it has no picture")
    has_poster = bool(controls) and names.index(b"IDAT") < names.index(b"fcTL")
    if (count := len(controls) + has_poster) < 2:
        return Survey(size, [metadata], None, bits)
    plays = int.from_bytes(parts.coded[names.index(b"acTL")].body[4:])
    return Survey(size, [metadata] * count, Animation(plays, has_poster), bits)


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    metadata = document.frames[0].metadata
    header, *coded = writing.coded or _encode(document)
    unknown = stale.still_true(metadata, ExtraKey.PNG_CHUNK, bool(writing.coded))
    # Chunks about the HDR display must precede a palette.
    early = [chunk for chunk in unknown if chunk.name in ancillary.HDR_CHUNKS]
    late = [chunk for chunk in unknown if chunk not in early]
    pixels = next(index for index, chunk in enumerate(coded) if chunk.name in (b"IDAT", b"fcTL"))
    described = ancillary.chunks_for(metadata, is_copy=bool(writing.coded))
    file.write(chunks.join([header, *described, *early, *coded[:pixels], *late, *coded[pixels:]]))


def _encode(document: Document) -> list[chunks.Chunk]:
    if not (animation := document.animation):
        return chunks.split(_encode_still(document), is_trusted=True).coded
    images, skip = pillow.in_one_mode(document), int(animation.has_poster)
    shown, delays = timing.merged(images[skip:], document.frames[skip:])
    settings = {"loop": animation.plays, "default_image": animation.has_poster}
    data = pillow.encode_frames(images[:skip] + shown, "PNG", duration=0, **settings)
    coded = chunks.split(data, is_trusted=True).coded
    # Some versions of Pillow round the delays to milliseconds.
    controls = (at for at, chunk in enumerate(coded) if chunk.name == b"fcTL")
    for at, delay in zip(controls, delays, strict=False):
        seconds = Fraction(min(delay / 1000, 65535))
        ratio = seconds.limit_denominator(max(1, int(65535 / (seconds + 1)))).as_integer_ratio()
        struct.pack_into(">HH", body := bytearray(coded[at].body), 20, *ratio)
        coded[at] = chunks.Chunk(b"fcTL", bytes(body))
    return coded


def _encode_still(document: Document) -> bytes:
    first = document.frames[0]
    if is_deep(first.picture):
        import imagecodecs

        samples = np.array(first.picture, order="C")  # it checks even the stride of a side of 1
        with checks.encoding("PNG"):
            return bytes(imagecodecs.png_encode(samples))
    image, bits = pillow.eight_bits(first.picture), document.coding.palette_bits
    needs_grey = first.metadata.profile and colour_space(image) == "GRAY"
    if bits and image.mode not in ("1", "P") and not needs_grey:
        image = exact_palette(image, 2**bits) or image
    return pillow.encode(image, "PNG")
