"""IPTC's records, and the Photoshop resources that usually carry them."""

import re
from collections.abc import Container, Iterator

AUTHOR, CREDIT, COPYRIGHT = b"\2\x50", b"\2\x6e", b"\2\x74"  # 2:80, 2:110 and 2:116
CHARACTER_SET = b"\1\x5a"
_PREVIEW = (b"\2\xc8", b"\2\xc9", b"\2\xca")

# In record 2: the content's location, and the city, sublocation, state and country.
PLACE_NUMBERS = (26, 27, 90, 92, 95, 100, 101)
_PLACES = [bytes([2, number]) for number in PLACE_NUMBERS]
# Versions, and the dates that EXIF has too. Programs write them with nothing else to say.
_FORMALITIES = (CHARACTER_SET, b"\1\0", b"\2\0", b"\2\x37", b"\2\x3c", b"\2\x3e", b"\2\x3f")

_IPTC_RESOURCE = 0x0404
# The resources besides these are previews, copies of EXIF and XMP, and the editor's own settings.
PATHS = frozenset([0x0401, *range(0x07D0, 0x0BB6), 0x0BB7])  # the last names the one that clips
STATEMENTS = frozenset([0x03F0, 0x040A, 0x040B])  # a caption, the copyright mark and its address
MEASUREMENTS = frozenset([0x0432, 0x0438])  # the scale and the counts
_MISSED = PATHS | MEASUREMENTS
_RESOURCE = re.compile(rb"8BIM(..)(.)", re.DOTALL)


def values(block: bytes, name: bytes) -> list[bytes]:
    found = (value.strip(b"\0 ") for each, value, _ in _records(block) if each == name)
    return [value for value in found if value]


def only(block: bytes, names: Container[bytes]) -> bytes:
    return b"".join(record for name, _, record in _records(block) if name in names)


def without_places(block: bytes) -> bytes:
    """Whatever cannot be read as records goes too."""
    return b"".join(record for name, _, record in _records(block) if name not in _PLACES)


def says_nothing(block: bytes) -> bool:
    return all(name in _FORMALITIES or not value.strip() for name, value, _ in _records(block))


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


def resources(block: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield each Photoshop resource's number, its data, and the whole of it."""
    start = 0
    while match := _RESOURCE.match(block, start):
        body = start + 12 + ord(match[2]) // 2 * 2  # the name is padded to an even length
        length = int.from_bytes(block[body - 4 : body])
        end = body + length + length % 2
        yield int.from_bytes(match[1]), block[body : body + length], block[start:end]
        start = end


def in_resources(block: bytes) -> bytes:
    return b"".join(data for number, data, _ in resources(block) if number == _IPTC_RESOURCE)


def other_resources(block: bytes) -> bytes:
    """Return those, besides IPTC's records, that a person would miss."""
    return b"".join(
        whole
        for number, data, whole in resources(block)
        if number in _MISSED or (number in STATEMENTS and any(data))
    )


def as_resource(block: bytes) -> bytes:
    header = b"8BIM" + _IPTC_RESOURCE.to_bytes(2) + b"\0\0" + len(block).to_bytes(4)
    return header + block + bytes(len(block) % 2) if block else b""
