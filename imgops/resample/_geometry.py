"""Where a resize samples its source. Every rounding here is Pillow's, on purpose."""

import math
import struct
from typing import NamedTuple

from ._kernels.weights import SUPPORTS

Size = tuple[int, int]
Box = tuple[float, float, float, float]

_TWO_FLOATS = struct.Struct("2f")


class Span(NamedTuple):
    """One axis of a resize. A cell is `group` source samples, counted from `first`."""

    first: int
    stop: int
    group: int
    origin: float  # of the box, in cells
    end: float
    extent: float
    outputs: int

    @property
    def cells(self) -> int:
        return -((self.first - self.stop) // self.group)

    def only_crops(self) -> bool:
        return self.extent == self.outputs and self.origin.is_integer()

    def is_unchanged(self) -> bool:
        return not self.origin and self.end == self.outputs == self.cells

    def after_reducing(self) -> "Span":
        return self._replace(first=0, stop=self.cells, group=1)


def in_float32(a: float, b: float) -> tuple[float, float]:
    return _TWO_FLOATS.unpack(_TWO_FLOATS.pack(a, b))


def _span(first: int, stop: int, group: int, origin: float, end: float, outputs: int) -> Span:
    origin, end = in_float32((origin - first) / group, (end - first) / group)
    return Span(first, stop, group, origin, end, in_float32(end - origin, 0)[0], outputs)


def spans(source: Size, size: Size, box: Box, filter: int, gap: float | None) -> tuple[Span, Span]:
    """Across and down. A gap that groups samples on either axis also crops both."""
    axes = (source[0], box[0], box[2], size[0]), (source[1], box[1], box[3], size[1])
    groups = [
        int((end - origin) / outputs / gap) or 1 if gap else 1 for _, origin, end, outputs in axes
    ]
    made = []
    for (length, origin, end, outputs), group in zip(axes, groups, strict=True):
        first, stop = 0, length
        if groups != [1, 1]:
            reach = (SUPPORTS[filter] - 0.5) * ((end - origin) / outputs)
            first, stop = max(0, int(origin - reach)), min(length, math.ceil(end + reach))
            if first >= stop:
                raise ValueError("box can't be empty")
        made.append(_span(first, stop, group, origin, end, outputs))
    return made[0], made[1]


def is_inside(box: Box, source: Size) -> bool:
    if not all(-1 < value < 2**63 for value in box):
        return False
    left, right = in_float32(box[0], box[2])
    top, bottom = in_float32(box[1], box[3])
    width, height = in_float32(*source)
    return 0 <= left <= right <= width and 0 <= top <= bottom <= height
