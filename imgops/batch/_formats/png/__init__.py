"""PNG and animated PNG."""

from collections.abc import Iterable
from typing import BinaryIO

from imgops.batch._document import Animation, Coding, Document, Notify, Survey, stale
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import ExtraKey
from imgops.batch._document.pictures import Picture, colour_space, is_deep
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import pillow
from imgops.batch._formats.codec import BaseReader, Writing
from imgops.batch._formats.palette import exact_palette
from imgops.batch._formats.png import ancillary, animation, chunks, decoding, encoding
from imgops.batch._formats.png.header import PALETTE, Header


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        self.coded = parts = chunks.split(file)
        self._header = header = Header.first_in(parts.coded)
        self._controls = controls = animation.controls_of(parts.coded)
        metadata, names = ancillary.metadata_in(parts), [name for name, _ in parts.coded]
        if b"IDAT" not in names:
            raise damaged("it has no picture")
        has_poster = bool(controls) and names.index(b"IDAT") < names.index(b"fcTL")
        count, shown = max(1, len(controls) + has_poster), None
        if count > 1:
            shown = Animation(
                int.from_bytes(parts.coded[names.index(b"acTL")].body[4:]), has_poster
            )
        size = header.width, header.height
        self.survey = Survey(size, [metadata] * count, shown, max(8, header.depth))

    def load(self, notify: Notify) -> Document:
        header, parts, (_, metadata, shown, *_) = self._header, self.coded, self.survey
        is_graphic = header.depth < 8 or header.colour_type == PALETTE
        coding = Coding(is_graphic=True, palette_bits=header.depth) if is_graphic else Coding()
        if not shown:
            picture = decoding.decode(header, parts.coded, parts.stream.blocks())
            return Document(Frames([Frame(picture, metadata[0])]), coding=coding)
        if header.depth == 16:
            raise UnsupportedError("a 16-bit animated PNG is not supported")
        delays = [0.0] * shown.has_poster + [control.milliseconds for control in self._controls]
        pictures = animation.decode(parts, self._controls, shown.has_poster)
        return Document(Frames(map(Frame, pictures, metadata, delays)), shown, coding=coding)


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    metadata = document.frames[0].metadata
    (header, *coded), stream = _coded(document, writing)
    unknown = stale.still_true(metadata, ExtraKey.PNG_CHUNK, bool(writing.coded))
    # Chunks about the HDR display must precede a palette.
    early = [chunk for chunk in unknown if chunk.name in ancillary.HDR_CHUNKS]
    late = [chunk for chunk in unknown if chunk not in early]
    pixels = next(index for index, chunk in enumerate(coded) if chunk.name in (b"IDAT", b"fcTL"))
    described = ancillary.chunks_for(metadata, is_copy=bool(writing.coded))
    chunks.write(
        file, [header, *described, *early, *coded[:pixels], *late, *coded[pixels:]], stream
    )


def _coded(document: Document, writing: Writing) -> tuple[list[chunks.Chunk], Iterable[bytes]]:
    if writing.coded:
        return writing.coded.coded, writing.coded.stream.blocks()
    if document.animation:
        return animation.encode(document, document.animation, writing.effort)
    tables, stream = encoding.encode(_still(document), writing.effort)
    return [*tables, chunks.PIXELS], stream


def _still(document: Document) -> Picture:
    """What had a palette gets one again, if it still has few enough colours."""
    (first,), bits = document.frames, document.coding.palette_bits
    needs_grey = first.metadata.profile and colour_space(first.picture) == "GRAY"
    if not bits or needs_grey or is_deep(first.picture):
        return first.picture
    image = pillow.eight_bits(first.picture)
    return image if image.mode in ("1", "P") else exact_palette(image, 2**bits) or first.picture
