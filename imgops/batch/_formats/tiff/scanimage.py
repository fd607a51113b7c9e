"""ScanImage's stacks, whose channels alternate, and whose settings follow the file's header."""

import math
import re
import struct
from typing import Any

from imgops.batch._document.pictures import Size

_START, _MAGIC = 16, 0x07030301
_HEAD = struct.Struct("<4I")  # the magic, a version, and the lengths of two texts
_CHANNELS = re.compile(r"[.]channels?Save *= *\[(.*?)\]|numberOfChannelsSave *= *(\d{1,3})")
_SIDES = (rb"(\.pixelsPerLine *= *)\d+", rb"(\.linesPerFrame *= *)\d+")


def axes_of(series: Any, first: Any, count: int) -> tuple[tuple[int, ...], str]:
    """tifffile misses the channels of old files, and miscounts a recording that was stopped."""
    length = len(series.shape) - len(first.shape)
    shape, axes = tuple(series.shape[:length]), series.axes[:length]
    if series.kind == "scanimage" and "I" not in axes and math.prod(shape) == count:
        return shape, axes
    found = _CHANNELS.search(first.software + first.description)
    channels = max(1, int(found[2] or len(re.findall(r"\d+", found[1])))) if found else 1
    if count % channels:
        return (count,), "C"  # so that no window mixes them
    return (count // channels, channels), "TC"


def header_of(tiff: Any) -> bytes:
    file = tiff.filehandle
    file.seek(_START)
    head = file.read(_HEAD.size).ljust(_HEAD.size)
    magic, _, *lengths = _HEAD.unpack(head)
    is_whole = tiff.is_bigtiff and magic == _MAGIC and file.tell() + sum(lengths) <= file.size
    return bytes(head + file.read(sum(lengths))) if is_whole else b""


def resized_header(header: bytes, old: Size, new: Size) -> bytes:
    magic, version, length, rest = _HEAD.unpack_from(header)
    settings = resized(header[_HEAD.size :][:length], old, new)
    return (
        _HEAD.pack(magic, version, len(settings), rest) + settings + header[_HEAD.size + length :]
    )


def resized(settings: bytes, old: Size, new: Size) -> bytes:
    for pattern, side in zip(_SIDES, new, strict=True) if new != old else ():
        settings = re.sub(pattern, rb"\g<1>%d" % side, settings)
    return settings
