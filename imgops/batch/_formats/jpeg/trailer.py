"""What follows a JPEG's picture: previews and padding, which nobody misses, or something more."""

import re
import struct
from collections.abc import Iterator

from imgops.batch._document.exif import MAIN, Exif, Field
from imgops.batch._document.metadata import TRAILING_DATA, Extra, Importance

_PICTURE_LIST, _PREVIEW_CLASS, _VIEW_CLASS = 0xB002, 1, 2  # in CIPA DC-007
_PADDING = b"\0\xff\xd9 \r\n"
_VIDEO = re.compile(rb"ftyp(?<=\0\0\0.ftyp)", re.DOTALL)
_MOST_NOTES = 2048  # bytes; Samsung's times and camera modes take a few hundred


def samsung_start(data: bytes) -> int:
    """Where Samsung's trailer starts, or else the file's end. Its directory comes last."""
    if not data.endswith(b"SEFT"):
        return len(data)
    directory = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    entries = data[directory + 12 : -8]
    if directory < 0 or not data.startswith(b"SEFH", directory) or len(entries) % 12:
        return len(data)
    distances = (distance for (distance,) in struct.iter_unpack("<4xI4x", entries))
    return max(0, directory - max(distances, default=0))


def extras_in(data: bytes, end: int, index: bytes) -> Iterator[Extra]:
    """`end` is that of the picture, and `index` is the list of pictures in its header, if any."""
    if end == len(data):
        return
    if index and data.find(b"\xff\xd8", end) >= 0:
        tags = Exif.parse(index)
        listed = tags.fields.get((MAIN, _PICTURE_LIST), Field(7, b"")).data
        entries = [*struct.iter_unpack(tags.order + "3I4x", listed[: len(listed) // 16 * 16])]
        classes = [kind >> 16 & 0xFF for kind, _, _ in entries]
        if _VIEW_CLASS in classes:
            loss = "only the first picture kept, not its other views"
            yield Extra("its other views", Importance.CONTENT, loss=loss)
        elif set(classes[1:]) != {_PREVIEW_CLASS}:
            loss = "only the first picture kept, not its depth or HDR maps"
            yield Extra("its other pictures", Importance.CONTENT, loss=loss)
        origin = data.find(index)
        last = max([end, *(origin + offset + length for _, length, offset in entries[1:])])
        end = last if last <= len(data) else end
        # An editor that changes the header seldom brings the offsets up to date.
        if data[end - 2 : end] != b"\xff\xd9" and data.rstrip(b"\0").endswith(b"\xff\xd9"):
            end = end if _VIDEO.search(data, end) else len(data)
    notes = samsung_start(data)
    rest = data[end : notes if len(data) - notes <= _MOST_NOTES else None]
    if _VIDEO.search(rest):
        yield Extra("the motion photo's video", Importance.CONTENT)
    elif rest.strip(_PADDING):
        yield TRAILING_DATA
