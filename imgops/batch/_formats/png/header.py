"""A PNG's IHDR chunk, and the shape of the rows that it describes."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from imgops.batch._errors import damaged
from imgops.batch._formats import checks
from imgops.batch._formats.png.chunks import Chunk

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6

_CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
_DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}
_LAYOUT = ">IIBB2xB"


class Header(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    is_interlaced: int = 0

    @classmethod
    def first_in(cls, coded: Sequence[Chunk]) -> "Header":
        if not coded or coded[0].name != b"IHDR":
            raise damaged("its header is missing")
        header = cls(*checks.unpack(_LAYOUT, coded[0].body))
        kind = header.colour_type
        if kind not in _CHANNELS or header.depth not in _DEPTHS.get(kind, (8, 16)):
            raise damaged("its header names no kind of pixel")
        return header

    def chunk(self) -> Chunk:
        return Chunk(b"IHDR", struct.pack(_LAYOUT, *self))

    @property
    def channels(self) -> int:
        return _CHANNELS[self.colour_type]

    @property
    def pixel_bytes(self) -> int:
        """How far back the filters look."""
        return max(1, self.depth * self.channels // 8)

    @property
    def row_bytes(self) -> int:
        return (self.width * self.depth * self.channels + 7) // 8
