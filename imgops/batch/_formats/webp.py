"""WebP, with Pillow's libwebp for the pixels. The container is RFC 9649's."""

from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from PIL import Image, WebPImagePlugin  # noqa: F401  (importing the plugin registers it)

from imgops.batch import _pillow_internals
from imgops.batch._document import Animation, Coding, Document, Notify, Survey
from imgops.batch._document.exif import Exif
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import TRAILING_DATA, Extra, ExtraKey, Metadata
from imgops.batch._document.pictures import Size, has_alpha, size_of
from imgops.batch._errors import damaged
from imgops.batch._formats import canvas, checks, pillow
from imgops.batch._formats.codec import BaseReader, Writing
from imgops.batch._options import Options

_DEFAULT_QUALITY = 85
_RIFF_HEADER, _FRAME_HEADER = 12, 16
_CODING = (b"ANIM", b"ANMF", b"ALPH", b"VP8 ", b"VP8L")
_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04, b"ANIM": 0x02}
_HAS_ALPHA = 0x10


class _Chunk(NamedTuple):
    name: bytes
    body: bytes


def _chunks(data: bytes, start: int) -> Iterator[_Chunk]:
    while start < len(data):
        end = start + 8 + int.from_bytes(data[start + 4 : start + 8], "little")
        if end > len(data):
            raise damaged()
        yield _Chunk(data[start : start + 4], data[start + 8 : end])
        start = end + end % 2


def _split(data: bytes) -> tuple[list[_Chunk], bytes]:
    """Return the chunks, and what follows them."""
    end = 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        raise damaged()
    return list(_chunks(data[:end], _RIFF_HEADER)), data[end:]


def _join(chunks: list[_Chunk]) -> bytes:
    body = b"".join(
        name + len(data).to_bytes(4, "little") + data + bytes(len(data) % 2)
        for name, data in chunks
    )
    return b"RIFF" + (len(body) + 4).to_bytes(4, "little") + b"WEBP" + body


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        self._data = file.read()
        chunks, trailer = _split(self._data)
        self.survey = _survey(chunks, trailer)
        self.coded = [chunk for chunk in chunks if chunk.name in _CODING]

    def load(self, notify: Notify) -> Document:
        found, images, ends = self.survey, [], [0]
        with checks.decoding():
            decoder = _pillow_internals.webp_decoder(self._data)
            for _ in found.metadata:
                rgba, end = decoder.get_next()
                images.append(Image.frombytes("RGBA", found.size, rgba))
                ends.append(end)
        frames = Frames(
            Frame(image, found.metadata[0], end - start)
            for image, start, end in zip(canvas.simplified(images), ends, ends[1:], strict=False)
        )
        inner = (_chunks(body, _FRAME_HEADER) for name, body in self.coded if name == b"ANMF")
        names = {chunk.name for each in (self.coded, *inner) for chunk in each}
        coding = Coding(is_lossy=b"VP8 " in names, is_graphic=b"VP8L" in names)
        return Document(frames, found.animation, coding=coding)


def _survey(chunks: list[_Chunk], trailer: bytes) -> Survey:
    if not chunks:
        raise damaged("it has no picture")
    known = dict(reversed(chunks))
    unknown = [chunk for chunk in chunks if chunk.name not in (b"VP8X", *_CODING, *_FLAGS)]
    # A frame whose name is corrupt, or that lies beyond a corrupt length, is still a frame.
    if trailer.startswith(b"ANMF") or any(
        chunk.body.startswith(_CODING, _FRAME_HEADER) for chunk in unknown
    ):
        raise damaged("some of its frames cannot be reached")
    extras = [
        Extra(f"WebP chunk {chunk.name.decode('latin-1')}", key=ExtraKey.WEBP_CHUNK, data=chunk)
        for chunk in unknown
    ]
    if any(trailer):
        extras.append(TRAILING_DATA)
    metadata = Metadata(
        profile=known.get(b"ICCP", b""),
        exif=Exif.parse(known.get(b"EXIF", b"")),
        xmp=known.get(b"XMP ", b""),
        extras=tuple(extras),
    ).interpreted()
    if (count := sum(chunk.name == b"ANMF" for chunk in chunks)) < 2:
        return Survey(_canvas_size(chunks[0]), [metadata])
    animation = Animation(*checks.unpack_from("<4xH", known.get(b"ANIM", b"")))
    return Survey(_canvas_size(chunks[0]), [metadata] * count, animation)


def _canvas_size(first: _Chunk) -> Size:
    if first.name == b"VP8X":
        width, height = (int.from_bytes(first.body[at : at + 3], "little") for at in (4, 7))
        return width + 1, height + 1
    if first.name == b"VP8L":
        (bits,) = checks.unpack_from("<I", first.body, 1)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = checks.unpack_from("<HH", first.body, 6)
    return width & 0x3FFF, height & 0x3FFF


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    first = document.frames[0]
    metadata = first.metadata
    coded = writing.coded or _encode(document, writing.options)
    chunks = [
        _Chunk(b"ICCP", metadata.profile),
        *coded,
        _Chunk(b"EXIF", metadata.exif.serialise()),
        _Chunk(b"XMP ", metadata.xmp),
        *(metadata.data_of(ExtraKey.WEBP_CHUNK) if writing.coded else ()),
    ]
    chunks = [chunk for chunk in chunks if chunk.body]
    if len(chunks) > 1:
        flags = sum(_FLAGS.get(name, 0) for name in dict(chunks))
        flags |= _HAS_ALPHA * any(has_alpha(frame.picture) for frame in document.frames)
        sides = b"".join((side - 1).to_bytes(3, "little") for side in size_of(first.picture))
        chunks.insert(0, _Chunk(b"VP8X", bytes([flags, 0, 0, 0]) + sides))
    file.write(_join(chunks))


def _encode(document: Document, options: Options) -> list[_Chunk]:
    quality = options["quality"]
    settings: dict[str, Any] = {"quality": quality or _DEFAULT_QUALITY}
    is_graphic = document.coding.is_graphic and not quality  # loss would blur it, and rarely shrink
    if options["lossless"] or options["colors"] or quality == 100 or is_graphic:
        settings = {"lossless": True, "exact": True}
    if document.animation:
        settings["loop"] = min(document.animation.plays, 65535)
    data = pillow.encode_frames(document, pillow.in_one_mode(document), "WEBP", **settings)
    return [chunk for chunk in _split(data)[0] if chunk.name in _CODING]
