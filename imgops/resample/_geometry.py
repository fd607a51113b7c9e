"""Where a resize samples its source. The order of operations is Pillow's, on purpose.

Where the bytes must be Pillow's, `in_float32` also rounds the box as Pillow does.
"""

import math
import struct
from typing import NamedTuple

from .kernels.weights import support

Size = tuple[int, int]
Box = tuple[float, float, float, float]

_TWO_FLOATS = struct.Struct("2f")
_ROUNDING_ERROR = 1e-12  # by which a computed box may overshoot an edge, as a fraction of the side


class Span(NamedTuple):
    """One axis of a resize. A reducing gap first averages `factor` source samples at a time."""

    first: int  # the source samples that are read
    stop: int
    factor: int
    box_start: float  # in reduced samples, from `first`
    box_end: float
    box_length: float
    outputs: int

    @property
    def reduced_length(self) -> int:
        return -((self.first - self.stop) // self.factor)

    def only_crops(self) -> bool:
        return self.box_length == self.outputs and self.box_start.is_integer()

    def is_unchanged(self) -> bool:
        return not self.box_start and self.box_end == self.outputs == self.reduced_length

    def after_reducing(self) -> "Span":
        return self._replace(first=0, stop=self.reduced_length, factor=1)


def _rounded(a: float, b: float) -> tuple[float, float]:
    return _TWO_FLOATS.unpack(_TWO_FLOATS.pack(a, b))


def _span(
    first: int, stop: int, factor: int, start: float, end: float, outputs: int, in_float32: bool
) -> Span:
    start, end = (start - first) / factor, (end - first) / factor
    if not in_float32:
        return Span(first, stop, factor, start, end, end - start, outputs)
    start, end = _rounded(start, end)
    return Span(first, stop, factor, start, end, _rounded(end - start, 0)[0], outputs)


def spans(
    source: Size, size: Size, box: Box, filter: int, gap: float | None, *, in_float32: bool
) -> tuple[Span, Span]:
    """Across and down. A gap that reduces either axis also crops both."""
    left, top, right, bottom = box
    across = int((right - left) / size[0] / gap) or 1 if gap else 1
    down = int((bottom - top) / size[1] / gap) or 1 if gap else 1
    columns, rows = (0, source[0]), (0, source[1])
    if across != 1 or down != 1:
        columns = _needed(source[0], left, right, size[0], filter)
        rows = _needed(source[1], top, bottom, size[1], filter)
    return (
        _span(*columns, across, left, right, size[0], in_float32),
        _span(*rows, down, top, bottom, size[1], in_float32),
    )


def _needed(length: int, start: float, end: float, outputs: int, filter: int) -> tuple[int, int]:
    """The source samples that the filter reaches from the box."""
    reach = (support(filter) - 0.5) * ((end - start) / outputs)
    first, stop = max(0, int(start - reach)), min(length, math.ceil(end + reach))
    if first >= stop:
        raise ValueError("box can't be empty")
    return first, stop


def is_inside(box: Box, source: Size, *, in_float32: bool) -> bool:
    if not all(-1 < value < 2**63 for value in box):
        return False
    left, top, right, bottom = box
    if in_float32:
        (left, right), (top, bottom) = _rounded(left, right), _rounded(top, bottom)
        width, height = _rounded(*source)
    else:
        width, height = (side * (1 + _ROUNDING_ERROR) for side in source)
    return 0 <= left <= right <= width and 0 <= top <= bottom <= height
