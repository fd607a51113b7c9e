"""JPEG, with Pillow's libjpeg for the pixels."""

from functools import cached_property
from typing import Any, BinaryIO

from imgops.batch import _pillow_internals
from imgops.batch._document import Coding, Document, Draft, Notify, Survey
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.pictures import Size
from imgops.batch._errors import DamagedError, damaged
from imgops.batch._formats import pillow
from imgops.batch._formats.codec import BaseReader, Writing
from imgops.batch._formats.jpeg import decoding, markers, segments

_DEFAULT_QUALITY = 90
_USUAL_HEADER_BYTES = 256 << 10


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        self.coded = parts = markers.split(file.read())
        self._header = decoding.header(parts)
        self.survey = Survey(self._header.size, [segments.metadata_in(parts)])

    @classmethod
    def peek(cls, file: BinaryIO) -> Survey:
        """Read only the header, which is where `write` puts all the metadata."""
        data = file.read(_USUAL_HEADER_BYTES)
        try:
            parts = markers.split(data, stops_at_scan=True)
        except DamagedError:
            parts = markers.split(data + file.read(), stops_at_scan=True)
        return Survey(decoding.header(parts).size, [segments.metadata_in(parts)])

    def load(self, notify: Notify) -> Document:
        coding = self._coding
        picture = decoding.decode(self.coded, self._header)
        return Document(Frames([Frame(picture, self.survey.metadata[0])]), coding=coding)

    def draft(self, wanted: Size) -> Draft | None:
        coding, size = self._coding, self.survey.size
        if not (reduced := decoding.reduced(self.coded, size, wanted)):
            return None
        picture, box = reduced
        return Draft(Frame(picture, self.survey.metadata[0]), size, box, coding)

    @cached_property
    def _coding(self) -> Coding:
        """It raises if the scans or tables that decoding needs are not all there."""
        header = self._header
        markers.require_whole(self.coded, [name for name, *_ in header.layer])
        tables = [header.quantization.get(number) for *_, number in header.layer]
        if None in tables:
            raise damaged("a quantisation table is missing")
        shares_table = len(tables) == 3 and tables[1] == tables[2]
        return Coding(
            is_lossy=True,
            jpeg_subsampling=_subsampling(header.layer),
            jpeg_tables=tables[:2] if shares_table else tables,
        )


def _subsampling(components: list[tuple[int, int, int, int]]) -> int | None:
    """Return Pillow's number for the coarsest chroma that is no coarser than the file's."""
    if len(components) != 3:
        return 0 if len(components) == 4 else None
    (_, across, down, _), *chroma = components
    if any(2 * each > across for _, each, _, _ in chroma):
        return 0
    return 1 if any(2 * each > down for _, _, each, _ in chroma) else 2


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    (frame,) = document.frames
    parts = writing.coded or markers.split(_encode(document, writing))
    file.write(segments.join(parts, frame.metadata, is_copy=bool(writing.coded)))


def _encode(document: Document, writing: Writing) -> bytes:
    image, coding = pillow.eight_bits(document.frames[0].picture), document.coding
    quality = writing.options["quality"] or _DEFAULT_QUALITY
    settings: dict[str, Any] = {"subsampling": coding.jpeg_subsampling}
    if image.mode == "CMYK":  # it has no chroma, and libjpeg would halve three of the inks
        settings["subsampling"] = "4:4:4"
    elif writing.chroma:
        settings["subsampling"] = ":".join(writing.chroma)
    elif coding.jpeg_subsampling is None:
        settings["subsampling"] = "4:4:4" if quality >= 90 else "4:2:0"
    if writing.keeps_quality and coding.jpeg_tables:
        settings["qtables"] = coding.jpeg_tables
    else:
        settings["quality"] = quality
    if writing.options["progressive"]:
        room = 2 * image.width * image.height * len(image.mode)
        settings |= {"progressive": True, **_pillow_internals.jpeg_buffer(room)}
    return pillow.encode(image, "JPEG", **settings)
