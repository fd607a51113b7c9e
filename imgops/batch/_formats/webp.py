"""WebP, with libwebp for the pixels. The container is RFC 9649's."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import imagecodecs
from PIL import Image, WebPImagePlugin  # noqa: F401  (importing the plugin registers it)

from imgops._core import spares
from imgops.batch import _pillow_internals
from imgops.batch._document import Animation, Coding, Document, Notify, Survey
from imgops.batch._document.alpha import unless_opaque
from imgops.batch._document.exif import Exif
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import TRAILING_DATA, Extra, ExtraKey, Importance, Metadata
from imgops.batch._document.pictures import Size, has_alpha, size_of
from imgops.batch._errors import damaged
from imgops.batch._formats import canvas, checks, pillow, timing
from imgops.batch._formats.codec import BaseReader, Writing
from imgops.batch._formats.parallel import in_parallel

_METHODS = 0, 1, 2, 2, 3, 4, 4, 5, 6, 6  # libwebp's, for each effort
_RIFF_HEADER, _FRAME_HEADER = 12, 16
_CODING = (b"ANIM", b"ANMF", b"ALPH", b"VP8 ", b"VP8L")
_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04, b"ANIM": 0x02}
_HAS_ALPHA, _REPLACES = 0x10, 0x02
_PHOTOSHOP_SETTINGS = b"PSAI"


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


def _flattened(chunks: list[_Chunk]) -> Iterator[_Chunk]:
    for chunk in chunks:
        yield from _chunks(chunk.body, _FRAME_HEADER) if chunk.name == b"ANMF" else [chunk]


def _has_alpha(chunk: _Chunk) -> bool:
    is_marked = chunk.name == b"VP8L" and int.from_bytes(chunk.body[4:5]) & _HAS_ALPHA
    return chunk.name == b"ALPH" or bool(is_marked)


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def _packed(chunks: list[_Chunk]) -> bytes:
    return b"".join(
        name + len(data).to_bytes(4, "little") + data + bytes(len(data) % 2)
        for name, data in chunks
    )


def _join(chunks: list[_Chunk]) -> bytes:
    body = _packed(chunks)
    return b"RIFF" + (len(body) + 4).to_bytes(4, "little") + b"WEBP" + body


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        self._data = file.read()
        chunks, trailer = _split(self._data)
        self.survey = _survey(chunks, trailer)
        self.coded = [chunk for chunk in chunks if chunk.name in _CODING]

    def load(self, notify: Notify) -> Document:
        names = {chunk.name for chunk in _flattened(self.coded)}
        is_animated = any(chunk.name == b"ANMF" for chunk in self.coded)
        frames = self._frames() if is_animated else [self._still(names)]
        coding = Coding(is_lossy=b"VP8 " in names, is_graphic=b"VP8L" in names, format="WebP")
        return Document(Frames(frames), self.survey.animation, coding=coding)

    def _still(self, names: set[bytes]) -> Frame:
        """As in browsers, an alpha chunk counts only if the header's flag announces it."""
        with_alpha = b"VP8L" in names or (b"ALPH" in names and bool(self._data[20] & _HAS_ALPHA))
        samples = spares.empty((*self.survey.size[::-1], 3 + with_alpha), "u1")
        with checks.decoding():
            imagecodecs.webp_decode(self._data, hasalpha=with_alpha, out=samples)
        return Frame(unless_opaque(samples) if with_alpha else samples, self.survey.metadata[0])

    def _frames(self) -> Iterator[Frame]:
        found, images, ends = self.survey, [], [0]
        with checks.decoding():
            decoder = _pillow_internals.webp_decoder(self._data)
            for _ in found.metadata:
                rgba, end = decoder.get_next()
                images.append(Image.frombytes("RGBA", found.size, rgba))
                ends.append(end)
        for image, start, end in zip(canvas.simplified(images), ends, ends[1:], strict=False):
            yield Frame(image, found.metadata[0], end - start)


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
        Extra(
            f"WebP chunk {chunk.name.decode('latin-1')}",
            Importance.INCIDENTAL if chunk.name == _PHOTOSHOP_SETTINGS else Importance.METADATA,
            ExtraKey.WEBP_CHUNK,
            chunk,
        )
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
    if b"ANIM" not in known:
        raise damaged("the header of its animation is missing")
    animation = Animation(int.from_bytes(known[b"ANIM"][4:6], "little"))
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
    coded = writing.coded or _encode(document, writing)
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
        # The patches of an opaque animation may be clear where nothing has changed.
        if any(has_alpha(f.picture) for f in document.frames) or any(
            map(_has_alpha, _flattened(coded))
        ):
            flags |= _HAS_ALPHA
        sides = _triples(*(side - 1 for side in size_of(first.picture)))
        chunks.insert(0, _Chunk(b"VP8X", bytes([flags, 0, 0, 0]) + sides))
    file.write(_join(chunks))


def _encode(document: Document, writing: Writing) -> list[_Chunk]:
    options, method = writing.options, _METHODS[writing.effort]
    images, quality = pillow.in_one_mode(document), writing.quality
    delays, plays = [0], 0
    if document.animation:
        images, exact_delays = timing.merged(images, document.frames)
        delays = [min(delay, 2**24 - 1) for delay in timing.rounded(exact_delays, 1)]
        plays = min(document.animation.plays, 65535)
    is_asked = options["lossless"] or options["colors"] or quality == 100
    if is_asked or (not quality and _is_graphic(document.coding, images)):
        settings = {"lossless": True, "exact": True, "duration": delays, "loop": plays}
        return _coded(pillow.encode_frames(images, "WEBP", method=method, **settings))
    quality = quality or writing.format.quality
    if len(images) == 1:
        return _coded(pillow.encode(images[0], "WEBP", quality=quality, method=method))
    header = _Chunk(b"ANIM", bytes(4) + plays.to_bytes(2, "little"))
    return [header, *_lossy_frames(images, delays, quality=quality, method=method)]


def _coded(data: bytes) -> list[_Chunk]:
    return [chunk for chunk in _split(data)[0] if chunk.name in _CODING]


def _is_graphic(coding: Coding, images: Sequence[Image.Image]) -> bool:
    """Loss would blur a picture of few colours, and rarely shrink it."""
    return coding.is_graphic and (
        coding.format == "WebP" or all(image.getcolors(256) for image in images)
    )


def _lossy_frames(
    images: list[Image.Image], delays: list[int], **settings: int
) -> Iterator[_Chunk]:
    """libwebp's own animations pass over small changes, so that fades fall behind or stop."""
    patches = [*canvas.changes(images, unit=2)]
    coded = in_parallel(
        lambda each: pillow.encode(Image.fromarray(each[1]), "WEBP", **settings), patches
    )
    for ((left, top), patch), data, delay in zip(patches, coded, delays, strict=True):
        width, height = size_of(patch)
        head = _triples(left // 2, top // 2, width - 1, height - 1, delay) + bytes([_REPLACES])
        yield _Chunk(b"ANMF", head + _packed(_coded(data)))
