"""The metadata in a JPEG's application segments."""

import struct
from collections import defaultdict
from collections.abc import Iterator

from PIL.ExifTags import Base

from imgops.batch._document import exif, iptc
from imgops.batch._document.exif import MAIN, Exif
from imgops.batch._document.metadata import (
    TRAILING_DATA,
    Extra,
    ExtraKey,
    Importance,
    Metadata,
    Resolution,
    Text,
    photoshop_extra,
    pixel_shape,
)
from imgops.batch._formats import comments
from imgops.batch._formats.jpeg import markers
from imgops.batch._formats.jpeg.markers import APP0, COMMENT, LONGEST_BODY, Parts, Segment

_JFIF = Segment(APP0, b"JFIF\0")
_THUMBNAIL = Segment(APP0, b"JFXX\0")
_EXIF = Segment(APP0 + 1, b"Exif\0")  # and a byte of padding
_XMP = Segment(APP0 + 1, b"http://ns.adobe.com/xap/1.0/\0")
_EXTENDED_XMP = Segment(APP0 + 1, b"http://ns.adobe.com/xmp/extension/\0")
_PROFILE = Segment(APP0 + 2, b"ICC_PROFILE\0")
_PICTURE_INDEX = Segment(APP0 + 2, b"MPF\0")
_PHOTOSHOP = Segment(APP0 + 13, b"Photoshop 3.0\0")
_TEXT = Segment(COMMENT, b"")
_KINDS = (
    _JFIF,
    _THUMBNAIL,
    _EXIF,
    _XMP,
    _EXTENDED_XMP,
    _PROFILE,
    _PICTURE_INDEX,
    _PHOTOSHOP,
    _TEXT,
)

_PICTURE_LIST, _VIEW_CLASS = 0xB002, 2  # in CIPA DC-007: panoramas, stereo and other angles


def metadata_in(parts: Parts) -> Metadata:
    found: defaultdict[Segment, list[bytes]] = defaultdict(list)
    extras = []
    for segment in filter(lambda each: each.is_metadata, parts.segments):
        for kind in _KINDS:
            if segment.marker == kind.marker and segment.body.startswith(kind.body):
                found[kind].append(segment.body.removeprefix(kind.body))
                break
        else:
            if any(segment.body):
                name = f"JPEG segment APP{segment.marker - APP0}"
                extras.append(Extra(name, key=ExtraKey.JPEG_SEGMENT, data=segment))
    resources = b"".join(found[_PHOTOSHOP])
    if others := iptc.other_resources(resources):
        extras.append(photoshop_extra(others))
    if found[_EXTENDED_XMP] or found[_XMP][1:]:
        extras.append(Extra("extended XMP"))
    pieces = sorted(found[_PROFILE])  # each starts with its number and their count
    if [piece[:2] for piece in pieces] != [bytes([n + 1, len(pieces)]) for n in range(len(pieces))]:
        extras.append(Extra("a damaged colour profile", Importance.CONTENT))
        pieces = []
    blocks = [block[1:] for block in found[_EXIF]]
    if any(block.startswith((b"II*\0", b"MM\0*")) for block in blocks[1:]):
        extras.append(Extra("a second EXIF block"))
        del blocks[1:]
    return Metadata(
        resolution=next(filter(None, map(_density, found[_JFIF])), None),
        profile=b"".join(piece[2:] for piece in pieces),
        exif=Exif.parse(b"".join(blocks)),
        xmp=b"".join(found[_XMP][:1]),
        iptc=iptc.in_resources(resources),
        text=tuple(Text(comment) for comment in found[_TEXT] if comment),
        extras=(*extras, *_beyond_the_picture(parts, found[_PICTURE_INDEX])),
    ).interpreted()


def _density(jfif: bytes) -> Resolution | None:
    unit, across, down = struct.unpack_from(">BHH", jfif.ljust(7, b"\0"), 2)
    return Resolution.stated(across, down, unit + 1) if unit else pixel_shape(across, down)


