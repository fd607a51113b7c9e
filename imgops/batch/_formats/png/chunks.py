"""Splitting a PNG file into chunks, and joining them."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from imgops.batch._errors import damaged

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_FRAMES = (b"fcTL", b"fdAT")
_CODING = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", *_FRAMES}


class Chunk(NamedTuple):
    name: bytes
    body: bytes | memoryview


class Parts(NamedTuple):
    coded: list[Chunk]  # the pixels, from the header on
    others: list[Chunk]
    damaged: list[bytes]  # the names of others that fail their checksums
    trailer: bytes


def split(data: bytes, is_trusted: bool = False) -> Parts:
    parts, start = Parts([], [], [], b""), len(_SIGNATURE)
    while (end := start + 8 + int.from_bytes(data[start : start + 4])) + 4 <= len(data):
        chunk = Chunk(data[start + 4 : start + 8], memoryview(data)[start + 8 : end])
        if chunk.name == b"IEND":
            return _without_stray_frames(parts)._replace(trailer=data[end + 4 :])
        is_sound = is_trusted or _checksum(chunk) == data[end : end + 4]
        if chunk.name in _CODING and is_sound:
            parts.coded.append(chunk)
        elif chunk.name in _CODING or not (chunk.name.isalpha() and chunk.name[:1].islower()):
            name = chunk.name.decode("ascii", "replace")
            raise damaged(f"its {name} chunk " + ("is unknown" if is_sound else "is corrupt"))
        elif is_sound:
            parts.others.append(chunk)
        elif any(_checksum(Chunk(name, chunk.body)) == data[end : end + 4] for name in _CODING):
            raise damaged("the name of a chunk is corrupt")
        else:
            parts.damaged.append(chunk.name)
        start = end + 4
    raise damaged()


def _without_stray_frames(parts: Parts) -> Parts:
    """Without acTL a file is a still, whatever other chunks of an animation it has."""
    if any(chunk.name == b"acTL" for chunk in parts.coded):
        return parts
    stray = [chunk for chunk in parts.coded if chunk.name in _FRAMES]
    coded = [chunk for chunk in parts.coded if chunk.name not in _FRAMES]
    return parts._replace(coded=coded, others=parts.others + stray)


def join(chunks: Iterable[Chunk]) -> bytes:
    pieces = (
        (len(chunk.body).to_bytes(4), chunk.name, chunk.body, _checksum(chunk))
        for chunk in (*chunks, Chunk(b"IEND", b""))
    )
    return b"".join([_SIGNATURE, *(piece for each in pieces for piece in each)])


def _checksum(chunk: Chunk) -> bytes:
    return zlib.crc32(chunk.body, zlib.crc32(chunk.name)).to_bytes(4)
