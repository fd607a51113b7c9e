"""The boxes of AVIF and HEIC (ISO/IEC 14496-12 and 23008-12) that their libraries keep quiet on."""

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from imgops.batch._errors import damaged
from imgops.batch._formats.checks import unpack_from

# The boxes that hold others, with the bytes that come before those.
_CONTAINERS = {
    **dict.fromkeys(b"iprp ipco moov trak edts mdia minf stbl".split(), 0),
    **{b"meta": 4, b"iref": 4, b"stsd": 8, b"av01": 78},
}
_PICTURES = (b"av01", b"hvc1", b"grid")


class Box(NamedTuple):
    name: bytes
    body: memoryview


def _children(data: memoryview) -> Iterator[Box]:
    start = 0
    while start + 8 <= len(data):
        (length, name), body = struct.unpack_from(">I4s", data, start), start + 8
        if length == 1:
            length, body = int.from_bytes(data[body : body + 8]), body + 8
        end = start + length if length else len(data)
        if not body <= end <= len(data):
            if name.isalnum():
                raise damaged()
            return  # some phones append data of their own
        yield Box(name, data[body:end])
        start = end


def find(data: bytes | bytearray | memoryview, path: str) -> list[Box]:
    """Return the boxes at a path such as "meta/iprp/*". Their bodies are views of `data`."""
    found = [Box(b"", memoryview(data))]
    for name in path.encode().split(b"/"):
        inside = (_children(box.body[_CONTAINERS.get(box.name, 0) :]) for box in found)
        found = [box for boxes in inside for box in boxes if name in (box.name, b"*")]
    return found


def first(data: bytes | bytearray | memoryview, path: str) -> memoryview:
    """Return the body of a box that must be there."""
    for box in find(data, path):
        return box.body
    raise damaged(f"its {path} box is missing")


def rebuilt(data: bytes | memoryview, edit: Callable[[bytes, bytes], bytes]) -> bytes:
    """Pass each box's name and body through `edit`, the inner ones first, and mend the lengths."""
    pieces = []
    for name, view in _children(memoryview(data)):
        skip = _CONTAINERS.get(name, len(view))
        body = edit(name, bytes(view[:skip]) + rebuilt(view[skip:], edit))
        pieces += [struct.pack(">I4s", len(body) + 8, name), body]
    return b"".join(pieces)


def places(data: bytes) -> dict[int, tuple[int, int]]:
    """Return the offset and length of the first extent of each item that is not inside a box."""
    found = {}
    for _, body in find(data, "meta/iloc"):
        kind, sizes, more_sizes = unpack_from("B3xBB", body)
        number, extra = 4 if kind > 1 else 2, 2 if kind else 0
        head = f"{number}s{extra}s2x{more_sizes >> 4}s2s"
        extent = f"{more_sizes & 15 if kind else 0}x{sizes >> 4}s{sizes & 15}s"
        position = 6 + number
        for _ in range(int.from_bytes(body[6:position])):
            item, method, base, count = map(int.from_bytes, unpack_from(head, body, position))
            position += struct.calcsize(head)
            if count and not method & 15:
                start, length = map(int.from_bytes, unpack_from(extent, body, position))
                found[item] = base + start, length
            position += count * struct.calcsize(extent)
    return found


def main_stream(data: bytes) -> memoryview:
    """Return the coded main picture, or the first of its tiles, to the end of the file."""
    main = primary(data)
    tiles = [to for kind, source, to in _references(data) if (kind, source) == (b"dimg", main)]
    start, _ = places(data).get(tiles[0] if tiles else main, (len(data), 0))
    return memoryview(data)[start:]


def colour_tags(properties: list[Box]) -> list[tuple[int, int, int, int]]:
    """Return the primaries, transfer, matrix and range flag of each nclx box."""
    tags = (body for name, body in properties if name == b"colr" and bytes(body[:4]) == b"nclx")
    return [(*codes, flags >> 7) for *codes, flags in (unpack_from(">4x3HB", tag) for tag in tags)]


def version(body: memoryview) -> int:
    """Of a box that starts with a version and three bytes of flags."""
    number: int = unpack_from("B3x", body)[0]
    return number


def main_properties(data: bytes | bytearray) -> list[Box]:
    """Return what describes the main picture: an animation's first track, or the primary item."""
    for track in find(data, "moov/trak")[:1]:
        return find(track.body, "mdia/minf/stbl/stsd/av01/*")
    properties = find(data, "meta/iprp/ipco/*")
    # A grid leaves some properties to its tiles.
    tiles = [
        to for kind, source, to in _references(data) if (kind, source) == (b"dimg", primary(data))
    ]
    associations = dict(_associations(data))
    items = primary(data), *tiles[:1]
    numbers = [number for item in items for number in associations.get(item, ())]
    if not all(item in associations for item in items) or max([0, *numbers]) > len(properties):
        raise damaged("the description of its main picture is missing")
    return [properties[number - 1] for number in numbers if number]


def other_items(data: bytes) -> tuple[int, set[bytes]]:
    """Count the pictures besides the main one, and return the types of the items that are not."""
    items = {}
    for listing in find(data, "meta/iinf"):
        for entry in _children(listing.body[8 if version(listing.body) else 6 :]):
            layout = ">4xI2x4s" if version(entry.body) > 2 else ">4xH2x4s"
            item, kind = unpack_from(layout, entry.body)
            items[item] = kind
    references = list(_references(data))
    servants = {
        to if kind == b"dimg" else source for kind, source, to in references if kind != b"prem"
    }
    pictures = {item for item, kind in items.items() if kind in _PICTURES}
    return len(pictures - servants - {primary(data)}), set(items.values()) - set(_PICTURES)


def primary(data: bytes | bytearray) -> int:
    return sum(int.from_bytes(box.body[4:]) for box in find(data, "meta/pitm"))


def _references(data: bytes | bytearray) -> Iterator[tuple[bytes, int, int]]:
    for listing in find(data, "meta/iref"):
        code = "I" if version(listing.body) else "H"
        for kind, body in _children(listing.body[4:]):
            source, count = unpack_from(f">{code}H", body)
            for to in unpack_from(f">{code}H{count}{code}", body)[2:]:
                yield kind, source, to


def _associations(data: bytes | bytearray) -> Iterator[tuple[int, list[int]]]:
    for _, body in find(data, "meta/iprp/ipma"):
        head = ">IB" if version(body) else ">HB"
        code, mask = ("H", 0x7FFF) if body[3] & 1 else ("B", 0x7F)
        position = 8
        for _ in range(int.from_bytes(body[4:8])):
            item, count = unpack_from(head, body, position)
            entry = f"{head}{count}{code}"
            yield item, [each & mask for each in unpack_from(entry, body, position)[2:]]
            position += struct.calcsize(entry)
