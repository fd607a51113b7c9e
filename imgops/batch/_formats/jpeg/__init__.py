"""JPEG, with Pillow's libjpeg for the pixels."""

from typing import BinaryIO

from PIL import JpegImagePlugin

from imgops.batch._document import Document, Frame, Reading, Survey
from imgops.batch._document.pictures import swaps_axes
from imgops.batch._formats import pillow
from imgops.batch._formats.jpeg import decoding, markers, segments
from imgops.batch._options import Options

_DEFAULT_QUALITY = 90


def survey(file: BinaryIO) -> Survey:
    return Survey([segments.metadata_in(markers.split(file.read()))])


def read(file: BinaryIO, reading: Reading) -> Document:
    parts = markers.split(file.read())
    header = decoding.header(parts)
    reading.admit(header.width * header.height)
    markers.require_whole(parts, [name for name, *_ in header.layer])
    metadata = segments.metadata_in(parts)
    document = Document([], is_lossy=True)
    document.coding["jpeg_subsampling"] = JpegImagePlugin.get_sampling(header)
    document.coding["jpeg_tables"] = _tables(header)

    picture = None
    if shrink := reading.shrink:
        # Sizes are meant for the upright picture, but turning is cheaper after shrinking.
        if swaps_axes(metadata.orientation):
            height, width = shrink.size_for((header.height, header.width))
        else:
            width, height = shrink.size_for(header.size)
        picture = decoding.shrink(parts, header.size, (width, height), shrink.filter)
    if picture is None:
        picture, document.coded = decoding.decode(parts, header), parts
    else:
        document.already_shrunk = True
        metadata = metadata.rescaled(header.size, picture.size)
    document.frames.append(Frame(picture, metadata))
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
    if document.is_transcribed and "jpeg_tables" in document.coding:
        tables = document.coding["jpeg_tables"]
        return pillow.encode(image, "JPEG", qtables=tables, subsampling=subsampling)
    return pillow.encode(image, "JPEG", quality=quality, subsampling=subsampling)
