"""Splitting a GIF file into its blocks (CompuServe's GIF89a specification)."""

from dataclasses import dataclass, field
from typing import NamedTuple

from imgops.batch._document.metadata import TRAILING_DATA, Extra, Metadata, Text, pixel_shape
from imgops.batch._document.pictures import Size
from imgops.batch._errors import damaged
from imgops.batch._formats.checks import unpack, unpack_from

END = b";"
LOOP = b"NETSCAPE2.0"

_EXTENSION, _IMAGE = ord("!"), ord(",")
_CONTROL, _COMMENT, APPLICATION = 0xF9, 0xFE, 0xFF
_XMP, _PROFILE, _GAMMA = b"XMP DataXMP", b"ICCRGBG1012", b"ImageMagick"
_XMP_TRAILER = b"\1\xff\xfe"
_SCREEN_BYTES = 13


class Control(NamedTuple):
    disposal: int = 0
    milliseconds: int = 0
    transparent: int | None = None


class ImageBlock(NamedTuple):
    corner: tuple[int, int]
    size: Size
    palette: bytes
    is_interlaced: bool
    code_size: int
    stream: bytes  # still in its sub-blocks
    control: Control


@dataclass
class Parts:
    size: Size
    screen: bytes  # the header and the global palette
    coded: list[bytes] = field(default_factory=list)  # all that follows, less the metadata
    images: list[ImageBlock] = field(default_factory=list)
    repeats: int | None = None
    metadata: Metadata = field(default_factory=Metadata)


def split(data: bytes) -> Parts:
    """The last byte must be there: nothing else shows a cut between two frames."""
    width, height, flags, _, aspect = unpack_from("<HH3B", data, 6)
    position = _SCREEN_BYTES + _palette_bytes(flags)
    parts = Parts((width, height), data[:position])
    control, texts, extras, xmp, profile = Control(), [], [], b"", b""
    while unpack_from("c", data, position) != (END,):
        start = position
        if data[start] == _IMAGE:
            left, top, width, height, flags = unpack_from("<4HB", data, start + 1)
            stream = start + 11 + _palette_bytes(flags)
            palette = data[start + 10 : stream - 1] or parts.screen[_SCREEN_BYTES:]
            _, position = _sub_blocks(data, stream)
            parts.images.append(
                ImageBlock(
                    *((left, top), (width, height), palette, bool(flags & 0x40)),
                    *(data[stream - 1], data[stream:position], control),
                )
            )
            parts.coded.append(data[start:position])
            control = Control()
        elif data[start] == _EXTENSION:
            blocks, position = _sub_blocks(data, start + 2)
            label = data[start + 1]
            name = blocks[0] if label == APPLICATION and blocks else b""
            if label == _CONTROL:
                flags, ticks, index = unpack("<BHB", b"".join(blocks[:1]))
                control = Control(flags >> 2 & 7, 10 * ticks, index if flags & 1 else None)
                parts.coded.append(data[start:position])
            elif name in (LOOP, b"ANIMEXTS1.0"):
                counts = [block[1:3] for block in blocks[1:] if block.startswith(b"\1")]
                parts.repeats = int.from_bytes(counts[0], "little") if counts else parts.repeats
                parts.coded.append(data[start:position])
            elif label == _COMMENT:
                texts.append(Text(b"".join(blocks)))
            elif name == _XMP:  # its text is not cut into sub-blocks
                xmp = data[start + 3 + len(name) : position].partition(_XMP_TRAILER)[0]
            elif name == _PROFILE:
                profile = b"".join(blocks[1:])
            elif name != _GAMMA:
                extras.append(Extra(f"GIF extension {name.decode('latin-1') or label}"))
        elif data[start] == 0:
            position += 1  # some writers end a picture twice
        else:
            raise damaged("a block is of no known kind")
    if not parts.images:
        raise damaged("it has no picture")
    if (trailer := data[position + 1 :].strip(b"\0; \r\n")) and data.endswith(b"\0;"):
        raise damaged("it ends before its last frames")
    if trailer:
        extras.append(TRAILING_DATA)
    parts.metadata = Metadata(
        resolution=pixel_shape(64, aspect + 15) if aspect else None,
        profile=profile,
        xmp=xmp,
        text=tuple(text for text in texts if text.value),
        extras=tuple(extras),
    ).interpreted()
    return parts


def _palette_bytes(flags: int) -> int:
    return 3 << (flags & 7) + 1 if flags & 0x80 else 0


def _sub_blocks(data: bytes, start: int) -> tuple[list[bytes], int]:
    blocks: list[bytes] = []
    while start < len(data):
        if not (length := data[start]):
            return blocks, start + 1
        blocks.append(data[start + 1 : start + 1 + length])
        start += 1 + length
    raise damaged()


def extension(label: int, *blocks: bytes) -> bytes:
    return bytes([_EXTENSION, label]) + b"".join(bytes([len(b)]) + b for b in blocks) + b"\0"


def xmp_block(packet: bytes) -> bytes:
    """Its text is read as sub-blocks, which the descending bytes after it all lead to one end."""
    if not (packet := packet.strip(b"\0")) or 0 in packet:
        return b""
    return extension(APPLICATION, _XMP)[:-1] + packet + bytes([1, *range(255, -1, -1), 0])


def comment(text: bytes) -> bytes:
    return extension(_COMMENT, *(text[start : start + 255] for start in range(0, len(text), 255)))
