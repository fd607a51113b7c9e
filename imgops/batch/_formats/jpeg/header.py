"""A JPEG's frame header and quantisation tables (ITU-T T.81, B.2.2 and B.2.4.1)."""

import struct
from typing import NamedTuple

from imgops.batch._document.pictures import Size
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import checks
from imgops.batch._formats.jpeg.markers import FRAMES, Parts

_TABLES = 0xDB
_MODES = {1: "L", 3: "RGB", 4: "CMYK"}


class Component(NamedTuple):
    name: int
    across: int  # its blocks in each group of them
    down: int
    table: int


class Header(NamedTuple):
    size: Size
    mode: str  # as Pillow names it
    components: list[Component]

    @classmethod
    def of(cls, parts: Parts) -> "Header":
        body = next((each.body for each in parts.segments if each.marker in FRAMES), None)
        if body is None:
            raise damaged("its header is missing")
        bits, height, width, count = checks.unpack_from(">BHHB", body)
        if bits in (12, 16):
            raise UnsupportedError(f"a JPEG of {bits} bits is not supported")
        if bits != 8 or count not in _MODES or len(body) != 6 + 3 * count:
            raise damaged("its header is corrupt")
        components = [
            Component(name, blocks >> 4, blocks & 15, table)
            for name, blocks, table in struct.iter_unpack("3B", body[6:])
        ]
        return cls((width, height), _MODES[count], components)

    @property
    def subsampling(self) -> str | None:
        """The coarsest chroma that is no coarser than the file's."""
        if self.mode != "RGB":
            return "444" if self.mode == "CMYK" else None
        luma, *chroma = self.components
        if any(2 * each.across > luma.across for each in chroma):
            return "444"
        return "422" if any(2 * each.down > luma.down for each in chroma) else "420"

    def tables_in(self, parts: Parts) -> list[tuple[int, ...]]:
        """Return that of each component, in zigzag order."""
        found: dict[int, tuple[int, ...]] = {}
        for body in (each.body for each in parts.segments if each.marker == _TABLES):
            while body:
                layout = ">64H" if body[0] >> 4 else "64B"
                found[body[0] & 15] = checks.unpack_from(layout, body, 1)
                body = body[1 + struct.calcsize(layout) :]
        if any(each.table not in found for each in self.components):
            raise damaged("a quantisation table is missing")
        return [found[each.table] for each in self.components]