def _beyond_the_picture(parts: Parts, indexes: list[bytes]) -> Iterator[Extra]:
    trailer = parts.data[parts.end :]
    if indexes and markers.START in trailer:
        index = Exif.parse(indexes[0])
        listed = index.fields.get((MAIN, _PICTURE_LIST), exif.Field(7, b"")).data
        entries = struct.iter_unpack(index.order + "I12x", listed[: len(listed) // 16 * 16])
        if any(kind >> 16 & 0xFF == _VIEW_CLASS for (kind,) in entries):
            loss = "only the first picture kept, not its other views"
            yield Extra("its other views", Importance.CONTENT, loss=loss)
        else:
            loss = "only the first picture kept, not its previews, depth or HDR maps"
            yield Extra("its other pictures", Importance.CONTENT, loss=loss)
    if b"ftyp" in trailer:
        yield Extra("the motion photo's video", Importance.CONTENT)
    elif not indexes and trailer.strip(b"\0\xff \r\n"):
        yield TRAILING_DATA


def join(parts: Parts, metadata: Metadata, keeps_extras: bool) -> bytes:
    """Return the coded picture of `parts` with this metadata, less any that is too long."""
    coded = [segment for segment in parts.segments if not segment.is_metadata]
    pieces = list(_pieces(metadata.profile, _PROFILE, 2))
    resources = iptc.as_resource(metadata.iptc)
    if keeps_extras:
        resources += b"".join(metadata.data_of(ExtraKey.PHOTOSHOP))
    block = metadata.exif.serialise()
    bodies = [
        (_JFIF, _jfif(parts, metadata)),
        (_EXIF, block and b"\0" + block),
        (_XMP, metadata.xmp),
        *(
            (_PROFILE, bytes([number, len(pieces)]) + piece)
            for number, piece in enumerate(pieces if len(pieces) < 256 else (), 1)
        ),
        *((_PHOTOSHOP, piece) for piece in _pieces(resources, _PHOTOSHOP)),
        *((_TEXT, comment) for comment in comments.of(metadata)),
    ]
    added = [Segment(kind.marker, kind.body + body) for kind, body in bodies if body]
    added += metadata.data_of(ExtraKey.JPEG_SEGMENT) if keeps_extras else []
    kept = [segment for segment in added + coded if len(segment.body) <= LONGEST_BODY]
    return b"".join(
        [markers.START, *(part for s in kept for part in (s.head, s.scan)), markers.END]
    )


def _pieces(data: bytes, kind: Segment, overhead: int = 0) -> Iterator[bytes]:
    length = LONGEST_BODY - len(kind.body) - overhead
    return (data[start : start + length] for start in range(0, len(data), length))


def _jfif(parts: Parts, metadata: Metadata) -> bytes:
    """This segment also says that three components are YCbCr, which must not change."""
    had_one = any(s.marker == APP0 and s.body.startswith(_JFIF.body) for s in parts.segments)
    is_rgb = any(
        (s.body.startswith(b"Adobe") and s.body[11:12] == b"\0" and not _is_cmyk(parts))
        or (s.marker == markers.SCAN and s.body[1:2] == b"R")
        for s in parts.segments
    )
    resolution = metadata.resolution
    # Cameras write none, and some count their maker notes' offsets from the file's start.
    is_needless = not resolution or (MAIN, Base.XResolution) in metadata.exif.fields
    if not had_one and (is_rgb or is_needless):
        return b""
    unit, sides = 0, resolution.aspect if resolution else (1, 1)
    if resolution and (dpi := resolution.dpi):
        unit, sides = 1, (round(dpi[0]), round(dpi[1]))
    return struct.pack(">3B2H2x", 1, 1, unit, *sides)


def _is_cmyk(parts: Parts) -> bool:
    return any(s.marker in (0xC0, 0xC1, 0xC2) and s.body[5:6] == b"\4" for s in parts.segments)
