"""BMP, through Pillow."""

from typing import BinaryIO

from imgops.batch._document import Document, Reading
from imgops.batch._formats import pillow
from imgops.batch._options import Options


def read(file: BinaryIO, reading: Reading) -> Document:
    return pillow.read_document(pillow.open_image(file, "BMP", reading), reading)


def write(document: Document, options: Options) -> bytes:
    (frame,) = document.frames
    settings = pillow.metadata_options(frame.metadata)
    return pillow.encode(pillow.image_of(frame.picture), "BMP", **settings)
