"""Adding metadata and timing to a bare AVIF file from libavif.

Pillow writes neither deep nor lossless samples, nor a number of plays. imagecodecs writes neither
metadata nor delays. So both only code the pixels.
"""

import struct
from collections.abc import Sequence

from imgops.batch._document import cicp
from imgops.batch._document.metadata import Metadata
from imgops.batch._formats import boxes

_TICKS_A_SECOND = 90_000  # whole for the usual frame rates, and for milliseconds
_FOREVER = 2**64 - 1
_SRGB = 1, 13
_HANDLER = bytes(8) + b"pict" + bytes(13)


def completed(bare: bytes, metadata: Metadata, delays: Sequence[float], plays: int) -> bytes:
    # The pixels lie behind the boxes that grow, so the offsets are known only after one pass.
    draft = _Editor(bare, metadata, delays, plays, 0).result()
    samples = len(boxes.first(draft, "mdat")) - len(boxes.first(bare, "mdat"))
    return _Editor(bare, metadata, delays, plays, len(draft) - len(bare) - samples).result()


def _box(name: bytes, body: bytes) -> bytes:
    return struct.pack(">I4s", len(body) + 8, name) + body


class _Editor:
    def __init__(
        self, bare: bytes, metadata: Metadata, delays: Sequence[float], plays: int, shift: int
    ) -> None:
        self._bare, self._shift, self._plays = bare, shift, plays
        self._ticks = [min(max(1, round(d * _TICKS_A_SECOND / 1000)), 2**32 - 1) for d in delays]
        self._tag = metadata.cicp or ((cicp.UNSPECIFIED,) * 2 if metadata.profile else _SRGB)
        self._profile = metadata.profile and _box(b"colr", b"prof" + metadata.profile)
        self._tracks = 0
        self._places = {
            item: (start + shift, length) for item, (start, length) in boxes.places(bare).items()
        }
        exif = metadata.exif.serialise()
        blocks = {b"ExifExif\0": exif and bytes(4) + exif}
        blocks[b"mimeXMP\0application/rdf+xml\0"] = metadata.xmp
        self._blocks, self._entries = b"", dict[int, bytes]()
        for kind, block in blocks.items():
            if block:
                item = max(self._places) + 1
                self._places[item] = len(bare) + shift + len(self._blocks), len(block)
                self._entries[item] = _box(b"infe", struct.pack(">B3xH2x", 2, item) + kind)
                self._blocks += block

    def result(self) -> bytes:
        return boxes.rebuilt(self._bare, self._edited)

    def _edited(self, name: bytes, body: bytes) -> bytes:
        """A box comes after those inside it. The first track has the colours."""
        once, entries = sum(self._ticks), b"".join(self._entries.values())
        total = min(once * self._plays, _FOREVER) or _FOREVER
        match name:
            case b"mdat":
                return body + self._blocks
            case b"iloc":
                return self._locations([*self._places])
            case b"iinf":
                return struct.pack(">4xH", len(self._places)) + body[6:] + entries
            case b"iref":
                return body + self._references()
            case b"meta" if entries and not boxes.find(self._bare, "meta/iref"):
                return body + _box(b"iref", bytes(4) + self._references())
            case b"colr" if body.startswith(b"nclx"):  # it overrules the AV1 stream
                return body[:4] + struct.pack(">HH", *self._tag) + body[8:]
            case b"ipco" | b"av01" if not self._tracks:
                return body + self._profile
            case b"ipma" if self._profile:  # the main picture is listed first
                number, end = len(boxes.find(self._bare, "meta/iprp/ipco/*")) + 1, 11 + body[10]
                return body[:10] + bytes([body[10] + 1, *body[11:end], number]) + body[end:]
            case b"trak":
                self._tracks += 1
                if entries and self._tracks == 1:
                    listing = _box(b"iinf", struct.pack(">4xH", len(self._entries)) + entries)
                    places = _box(b"iloc", self._locations([*self._entries]))
                    return body + _box(
                        b"meta", bytes(4) + _box(b"hdlr", _HANDLER) + places + listing
                    )
            case b"stco":
                starts = (start + self._shift for (start,) in struct.iter_unpack(">I", body[8:]))
                return body[:8] + b"".join(start.to_bytes(4) for start in starts)
            case b"stts":
                runs = (struct.pack(">II", 1, ticks) for ticks in self._ticks)
                return struct.pack(">4xI", len(self._ticks)) + b"".join(runs)
            case b"mvhd" | b"mdhd":
                length = total if name == b"mvhd" else once
                return body[:20] + struct.pack(">IQ", _TICKS_A_SECOND, length) + body[32:]
            case b"tkhd":
                return body[:28] + total.to_bytes(8) + body[36:]
            case b"elst":
                return (
                    body[:3] + bytes([self._plays != 1]) + body[4:8] + once.to_bytes(8) + body[16:]
                )
        return body

    def _locations(self, items: list[int]) -> bytes:
        rows = (struct.pack(">H2xHII", item, 1, *self._places[item]) for item in items)
        return struct.pack(">4xBxH", 0x44, len(items)) + b"".join(rows)

    def _references(self) -> bytes:
        main = boxes.primary(self._bare)
        return b"".join(_box(b"cdsc", struct.pack(">3H", item, 1, main)) for item in self._entries)
