"""The metadata in a PNG's ancillary chunks."""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

from imgops.batch._document import cicp, iptc, photoshop, stale
from imgops.batch._document.exif import Exif
from imgops.batch._document.metadata import (
    TRAILING_DATA,
    Extra,
    ExtraKey,
    Importance,
    Lifetime,
    Metadata,
    Resolution,
    Text,
    from_whole_metres,
    pixel_shape,
)
from imgops.batch._formats.png.chunks import Chunk, Parts

_COLOUR_CHUNKS = (b"cICP", b"gAMA", b"cHRM", b"sRGB")
# These describe the old coding, or when it was done.
_STALE_CHUNKS = (b"tIME", b"hIST", b"sBIT", b"iDOT")
# Suggested colours, a preview, and ImageMagick's notes of its canvas.
_UNMISSED_CHUNKS = (b"bKGD", b"sPLT", b"prVW", b"gIFg", b"vpAg", b"caNv", b"orNT")
HDR_CHUNKS = (b"mDCV", b"cLLI")
_XMP_KEY = b"XML:com.adobe.xmp"
_RAW_KEY = b"Raw profile type "  # ImageMagick's way to store a block, in hexadecimal
_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"
_MOST_INFLATED_BYTES = 64 << 20
_METRES_PER_INCH = 0.0254


class _Inflater:
    """Shares one allowance between all the compressed chunks of a file."""

    def __init__(self) -> None:
        self._allowance = _MOST_INFLATED_BYTES

    def __call__(self, data: bytes) -> bytes:
        stream = zlib.decompressobj()
        inflated = stream.decompress(data, max(self._allowance, 1))
        self._allowance -= len(inflated)
        if not stream.eof:
            raise ValueError("too long")
        return inflated


def metadata_in(parts: Parts) -> Metadata:
    found: dict[str, Any] = {}
    texts, colour, extras, damaged = [], {}, [], [*parts.damaged]
    inflate = _Inflater()
    for name, view in parts.others:
        body = bytes(view)
        try:
            if name in (b"tEXt", b"zTXt", b"iTXt"):
                text = _text(name, body, inflate)
                blocks = _blocks_in(text)
                extras += photoshop.extras_in(blocks.pop("photoshop", b""))
                for field, block in blocks.items():
                    if not found.get(field):
                        found[field] = block
                    elif block and block != found[field]:
                        extras.append(Extra(f"a second {field.upper()} block"))
                if not blocks:
                    texts.append(text)
            elif name == b"iCCP":
                found["profile"] = inflate(body.partition(b"\0")[2][1:])
            elif name == b"eXIf":
                found["exif"] = Exif.parse(body)
            elif name == b"pHYs":
                found["resolution"] = _resolution(*struct.unpack(">IIB", body))
            elif name in _COLOUR_CHUNKS:
                if name == b"cICP":
                    found["cicp"] = cicp.unless_srgb(*struct.unpack("2B2x", body))
                colour[name] = body
            elif name not in _STALE_CHUNKS:
                extras.append(_extra(Chunk(name, body)))
        except (ValueError, struct.error, zlib.error):
            damaged.append(name)
    for name in damaged:
        extras.append(Extra(f"a damaged or oversized {name.decode()} chunk", Importance.CONTENT))
    if parts.trailer.strip(b"\0 \r\n"):
        extras.append(TRAILING_DATA)
    metadata = Metadata(**found, png_colour=colour, text=tuple(texts), extras=tuple(extras))
    return metadata.interpreted(names_colours=b"sRGB" in colour or b"cICP" in colour)


def _extra(chunk: Chunk) -> Extra:
    if chunk.name in (b"fcTL", b"fdAT"):
        return Extra("frames that no viewer shows", Importance.CONTENT)
    is_unmissed = chunk.name in _UNMISSED_CHUNKS or (chunk.name == b"oFFs" and not any(chunk.body))
    return Extra(
        f"PNG chunk {chunk.name.decode()}",
        Importance.INCIDENTAL if is_unmissed else Importance.METADATA,
        ExtraKey.PNG_CHUNK,
        chunk,
        lifetime=Lifetime.ALWAYS if chunk.name in HDR_CHUNKS else Lifetime.SAME_PIXELS,
    )


