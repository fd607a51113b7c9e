"""EXIF, edited in place.

Values keep their types, their byte order and their offsets, and bytes that no tag claims stay where
they were. Maker notes depend on all of that: many point into the block around them.
"""

import io
import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import BinaryIO, NamedTuple, Self, TypeAlias

import numpy as np
from PIL.ExifTags import IFD, Base
from PIL.TiffTags import ASCII, LONG, RATIONAL, SHORT

from imgops.batch._errors import DamagedError, damaged

MAIN = 0  # the other directories go by the tag that points to them
Key: TypeAlias = tuple[int, int]  # a directory and a tag

HEADER_BYTES = 8
PREFIX = b"Exif\0\0"
MAKER_NOTE = (IFD.Exif, Base.MakerNote)
# The tags that say how a TIFF page is coded. An EXIF block may repeat them, to no effect.
CODING_TAGS = {
    *(254, 255, 256, 257, 258, 259, 262, 263, 266, 273, 274, 277, 278, 279, 280, 281, 282, 283),
    *(284, 292, 293, 296, 317, 320, 322, 323, 324, 325, 326, 327, 328, 330, 332, 334, 338, 339),
    *(340, 341, 347, *range(512, 522), 529, 530, 531, 532, 32995, 32996, 32997, 32998),
}

# Each directory's parent, with parents first.
_PARENTS: dict[int, int] = {IFD.Exif: MAIN, IFD.GPSInfo: MAIN, IFD.Interop: IFD.Exif}
# By TIFF type, in `struct`'s letters. 129 is EXIF 3's UTF-8.
_LAYOUTS = dict(enumerate(["B", "B", "H", "I", "II", "b", "B", "h", "i", "ii", "f", "d", "I"], 1))
_LAYOUTS |= {16: "Q", 17: "q", 18: "Q", 129: "B"}
_LENGTHS = {type: struct.calcsize("<" + layout) for type, layout in _LAYOUTS.items()}
_PADDING = 0xEA1C  # Windows leaves room for later edits
_THUMBNAIL_TAGS = (
    (Base.JpegIFOffset, Base.JpegIFByteCount),
    (Base.StripOffsets, Base.StripByteCounts),
)
# From its second byte, since some cameras overwrite the first in their maker notes.
_EMBEDDED_JPEG = re.compile(
    rb"\xd8\xff(?:\xdb\0[\x43\x84\xc5]|\xc4\x01\xa2|\xe0\0\x10JFIF).*?\xff\xd9", re.DOTALL
)


class Field(NamedTuple):
    type: int
    data: bytes
    offset: int = 0  # where the data must stay, if anywhere

    @property
    def length(self) -> int:
        return len(self.data) // _LENGTHS[self.type]

    def numbers(self, order: str) -> list[float]:
        values = struct.iter_unpack(order + _LAYOUTS[self.type], self.data)
        return [value[0] / (value[1] or 1) if value[1:] else value[0] for value in values]

    def swapped(self) -> "Field":
        return self._replace(
            data=np.frombuffer(self.data, _LAYOUTS[self.type][0]).byteswap().tobytes()
        )


class Directory(NamedTuple):
    fields: dict[int, Field]
    unreadable: list[int]
    end: int
    next_offset: int  # -1 if the file ends first


def read_directory(file: BinaryIO, offset: int, order: str, is_big: bool = False) -> Directory:
    """Read one TIFF directory. Raises DamagedError if its list of entries is cut."""
    word, counter = ("Q", "Q") if is_big else ("I", "H")
    inline = struct.calcsize(order + word)
    entry = struct.Struct(f"{order}HH{word}{inline}s")
    size = file.seek(0, io.SEEK_END)
    allowance = 2 * size  # entries that all claim the same bytes must not fill the memory

    def take(start: int, length: int) -> bytes:
        nonlocal allowance
        if start < HEADER_BYTES or start + length > size or length > allowance:
            raise damaged("a directory of tags is cut short")
        allowance -= length
        file.seek(start)
        return file.read(length)

    (count,) = struct.unpack(order + counter, take(offset, struct.calcsize(order + counter)))
    entries = take(file.tell(), count * entry.size)
    link = file.read(inline)
    next_offset = struct.unpack(order + word, link)[0] if len(link) == inline else -1
    directory = Directory({}, [], file.tell(), next_offset)
    for tag, type, length, value in entry.iter_unpack(entries):
        try:
            nbytes = length * _LENGTHS[type]
            start = 0 if nbytes <= inline else struct.unpack(order + word, value)[0]
            data = value[:nbytes] if nbytes <= inline else take(start, nbytes)
            directory.fields.setdefault(tag, Field(type, data, start))
        except (KeyError, DamagedError):
            if length and (tag or type) and tag != _PADDING:  # or it had nothing to say
                directory.unreadable.append(tag)
    return directory


