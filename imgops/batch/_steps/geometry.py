"""Target sizes written as 800x600, 800x, x600 or 50%, with ImageMagick's suffixes."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from imgops.batch._document.pictures import Size

Fit = Literal["inside", "cover", "exact", "crop", "pad"]
Gravity = Literal[
    "center", "north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"
]

_SYNTAX = re.compile(
    r"(?:(?P<percent>\d+\.?\d*|\.\d+)%|(?P<width>\d*)[xX\N{MULTIPLICATION SIGN}](?P<height>\d*))"
    r"(?P<suffixes>[<>!^]*)"
)


def corner_at(gravity: str, inner: Size, outer: Size, inset: Size = (0, 0)) -> Size:
    """Of a rectangle placed in another, and moved in from the edges that it touches."""

    def along(axis: int, start: str, end: str) -> int:
        room = outer[axis] - inner[axis]
        if end in gravity:
            return room - inset[axis]
        return inset[axis] + (0 if start in gravity else room // 2)

    return along(0, "west", "east"), along(1, "north", "south")


@dataclass(frozen=True)
class Geometry:
    width: int | None
    height: int | None
    percent: Fraction | None
    fit: str
    may_shrink: bool
    may_enlarge: bool

    @classmethod
    def parse(cls, text: str, fit: str, enlarge: bool) -> "Geometry":
        if not isinstance(text, str):
            raise TypeError(f"a size must be text, such as '800x600', not {text!r}")
        text = text.strip()
        if text.isdecimal():
            raise ValueError(
                f"the size {text} is ambiguous: write {text}x for a width, x{text} for a height, "
                f"{text}x{text} for the longer side, or {text}%"
            )
        match = _SYNTAX.fullmatch(text)
        if not match or not (match["percent"] or match["width"] or match["height"]):
            raise ValueError(f"a size must look like 800x600, 800x, x600 or 50%, not {text!r}")
        width, height = (int(side) if side else None for side in match.group("width", "height"))
        percent = Fraction(match["percent"]) if match["percent"] else None
        if 0 in (width, height, percent):
            raise ValueError(f"a size must be above zero, not {text!r}")
        suffixes = set(match["suffixes"])
        if suffixes >= {"<", ">"} or suffixes >= {"!", "^"}:
            raise ValueError(f"the suffixes of the size {text!r} contradict each other")
        if fit == "crop" and not (width and height and "!" not in suffixes):
            raise ValueError(f"to fit by cropping, give a width and a height, not {text!r}")
        if fit == "pad" and not (width and height and suffixes.isdisjoint("!^")):
            raise ValueError(f"to fit by padding, give a width and a height, not {text!r}")
        fit = "inside" if fit == "pad" else fit
        fit = "exact" if "!" in suffixes else "cover" if "^" in suffixes or fit == "crop" else fit
        enlarge = enlarge or percent is not None or fit != "inside" or "<" in suffixes
        return cls(
            width, height, percent, fit, "<" not in suffixes, enlarge and ">" not in suffixes
        )

    @lru_cache(maxsize=256)  # noqa: B019  (fractions are slow, and a geometry is small)
    def size_for(self, size: Size) -> Size:
        across, down = self._scales(size)
        return self._scaled(size[0], across), self._scaled(size[1], down)

    def _scales(self, size: Size) -> tuple[Fraction, Fraction]:
        if self.percent is not None:
            return self.percent / 100, self.percent / 100
        wanted = zip((self.width, self.height), size, strict=True)
        scales = [Fraction(new, old) for new, old in wanted if new]
        if self.fit == "exact":
            return scales[0], scales[-1]
        scale = max(scales) if self.fit == "cover" else min(scales)
        return scale, scale

    def _scaled(self, side: int, scale: Fraction) -> int:
        allowed = self.may_enlarge if scale > 1 else self.may_shrink
        return max(1, math.floor(side * scale + Fraction(1, 2))) if allowed else side
