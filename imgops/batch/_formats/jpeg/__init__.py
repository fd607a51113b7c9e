"""JPEG, with libjpeg-turbo for the pixels."""

from typing import BinaryIO

from imgops.batch._document import Coding, Document, Draft, Notify, Survey
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.pictures import Size, colour_space
from imgops.batch._errors import DamagedError
from imgops.batch._formats import pillow
from imgops.batch._formats.codec import USUAL_EFFORT, BaseReader, Writing
from imgops.batch._formats.jpeg import decoding, drafts, encoding, markers, segments
from imgops.batch._formats.jpeg.header import Header

_USUAL_HEADER_BYTES = 256 << 10


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        self._parts = parts = markers.split(file.read())
        self._header, self.coded = Header.of(parts), parts.segments
        self.survey = Survey(self._header.size, [segments.metadata_in(parts)])

    @classmethod
    def peek(cls, file: BinaryIO) -> Survey:
        """Read only the header, which is where `write` puts all the metadata."""
        data = file.read(_USUAL_HEADER_BYTES)
        try:
            parts = markers.split(data, stops_at_scan=True)
        except DamagedError:
            parts = markers.split(data + file.read(), stops_at_scan=True)
        return Survey(Header.of(parts).size, [segments.metadata_in(parts)])

    def load(self, notify: Notify) -> Document:
        coding = self._coding()
        picture = decoding.decode(self._parts, self._header)
        return Document(Frames([Frame(picture, self.survey.metadata[0])]), coding=coding)

    def draft(self, wanted: Size) -> Draft:
        coding, (width, height) = self._coding(), self.survey.size
        picture, scale = drafts.smallest(self._parts, self._header, wanted)
        box = 0, 0, width / scale, height / scale
        return Draft(Frame(picture, self.survey.metadata[0]), (width, height), box, coding)

    def _coding(self) -> Coding:
        """It raises if the scans or tables that decoding needs are not all there."""
        header = self._header
        markers.require_whole(self._parts, [each.name for each in header.components])
        tables = header.tables_in(self._parts)
        shares_table = len(tables) == 3 and tables[1] == tables[2]
        return Coding(
            is_lossy=True,
            jpeg_subsampling=header.subsampling,
            jpeg_tables=tables[:2] if shares_table else tables,
        )


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    (frame,) = document.frames
    coded = writing.coded or _encode(document, writing)
    file.write(segments.join(coded, frame.metadata, is_copy=bool(writing.coded)))


def _encode(document: Document, writing: Writing) -> list[markers.Segment]:
    picture, coding = document.frames[0].picture, document.coding
    quality = writing.quality or writing.format.quality
    subsampling = writing.chroma or coding.jpeg_subsampling or ("444" if quality >= 90 else "420")
    settings = encoding.Settings(
        quality,
        coding.jpeg_tables if writing.keeps_quality else None,
        # CMYK has no chroma, and libjpeg would halve three of the inks.
        subsampling if colour_space(picture) == "RGB" else "444",
        is_progressive=writing.options["progressive"],
        is_optimised=writing.effort > USUAL_EFFORT,
    )
    return encoding.encode(pillow.packed(picture), settings)
