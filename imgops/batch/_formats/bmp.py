"""BMP, through Pillow."""

import io
from typing import Any, BinaryIO

from PIL import BmpImagePlugin, Image, ImagePalette

from imgops.batch._document import Coding, Document, Notify, Survey
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import Extra, Importance, Metadata, from_whole_metres
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import checks, pillow
from imgops.batch._formats.codec import BaseReader, Writing

_FILE_HEADER, _OS2_HEADER, _V4_HEADER = 14, 12, 108
_COLOUR_SPACE, _ENDPOINTS, _PROFILE = 70, slice(74, 122), 126  # offsets in the file
_ALPHA_MASK, _BIT_FIELDS = slice(66, 70), 3
_EMBEDDED, _LINKED, _CALIBRATED = b"DEBM", b"KNIL", bytes(4)
_COMPRESSION, _WRAPPED = slice(30, 34), {b"\4\0\0\0": "JPEG", b"\5\0\0\0": "PNG"}


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        self._data = data = file.read()
        if _header_length(data) >= 40 and (inner := _WRAPPED.get(data[_COMPRESSION])):
            raise UnsupportedError(f"a BMP that holds a {inner} is not supported")
        self._header = _opened(data)
        self.survey = Survey(self._header.size, [_metadata(data, self._header)])

    def load(self, notify: Notify) -> Document:
        ((codec, _, start, _),) = self._header.tile
        if codec == "raw":
            picture = pillow.decode(self._header, self._data[start:])
        else:  # Pillow decodes runs in Python, and checks their length there
            with checks.decoding():
                self._header.load()
            picture = self._header
        if _has_bare_alpha(self._data):
            picture = self._with_alpha(picture, start)
        frames = Frames([Frame(picture, self.survey.metadata[0])])
        return Document(frames, coding=Coding(is_graphic=picture.mode in "1P"))

    def _with_alpha(self, opaque: Image.Image, start: int) -> Image.Image:
        """As in browsers, an alpha that is 0 throughout is only padding."""
        _, *layout = self._header.tile[0].args
        with checks.decoding():
            image = Image.frombytes("RGBA", opaque.size, self._data[start:], "raw", "BGRA", *layout)
        return image if image.getchannel("A").getbbox() else opaque


def _opened(data: bytes) -> Any:
    with checks.decoding():
        header: Any = BmpImagePlugin.BmpImageFile(io.BytesIO(data))
    table = _FILE_HEADER + _header_length(data)
    bits = data[24 if _header_length(data) == _OS2_HEADER else 28]
    if bits == {"1": 1, "L": 8}.get(header.mode, bits):
        return header
    # Pillow drops a grey palette, and then takes the depth from its length. A tint prevents that.
    greys = bytes([0, 255]) if header.mode == "1" else bytes(range(256))
    with checks.decoding():
        header = BmpImagePlugin.BmpImageFile(io.BytesIO(data[:table] + b"\1" + data[table + 1 :]))
    header.palette = ImagePalette.raw("RGB", bytes(grey for grey in greys for _ in "rgb"))
    return header


def _has_bare_alpha(data: bytes) -> bool:
    """Pillow heeds the alpha mask only beside bit fields."""
    is_plain = _header_length(data) in (56, _V4_HEADER, 124) and data[28:34] == b" \0\0\0\0\0"
    return is_plain and data[_ALPHA_MASK] == b"\0\0\0\xff"


def _header_length(data: bytes) -> int:
    return int.from_bytes(data[_FILE_HEADER : _FILE_HEADER + 4], "little")


def _metadata(data: bytes, header: Any) -> Metadata:
    """Pillow passes over the colour space of the longer headers."""
    profile, extras = b"", []
    if _header_length(data) >= _V4_HEADER:
        space = data[_COLOUR_SPACE : _COLOUR_SPACE + 4]
        if (
            header.info["compression"] == _BIT_FIELDS
            and any(data[_ALPHA_MASK])
            and header.mode != "RGBA"
        ):
            extras.append(Extra("its alpha", Importance.CONTENT))
        if space == _EMBEDDED:
            start, length = checks.unpack_from("<II", data, _PROFILE)
            profile = data[_FILE_HEADER + start :][:length]
            if len(profile) < length:
                raise damaged()
        elif space == _LINKED or (space == _CALIBRATED and any(data[_ENDPOINTS])):
            extras.append(Extra("BMP's colour space", Importance.CONTENT))
    resolution = from_whole_metres(*header.info.get("dpi", (0, 0)))
    return Metadata(resolution=resolution, profile=profile, extras=tuple(extras))


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    (frame,) = document.frames
    resolution = frame.metadata.resolution
    dpi = (resolution and resolution.dpi) or (0, 0)  # or Pillow would make up 96
    file.write(pillow.encode(pillow.eight_bits(frame.picture), "BMP", dpi=dpi))
