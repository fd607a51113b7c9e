"""BMP, through Pillow."""

import io
import struct
from typing import Any, BinaryIO

from PIL import BmpImagePlugin

from imgops.batch._document import Document, Frame, Reading, Survey, TruncatedError
from imgops.batch._document.metadata import Extra, Metadata, Worth, from_whole_metres
from imgops.batch._formats import pillow
from imgops.batch._options import Options

_FILE_HEADER, _V4_HEADER = 14, 108
_COLOUR_SPACE, _ENDPOINTS, _PROFILE = 70, slice(74, 122), 126  # offsets in the file
_ALPHA_MASK, _BIT_FIELDS = slice(66, 70), 3
_EMBEDDED, _LINKED, _CALIBRATED = b"DEBM", b"KNIL", bytes(4)


def survey(file: BinaryIO) -> Survey:
    data = file.read()
    header = BmpImagePlugin.BmpImageFile(io.BytesIO(data))
    return Survey(header.size, [_metadata(data, header)])


def read(file: BinaryIO, reading: Reading) -> Document:
    data = file.read()
    header: Any = BmpImagePlugin.BmpImageFile(io.BytesIO(data))
    reading.admit(header.width * header.height)
    ((codec, _, start, _),) = header.tile
    if codec == "raw":
        picture = pillow.decode(header, data[start:])
    else:  # Pillow decodes runs in Python, and checks their length there
        header.load()
        picture = header
    return Document([Frame(picture, _metadata(data, header))], is_graphic=picture.mode in "1P")


def _metadata(data: bytes, header: Any) -> Metadata:
    """Pillow passes over the colour space of the longer headers."""
    profile, extras = b"", []
    if int.from_bytes(data[_FILE_HEADER : _FILE_HEADER + 4], "little") >= _V4_HEADER:
        space = data[_COLOUR_SPACE : _COLOUR_SPACE + 4]
        if (
            header.info["compression"] == _BIT_FIELDS
            and any(data[_ALPHA_MASK])
            and header.mode != "RGBA"
        ):
            extras.append(Extra("its alpha", worth=Worth.PICTURE))
        if space == _EMBEDDED:
            start, length = struct.unpack_from("<II", data, _PROFILE)
            profile = data[_FILE_HEADER + start :][:length]
            if len(profile) < length:
                raise TruncatedError
        elif space == _LINKED or (space == _CALIBRATED and any(data[_ENDPOINTS])):
            extras.append(Extra("BMP's colour space", worth=Worth.CONTENT))
    resolution = from_whole_metres(*header.info.get("dpi", (0, 0)))
    return Metadata(resolution=resolution, profile=profile, extras=tuple(extras))


def write(document: Document, options: Options) -> bytes:
    (frame,) = document.frames
    resolution = frame.metadata.resolution
    dpi = (resolution and resolution.dpi) or (0, 0)  # or Pillow would make up 96
    return pillow.encode(pillow.eight_bits(frame.picture), "BMP", dpi=dpi)