@dataclass(frozen=True)
class Exif:
    fields: Mapping[Key, Field] = field(default_factory=dict)
    order: str = "<"
    is_damaged: bool = False  # some tags could not be read
    _places: Mapping[int, range] = field(default_factory=dict)  # of the directories
    unclaimed: bytes = b""  # the block, with zeros in place of all that is known

    def __bool__(self) -> bool:
        return bool(self.fields)

    @classmethod
    def parse(cls, block: bytes) -> Self:
        """Leave out the thumbnail and other previews, since they would show the old pixels."""
        while block.startswith(PREFIX):
            block = block.removeprefix(PREFIX)
        order = {b"II": "<", b"MM": ">"}.get(block[:2])
        if order is None or len(block) < HEADER_BYTES:
            return cls(is_damaged=any(block))
        file, (first,) = io.BytesIO(block), struct.unpack_from(order + "I", block, 4)
        exif, directories = cls._gather(file, first, order, False)
        places = {name: range(offset, found.end) for name, (offset, found) in directories.items()}
        claimed = [*places.values()]
        for _, found in directories.values():
            claimed += map(_extent, found.fields.values())
        if MAIN in directories:
            claimed += _thumbnail(file, directories[MAIN][1].next_offset, order)
        rest = np.frombuffer(block, np.uint8).copy()
        for extent in filter(None, claimed):
            rest[extent.start : extent.stop] = 0
        return replace(exif, _places=places, unclaimed=_blank_previews(rest.tobytes()))

    @classmethod
    def of_page(cls, file: BinaryIO, offset: int, order: str, is_big: bool) -> Self:
        """Read the tags of a TIFF page. Only a maker note needs to remember its offset."""
        exif, _ = cls._gather(file, offset, order, is_big)
        fields = {
            key: value if key == MAKER_NOTE else value._replace(offset=0)
            for key, value in exif.fields.items()
        }
        return replace(exif, fields=fields)

    @classmethod
    def _gather(
        cls, file: BinaryIO, first: int, order: str, is_big: bool
    ) -> tuple[Self, dict[int, tuple[int, Directory]]]:
        fields: dict[Key, Field] = {}
        directories, is_damaged = {}, False
        for name in (MAIN, *_PARENTS):
            offset = first
            if name != MAIN:
                pointer = fields.pop((_PARENTS[name], name), None)
                offset = int(sum(pointer.numbers(order)[:1])) if pointer else 0
            try:
                if offset:
                    found = read_directory(file, offset, order, is_big)
                    directories[name] = offset, found
                    fields |= {(name, tag): value for tag, value in found.fields.items()}
                    is_damaged |= bool(found.unreadable) and name != IFD.Interop
            except ValueError:
                is_damaged |= name != IFD.Interop  # editors often break it, and nobody misses it
        if note := fields.get(MAKER_NOTE):
            fields[MAKER_NOTE] = note._replace(data=_blank_previews(note.data))
        return cls(fields, order, is_damaged), directories

    def number(self, key: Key) -> float | None:
        found = self.fields.get(key)
        return found.numbers(self.order)[0] if found and found.length == 1 else None

    def text(self, key: Key) -> bytes:
        """Return the text without the blanks that cameras fill unset tags with."""
        return self.fields[key].data.strip(b"\0 ") if key in self.fields else b""

    def where(self, keep: Callable[[Key], bool]) -> Self:
        return replace(self, fields={key: each for key, each in self.fields.items() if keep(key)})

    def with_values(self, values: Mapping[Key, bytes | int | float]) -> Self:
        """Set tags: bytes as text, and floats as rationals."""
        changed = {
            key: self._encode(value) for key, value in values.items() if value != self.number(key)
        }
        return replace(self, fields={**self.fields, **changed})

    def _encode(self, value: bytes | int | float) -> Field:
        if isinstance(value, bytes):
            return Field(ASCII, value + b"\0")
        if isinstance(value, int):
            type = SHORT if value < 1 << 16 else LONG
            return Field(type, struct.pack(self.order + _LAYOUTS[type], value))
        return Field(RATIONAL, struct.pack(self.order + "II", *_as_ratio(value)))

    def in_order(self, order: str) -> "Exif":
        if order == self.order:
            return self
        return Exif({key: value.swapped() for key, value in self.fields.items()}, order)

    def serialise(self) -> bytes:
        return self.lay_out()[0] if self else b""

    def lay_out(self, base: int = 0) -> tuple[bytes, dict[int, int]]:
        """Return the block, and each directory's offset.

        A block that is to stand at `base` in a larger file cannot keep the old offsets.
        """
        block = bytearray(b"" if base else self.unclaimed.rstrip(b"\0"))
        limit = 0 if base else max(len(self.unclaimed), 60_000)  # JPEG holds 64 kB
        places = {} if base else self._places
        staying = {
            key
            for key, each in self.fields.items()
            if 0 < _extent(each).stop <= limit
            and not any(_overlap(_extent(each), place) for place in places.values())
        }
        extents = [*places.values(), *(_extent(self.fields[key]) for key in staying)]
        block += bytes(max([len(block), HEADER_BYTES, *(e.stop for e in extents)]) - len(block))

        def put(data: bytes, offset: int = 0) -> int:
            if not offset:
                block.extend(bytes(len(block) % 2))
                offset = len(block)
            block[offset : offset + len(data)] = data
            return base + offset

        offsets: dict[int, int] = {}
        for name in (*reversed(_PARENTS), MAIN):
            entries = {
                child: struct.pack(self.order + "HII", LONG, 1, offset)
                for child, offset in offsets.items()
                if _PARENTS[child] == name
            }
            for key, each in self.fields.items():
                if key[0] == name:
                    value = each.data
                    if len(value) > 4:
                        offset = put(value, each.offset if key in staying else 0)
                        value = struct.pack(self.order + "I", offset)
                    entries[key[1]] = struct.pack(
                        self.order + "HI4s", each.type, each.length, value
                    )
            if entries:
                table = struct.pack(self.order + "H", len(entries))
                table += b"".join(
                    struct.pack(self.order + "H", tag) + entries[tag] for tag in sorted(entries)
                )
                place = places.get(name, range(0))
                fits = len(table) + 4 <= len(place)
                offsets[name] = put(table + bytes(4), place.start if fits else 0)
        signature = b"II*\0" if self.order == "<" else b"MM\0*"
        block[:HEADER_BYTES] = signature + struct.pack(self.order + "I", offsets.get(MAIN, 0))
        return bytes(block), offsets


@lru_cache(64)
def _as_ratio(value: float) -> tuple[int, int]:
    largest = 2**32 - 1
    ratio = Fraction(min(value, largest)).limit_denominator(max(1, int(largest / (value + 1))))
    return ratio.as_integer_ratio()


def _extent(value: Field) -> range:
    return range(value.offset, value.offset + len(value.data) if value.offset else 0)


def _overlap(a: range, b: range) -> bool:
    return a.start < b.stop and b.start < a.stop


def _thumbnail(file: BinaryIO, offset: int, order: str) -> list[range]:
    try:
        found = read_directory(file, offset, order)
    except DamagedError:
        return []
    extents = [range(offset, found.end), *map(_extent, found.fields.values())]
    for tags in _THUMBNAIL_TAGS:
        if all(tag in found.fields and found.fields[tag].type in (SHORT, LONG) for tag in tags):
            pairs = zip(*(found.fields[tag].numbers(order) for tag in tags), strict=False)
            extents += [range(int(start), int(start + length)) for start, length in pairs]
    return extents


def _blank_previews(data: bytes) -> bytes:
    return _EMBEDDED_JPEG.sub(lambda match: bytes(len(match[0])), data)