def _text(name: bytes, body: bytes, inflate: _Inflater) -> Text:
    key, _, rest = body.partition(b"\0")
    if name != b"iTXt":
        return Text(inflate(rest[1:]) if name == b"zTXt" else rest, key)
    language, translated_key, value = rest[2:].split(b"\0", 2)
    return Text(inflate(value) if rest[0] else value, key, language + b"\0" + translated_key)


def _blocks_in(text: Text) -> dict[str, Any]:
    """Return the fields of Metadata that a text really is, and any other Photoshop resources."""
    if text.key == _XMP_KEY:
        return {"xmp": text.value}
    if not text.key.startswith(_RAW_KEY):
        return {}
    kind = text.key.removeprefix(_RAW_KEY).lower()
    _name, _, rest = text.value.removeprefix(b"\n").partition(b"\n")  # it may have spaces
    _length, *digits = rest.split()
    block = bytes.fromhex(b"".join(digits).decode())
    if kind == b"exif" or block.startswith(b"Exif"):
        return {"exif": Exif.parse(block)}
    if block.startswith(_XMP_SEGMENT):
        return {"xmp": block.removeprefix(_XMP_SEGMENT)}
    if block.startswith(b"8BIM"):
        records = iptc.without_preview(iptc.in_resources(block))
        return {"iptc": records, "photoshop": block}
    if kind == b"iptc":
        return {"iptc": iptc.without_preview(block)}
    field = {b"xmp": "xmp", b"icc": "profile", b"icm": "profile"}.get(kind)
    return {field: block} if field else {}


def _resolution(across: int, down: int, is_per_metre: int) -> Resolution | None:
    if not is_per_metre:
        return pixel_shape(across, down)
    return from_whole_metres(across * _METRES_PER_INCH, down * _METRES_PER_INCH)


def chunks_for(metadata: Metadata, is_copy: bool) -> Iterator[Chunk]:
    tag = {}
    if metadata.cicp and max(metadata.cicp) < 256:  # AVIF has more room for them
        tag[b"cICP"] = bytes([*metadata.cicp, 0, 1])  # RGB, full range
    for name, body in (tag | metadata.png_colour).items():
        if not (name == b"sRGB" and metadata.profile):
            yield Chunk(name, body)
    if metadata.profile:
        yield Chunk(b"iCCP", b"ICC Profile\0\0" + zlib.compress(metadata.profile))
    if (resolution := metadata.resolution) and (dpi := resolution.dpi):
        yield Chunk(b"pHYs", struct.pack(">IIB", *(round(d / _METRES_PER_INCH) for d in dpi), 1))
    elif resolution and resolution.aspect != (1, 1):
        yield Chunk(b"pHYs", struct.pack(">IIB", *resolution.aspect, 0))
    if metadata.exif:
        yield Chunk(b"eXIf", metadata.exif.serialise())
    if metadata.xmp:
        yield Chunk(b"iTXt", _XMP_KEY + bytes(5) + metadata.xmp)
    others = stale.still_true(metadata, ExtraKey.PHOTOSHOP, is_copy)
    if block := b"".join([iptc.as_resource(metadata.iptc), *others]):
        lines = f"\niptc\n{len(block):8}\n{block.hex(chr(10), -36)}\n"
        yield Chunk(b"tEXt", _RAW_KEY + b"iptc\0" + lines.encode())
    for value, key, translation in metadata.text:
        value = value.strip(b"\0")
        is_unicode = not value.isascii() and value.decode(errors="ignore").encode() == value
        if is_unicode or translation != b"\0":
            yield Chunk(b"iTXt", key + bytes(3) + translation + b"\0" + value)
        else:
            yield Chunk(b"tEXt", key + b"\0" + value)
