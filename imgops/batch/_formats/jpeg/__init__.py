"""JPEG, with Pillow's libjpeg for the pixels."""

from typing import Any, BinaryIO

from PIL import JpegImagePlugin

from imgops.batch._document import Document, Draft, Frame, Reading, Survey, TruncatedError
from imgops.batch._document.pictures import turned_size
from imgops.batch._formats import pillow
from imgops.batch._formats.jpeg import decoding, markers, segments
from imgops.batch._options import Options

_DEFAULT_QUALITY = 90
_USUAL_HEADER_BYTES = 256 << 10


class _Room(bytes):
    """No bytes, but a length, which Pillow adds to its buffer.

    A progressive picture must fit in that. Pillow's guess is too small for a noisy one, and its
    only other remedy is a setting of the whole process.
    """

    length = 0

    def __len__(self) -> int:
        return self.length


def survey(file: BinaryIO) -> Survey:
    """From the header alone, which is where `write` puts all the metadata."""
    data = file.read(_USUAL_HEADER_BYTES)
    try:
        parts = markers.split(data, stops_at_scan=True)
    except TruncatedError:
        parts = markers.split(data + file.read(), stops_at_scan=True)
    return Survey(decoding.header(parts).size, [segments.metadata_in(parts)])


def read(file: BinaryIO, reading: Reading) -> Document:
    parts = markers.split(file.read())
    header = decoding.header(parts)
    reading.admit(header.width * header.height)
    markers.require_whole(parts, [name for name, *_ in header.layer])
    metadata = segments.metadata_in(parts)
    document = Document([], is_lossy=True)
    document.coding["jpeg_subsampling"] = JpegImagePlugin.get_sampling(header)
    document.coding["jpeg_tables"] = _tables(header)

    upright = turned_size(header.size, metadata.orientation)
    sizes = [turned_size(shrink(upright), metadata.orientation) for shrink in reading.shrinks]
    if sizes and (reduced := decoding.reduced(parts, header.size, sizes)):
        picture, document.draft = reduced[0], Draft(header.size, reduced[1])
    else:
        picture, document.coded = decoding.decode(parts, header), parts
    document.frames = [Frame(picture, metadata)]
    return document


def _tables(header: JpegImagePlugin.JpegImageFile) -> list[list[int]]:
    """Return each component's quantisation table, sharing the second where they are the same."""
    tables = [header.quantization[number] for *_, number in header.layer]
    return tables[:2] if len(tables) == 3 and tables[1] == tables[2] else tables


def write(document: Document, options: Options) -> bytes:
    (frame,) = document.frames
    parts = document.coded or markers.split(_encode(document, options))
    return segments.join(parts, frame.metadata, keeps_extras=bool(document.coded))


def _encode(document: Document, options: Options) -> bytes:
    image = pillow.eight_bits(document.frames[0].picture)
    quality = options.quality or _DEFAULT_QUALITY
    subsampling = document.coding.get("jpeg_subsampling", "4:4:4" if quality >= 90 else "4:2:0")
    settings: dict[str, Any] = {
        "subsampling": ":".join(options.chroma) if options.chroma else subsampling
    }
    if document.is_transcribed and "jpeg_tables" in document.coding:
        settings["qtables"] = document.coding["jpeg_tables"]
    else:
        settings["quality"] = quality
    if options.progressive:
        room = _Room()
        room.length = 2 * image.width * image.height * len(image.mode)
        settings |= {"progressive": True, "extra": room}
    return pillow.encode(image, "JPEG", **settings)
