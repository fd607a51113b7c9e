"""ImageJ's settings: lines of text in the description, and blocks of bytes in two private tags.

A line that need not change is copied, so text that looks like a number stays as it is.
"""

import re
import struct
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from PIL.TiffTags import BYTE, LONG

from imgops.batch._document import Notify, Remark
from imgops.batch._document.exif import Field
from imgops.batch._document.metadata import Metadata, Reshaping
from imgops.batch._document.pictures import Array
from imgops.batch._formats.tiff import container, geo

TAGS = _LENGTHS, _BLOCKS = 50838, 50839

_MAGIC = b"IJIJ"
_COUNTS = {"C": "channels", "Z": "slices", "T": "frames"}
_OF_STACK = {"images", *_COUNTS.values(), "order", "hyperstack", "mode", "loop"}
_DISPLAY = {"min", "max", b"rang"}
_CURVE = {"cf", "vunit", *(f"c{term}" for term in range(10))}
_ORIGIN, _OUTLINES = ("xorigin", "yorigin"), {b"roi ", b"over"}
_PLAIN = {"ImageJ", "SCIFIO", *_OF_STACK, *_DISPLAY}
# What gives the values their meaning stays under every metadata policy.
_CALIBRATION = {"unit", "yunit", "zunit", "tunit", "spacing", "finterval", "fps", "zorigin"}
_CALIBRATION_AND_LOOK = {*_CALIBRATION, *_PLAIN, *_CURVE, *_ORIGIN, b"luts"}


