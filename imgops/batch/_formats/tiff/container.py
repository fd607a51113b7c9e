"""Laying out a TIFF file: its header, strips and directories.

tifffile's writer is not used. It loses errors in NumPy's `tofile`, and cannot give a page its EXIF
directories, or the pages of a stack their own tags.
"""

import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from PIL.ExifTags import IFD, Base
from PIL.TiffTags import ASCII, DOUBLE, LONG, LONG8, SHORT

from imgops.batch._document.exif import HEADER_BYTES, MAIN, Exif, Field
from imgops.batch._errors import TooLargeError

Tags: TypeAlias = list[tuple[int, Field]]  # only descriptions may repeat

_TYPES = {SHORT: "u2", LONG: "u4", DOUBLE: "f8", LONG8: "u8"}
_LEAST_SHARED_BYTES = 256
_ALIGNMENT = 16


def numbers(type: int, values: Any, order: str) -> Field:
    return Field(type, np.asarray(values, order + _TYPES[type]).tobytes())


def text(value: bytes) -> Field:
    return Field(ASCII, value + b"\0")


class Container:
    """Every byte goes through the file's own `write`, so a full disk raises."""

    def __init__(self, file: BinaryIO, order: str, is_big: bool, preamble: bytes = b"") -> None:
        self._file, self._order, self._is_big = file, order, is_big
        self._word = struct.Struct(order + ("Q" if is_big else "I"))
        self._shared: dict[bytes, int] = {}
        version = struct.pack(order + "3H", 43, 8, 0) if is_big else struct.pack(order + "H", 42)
        self._end, self._link = 0, 2 + len(version)  # where the next page's offset goes
        self.append([b"II" if order == "<" else b"MM", version, self._word.pack(0), preamble])

    def append(self, pieces: Iterable[Any]) -> int:
        """Return where they start."""
        start = self._end
        for piece in pieces:
            self._file.write(piece)
            self._end += len(piece)
        return start

    def exif(self, exif: Exif) -> Tags:
        """Write the EXIF and GPS directories, and return the tags that point to them.

        A block is itself laid out as a TIFF file, so the first page's maker note keeps its offset.
        """
        exif = exif.where(lambda key: key[0] != MAIN).in_order(self._order)
        if not exif or self._is_big:
            return []
        block, offsets = exif.lay_out(self._put(b"") - HEADER_BYTES)
        self.append([block[HEADER_BYTES:]])
        present = (name for name in (IFD.Exif, IFD.GPSInfo) if name in offsets)
        return [(name, numbers(LONG, offsets[name], self._order)) for name in present]

    def directory(self, tags: Tags, lengths: Sequence[int], start: int | None = None) -> None:
        """Add a page whose strips lie in a row from `start`, or else are appended next."""
        order, word, type = self._order, self._word, LONG8 if self._is_big else LONG
        tags = [*tags, (Base.StripByteCounts, numbers(type, lengths, order))]
        entries = [self._entry(*each) for each in tags]
        if start is None:
            start = self._end + (len(entries) + 3) * len(entries[0][1]) + len(lengths) * word.size
            start += -start % _ALIGNMENT
        offsets = [*map(self._reachable, accumulate(lengths[:-1], initial=start))]
        entries.append(self._entry(Base.StripOffsets, numbers(type, offsets, order)))
        entries.sort(key=lambda entry: entry[0])
        count = struct.pack(order + ("Q" if self._is_big else "H"), len(entries))
        offset = self._put(b"".join([count, *(entry for _, entry in entries), word.pack(0)]))
        self._file.seek(self._link)
        self._file.write(word.pack(offset))
        self._file.seek(self._end)
        self._link = self._end - word.size
        self.append([bytes(max(0, start - self._end))])

    def _entry(self, tag: int, field: Field) -> tuple[int, bytes]:
        word, value = self._word, field.data
        if len(value) > word.size:
            offset = self._shared.get(value) or self._put(value)
            if len(value) >= _LEAST_SHARED_BYTES:
                self._shared[value] = offset
            value = word.pack(offset)
        head = struct.pack(self._order + "HH", tag, field.type) + word.pack(field.length)
        return tag, head + value.ljust(word.size, b"\0")

    def _put(self, data: bytes) -> int:
        return self._reachable(self._end % 2 + self.append([bytes(self._end % 2), data]))

    def _reachable(self, offset: int) -> int:
        if offset >> 8 * self._word.size:
            raise TooLargeError("its pages and their tags outgrew the 4 GB that this TIFF holds")
        return offset
