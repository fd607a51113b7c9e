"""Splitting a PNG file into chunks, and writing them."""

import io
import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from isal.isal_zlib import crc32

from imgops.batch._errors import damaged

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_FRAMES = (b"fcTL", b"fdAT")
_CODING = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", *_FRAMES}
_HEAD = struct.Struct(">I4s")
_BLOCK_BYTES = 1 << 19


class Chunk(NamedTuple):
    name: bytes
    body: bytes


class _Window:
    """Reads a file in blocks, since it may have thousands of small chunks, or be very large."""

    def __init__(self, file: BinaryIO) -> None:
        self.length = file.seek(0, io.SEEK_END)
        self._file, self._start, self._block = file, 0, memoryview(b"")

    def view(self, start: int, length: int, ahead: int = _BLOCK_BYTES) -> memoryview:
        at = start - self._start
        if at < 0 or at + length > len(self._block):
            if start + length > self.length:
                raise damaged()
            self._start, at = self._file.seek(start), 0
            self._block = memoryview(self._file.read(max(length, ahead)))
            if len(self._block) < length:
                raise damaged()
        return self._block[at : at + length]


class Stream(NamedTuple):
    """The bodies of the IDAT chunks, which stay in the file until they are needed."""

    window: _Window
    places: list[tuple[int, int]]  # the start and length of each

    def blocks(self) -> Iterator[bytes]:
        """Raise if a chunk fails its checksum."""
        view, held, count = self.window.view, list[memoryview](), 0
        for start, length in self.places:
            checksum, end = _IDAT_CHECKSUM, start + length
            for at in range(start, end, _BLOCK_BYTES):
                if count >= _BLOCK_BYTES:
                    yield b"".join(held)
                    held, count = [], 0
                held.append(piece := view(at, min(end - at, _BLOCK_BYTES)))
                checksum, count = crc32(piece, checksum), count + len(piece)
            if view(end, 4) != checksum.to_bytes(4):
                raise damaged("its IDAT chunk is corrupt")
        yield b"".join(held)


_IDAT_CHECKSUM = crc32(b"IDAT")
PIXELS = Chunk(b"IDAT", b"")  # stands for the stream


class Parts(NamedTuple):
    coded: list[Chunk]  # what describes the pixels, from the header on
    stream: Stream
    others: list[Chunk]
    damaged: list[bytes]  # the names of others that fail their checksums
    trailer: bytes


def split(file: BinaryIO) -> Parts:
    window, start = _Window(file), len(_SIGNATURE)
    parts, ahead = Parts([], Stream(window, []), [], [], b""), 4096
    while True:
        length, name = _HEAD.unpack(window.view(start, 8, ahead))
        body, start = start + 8, start + length + 12
        if start > window.length:
            raise damaged()
        if name == b"IEND":
            trailer = bytes(window.view(start, window.length - start))
            return _without_stray_frames(parts)._replace(trailer=trailer)
        if name != b"IDAT":
            stored = window.view(body, length + 4, ahead)
            _add(parts, Chunk(name, bytes(stored[:-4])), stored[-4:])
            continue
        if not parts.stream.places:
            parts.coded.append(PIXELS)
        parts.stream.places.append((body, length))
        ahead = _BLOCK_BYTES if length < _BLOCK_BYTES // 16 else 64  # long ones are quicker to skip


def _add(parts: Parts, chunk: Chunk, checksum: memoryview) -> None:
    is_sound = _checksum(chunk) == checksum
    if chunk.name in _CODING and is_sound:
        parts.coded.append(chunk)
    elif chunk.name in _CODING or not (chunk.name.isalpha() and chunk.name[:1].islower()):
        name = chunk.name.decode("ascii", "replace")
        raise damaged(f"its {name} chunk " + ("is unknown" if is_sound else "is corrupt"))
    elif is_sound:
        parts.others.append(chunk)
    elif any(_checksum(Chunk(name, chunk.body)) == checksum for name in _CODING):
        raise damaged("the name of a chunk is corrupt")
    else:
        parts.damaged.append(chunk.name)


def _without_stray_frames(parts: Parts) -> Parts:
    """Without acTL a file is a still, whatever other chunks of an animation it has."""
    if any(chunk.name == b"acTL" for chunk in parts.coded):
        return parts
    stray = [chunk for chunk in parts.coded if chunk.name in _FRAMES]
    coded = [chunk for chunk in parts.coded if chunk.name not in _FRAMES]
    return parts._replace(coded=coded, others=parts.others + stray)


def write(file: BinaryIO, chunks: Iterable[Chunk], stream: Iterable[bytes]) -> None:
    """Each piece of the stream becomes a chunk, in the place of `PIXELS`."""
    file.write(_SIGNATURE)
    for each in (*chunks, Chunk(b"IEND", b"")):
        for chunk in (Chunk(b"IDAT", piece) for piece in stream) if each == PIXELS else [each]:
            file.writelines([_HEAD.pack(len(chunk.body), chunk.name), chunk.body, _checksum(chunk)])


def _checksum(chunk: Chunk) -> bytes:
    return crc32(chunk.body, crc32(chunk.name)).to_bytes(4)