class Settings(NamedTuple):
    lines: Mapping[str, str]  # each whole, by its key
    blocks: Mapping[bytes, list[bytes]]  # by their kind, in the file's byte order
    order: str
    losses: tuple[str, ...] = ()

    @classmethod
    def of(cls, page: Any) -> "Settings":
        lines = re.split(r"\r?\n", page.imagej_description)
        by_key = {line.partition("=")[0].strip(): line for line in lines if line.strip()}
        blocks, order = _blocks_of(page), page.parent.byteorder
        losses = ("ImageJ's labels, tables and overlays dropped: they are damaged",)
        return cls(by_key, blocks or {}, order, losses * (blocks is None))

    def number(self, key: str, default: float | None = None) -> float | None:
        try:
            return float(self._value(key)) if key in self.lines else default
        except ValueError:
            return None

    @property
    def is_signed(self) -> bool:
        return [self.number(key) for key in ("cf", "c0", "c1")] == [0, -32768, 1]

    @property
    def would_be_missed(self) -> bool:
        return not {*self.lines, *self.blocks} <= _PLAIN

    def counting(self, shape: tuple[int, ...], axes: str, pages: int) -> "Settings":
        sizes = {_COUNTS[a]: n for a, n in zip(axes, shape, strict=True) if a in _COUNTS}
        return self._without(_COUNTS.values())._with({"images": pages} | sizes)

    def selected(
        self, pages: Sequence[int], before: int, counts: Mapping[str, int], pooled: int
    ) -> "Settings":
        """Return those of some of the pages. `counts` has the axes that are now shorter."""
        new = self._dropping(_OUTLINES, "ImageJ's selection and overlays dropped with the planes")
        labels = self.blocks.get(b"labl", []) if pooled == 1 else []
        new = new._without({b"labl", *(_COUNTS[axis] for axis in counts if axis in _COUNTS)})
        if labels := [labels[page] for page in pages if page < len(labels)]:
            new = new._replace(blocks={**new.blocks, b"labl": labels})
        new = new._with(
            {_COUNTS[axis]: n for axis, n in counts.items() if axis in _COUNTS and n > 1}
        )
        if pooled > 1:
            new = new._binned(pooled, is_time="T" in counts)
        images = int(self.number("images") or before) * len(pages) // before
        return new._with({"images": images}) if len(pages) > 1 else new._without(_OF_STACK)

    def _binned(self, planes: int, is_time: bool) -> "Settings":
        scales = {"spacing": planes, "zorigin": 1 / planes}
        scales = {"finterval": planes, "fps": 1 / planes} if is_time else scales
        known = self if is_time or "unit" not in self.lines else self._with_default("spacing", 1)
        values = {key: known.number(key) for key in scales}
        return known._with({key: value * scales[key] for key, value in values.items() if value})

    def _with_default(self, key: str, value: object) -> "Settings":
        return self if key in self.lines else self._with({key: value})

    def of_channel(self, channel: int) -> tuple["Settings", Array | None]:
        """Return those of one channel, and its table."""
        single = self._without({"mode", "channels", b"luts", b"rang"})
        ranges = b"".join(self.blocks.get(b"rang", []))
        if len(ranges) >= 16 * (channel + 1):
            low, high = struct.unpack_from(self.order + "2d", ranges, 16 * channel)
            single = single._with({"min": low, "max": high})
        table = b"".join(self.blocks.get(b"luts", [])[channel : channel + 1])
        if len(table) != 768:
            return single, None
        return single, np.frombuffer(table, np.uint8).reshape(3, 256) * np.uint16(257)

    def following(self, metadata: Metadata, has_new_type: bool, is_offset: bool) -> "Settings":
        """`is_offset` says that the curve only stands for a sign, which the steps have seen."""
        new = self._moved(metadata.reshaping)
        if has_new_type:
            remark = Remark("ImageJ's display range dropped: the depth has changed")
            new = new._dropping(_DISPLAY, remark)
        elif metadata.has_new_levels:
            new = new._without(_DISPLAY)  # ImageJ then finds the range itself
        if is_offset:
            return new._without(_CURVE) if has_new_type else new
        is_proportional = (self.number("cf"), self.number("c0", 0)) == (0, 0)
        is_off_scale = metadata.fills_type or (metadata.has_new_levels and not is_proportional)
        if has_new_type or is_off_scale:
            loss = "ImageJ's curve of values dropped: the values are on a new scale"
            return new._dropping(_CURVE, loss) if "cf" in self.lines else new
        return new

    def stored(self, keeps_all: bool, notify: Notify) -> tuple[bytes, container.Tags]:
        """Return the description and the tags."""
        for loss in self.losses:
            notify(loss)
        keys = {*self.lines, *self.blocks}
        kept = self if keeps_all else self._without(keys - _CALIBRATION_AND_LOOK)
        lines = "".join(f"{line}\n" for line in kept.lines.values())
        description = re.sub(r"[^\0-\x7f]", _escaped, lines).encode()
        if not kept.blocks:
            return description, []
        header = [int.from_bytes(_MAGIC)]
        for kind, blocks in kept.blocks.items():
            header += int.from_bytes(kind), len(blocks)
        pieces = [container.numbers(LONG, header, self.order).data]
        pieces += (block for blocks in kept.blocks.values() for block in blocks)
        lengths = container.numbers(LONG, [*map(len, pieces)], self.order)
        return description, [(_LENGTHS, lengths), (_BLOCKS, Field(BYTE, b"".join(pieces)))]

    def _moved(self, reshaping: Reshaping) -> "Settings":
        if reshaping.changes_nothing:
            return self
        loss = "ImageJ's selection and overlays dropped: they fit only the old picture"
        new = self._dropping(_OUTLINES, loss)
        if reshaping.is_transposed and "yunit" in self.lines:
            new = new._with({"unit": self._value("yunit"), "yunit": self._value("unit")})
        if not self.lines.keys() & _ORIGIN:
            return new
        x, y = (self.number(key, 0) for key in _ORIGIN)
        to_stored = reshaping.to_stored  # ImageJ cannot say that an axis runs another way
        if x is None or y is None or not (to_stored and geo.is_upright(to_stored)):
            return new._dropping(_ORIGIN, "ImageJ's origin dropped: it fits only the old picture")
        return new._with(dict(zip(_ORIGIN, geo.moved(x, y, to_stored), strict=True)))

    def _value(self, key: str) -> str:
        return self.lines.get(key, "").partition("=")[2]

    def _with(self, values: Mapping[str, object]) -> "Settings":
        changed = {key: f"{key}={value}" for key, value in values.items()}
        return self._replace(lines={**self.lines, **changed})

    def _without(self, keys: Collection[object]) -> "Settings":
        return self._replace(
            lines={key: line for key, line in self.lines.items() if key not in keys},
            blocks={kind: blocks for kind, blocks in self.blocks.items() if kind not in keys},
        )

    def _dropping(self, keys: Collection[object], loss: str) -> "Settings":
        new = self._without(keys)
        return self if new == self else new._replace(losses=(*self.losses, loss))


def _blocks_of(page: Any) -> dict[bytes, list[bytes]] | None:
    """The first block lists the kinds of the others. Return None if they do not agree."""
    if _BLOCKS not in page.tags:
        return {}
    tag, file, order = page.tags[_BLOCKS], page.parent.filehandle, page.parent.byteorder
    lengths = page.tags.valueof(_LENGTHS)
    if not isinstance(lengths, (tuple, np.ndarray)) or np.asarray(lengths).dtype.kind not in "iu":
        return None
    file.seek(tag.valueoffset)
    data = file.read(tag.valuebytecount)
    ends = [*accumulate(map(int, lengths), initial=0)]
    if len(ends) < 2 or ends != sorted(ends) or ends[-1] > len(data) or ends[1] % 8 != 4:
        return None
    header, *pieces = (data[start:end] for start, end in pairwise(ends))
    blocks: dict[bytes, list[bytes]] = {}
    for kind, count in struct.iter_unpack(order + "II", header[4:]):
        blocks.setdefault(kind.to_bytes(4), []).extend(pieces[:count])
        del pieces[:count]
    return blocks


def _escaped(match: re.Match[str]) -> str:
    """As Java does, by 16-bit units."""
    units = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).upper()
    return "".join(f"\\u{unit}" for unit in units.split())
