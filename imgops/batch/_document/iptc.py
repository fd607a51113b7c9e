"""IPTC's records, and the Photoshop resources that usually carry them."""

import re
from collections.abc import Container, Iterator

AUTHOR, CREDIT, COPYRIGHT = b"\2\x50", b"\2\x6e", b"\2\x74"  # 2:80, 2:110 and 2:116
CHARACTER_SET = b"\1\x5a"
_PREVIEW = (b"\2\xc8", b"\2\xc9", b"\2\xca")

_IPTC_RESOURCE = 0x0404
# Its digest, the resolution and thumbnails would be stale, and are not missed.
_REDUNDANT_RESOURCES = (_IPTC_RESOURCE, 0x0425, 0x03ED, 0x0409, 0x040C)
_RESOURCE = re.compile(rb"8BIM(..)(.)", re.DOTALL)


def values(block: bytes, name: bytes) -> list[bytes]:
    found = (value.strip(b"\0 ") for each, value, _ in _records(block) if each == name)
    return [value for value in found if value]


def only(block: bytes, names: Container[bytes]) -> bytes:
    return b"".join(record for name, _, record in _records(block) if name in names)


def without_preview(block: bytes) -> bytes:
    """Also drop the padding that TIFF adds. A block that is not IPTC at all is left alone."""
    kept = (record for name, _, record in _records(block) if name not in _PREVIEW)
    return b"".join(kept) if block.startswith(b"\x1c") else block


def _records(block: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Yield each record's name, its value, and the whole of it."""
    start = 0
    while block.startswith(b"\x1c", start):
        body, length = start + 5, int.from_bytes(block[start + 3 : start + 5])
        if length >= 0x8000:  # then it counts the bytes of the real length
            body += length - 0x8000
            length = int.from_bytes(block[start + 5 : body])
        yield (
            block[start + 1 : start + 3],
            block[body : body + length],
            block[start : body + length],
        )
        start = body + length


def _resources(block: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield each Photoshop resource's number, its data, and the whole of it."""
    start = 0
    while match := _RESOURCE.match(block, start):
        body = start + 12 + ord(match[2]) // 2 * 2  # the name is padded to an even length
        length = int.from_bytes(block[body - 4 : body])
        end = body + length + length % 2
        yield int.from_bytes(match[1]), block[body : body + length], block[start:end]
        start = end


def in_resources(block: bytes) -> bytes:
    return b"".join(data for number, data, _ in _resources(block) if number == _IPTC_RESOURCE)


def other_resources(block: bytes) -> bytes:
    return b"".join(
        each for number, _, each in _resources(block) if number not in _REDUNDANT_RESOURCES
    )


def as_resource(block: bytes) -> bytes:
    header = b"8BIM" + _IPTC_RESOURCE.to_bytes(2) + b"\0\0" + len(block).to_bytes(4)
    return header + block + bytes(len(block) % 2) if block else b""
