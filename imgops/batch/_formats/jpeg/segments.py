"""The metadata in a JPEG's application segments."""

import struct
from collections import defaultdict
from collections.abc import Iterator

from PIL.ExifTags import Base

from imgops.batch._document import iptc, photoshop, stale
from imgops.batch._document.exif import MAIN, Exif
from imgops.batch._document.metadata import (
    Extra,
    ExtraKey,
    Importance,
    Lifetime,
    Metadata,
    Resolution,
    Text,
    pixel_shape,
)
from imgops.batch._formats import comments
from imgops.batch._formats.jpeg import extended_xmp, markers, trailer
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

# Other segments, by their first bytes. Settings of cameras and editors stay true after any step.
_SETTINGS = (
    *(b"Ducky", b"[picture info]", b"OLYMPUS OPTICAL", b"Agfa", b"RMETA\0", b"PENTAX \0", b"RICOH"),
    *(b"ssuniqueid", b"\x1aQualcomm Camera", b"HUAWEI\0", b"GoPro\0", b"EPPIM\0", b"DJI-DBG\0"),
)
# Previews, notes on the coding, and what goes with an HDR map, which has its own notice.
_UNMISSED = (b"AVI1", b"Adobe_CM", b"AROT\0", b"Meta\0", b"SCALADO", b"urn:iso:std:iso:ts:21496")
_FLASHPIX, _FLASHPIX_SOUND = b"FPXR\0", "Audio".encode("utf-16-le")
_NAMES = {b"FLIR\0": "the thermal camera's data", b"JP": "Content Credentials or other JUMBF data"}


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
                extras.append(_extra(segment))
    resources = b"".join(found[_PHOTOSHOP])
    extras += photoshop.extras_in(resources) if resources else []
    xmp = b"".join(found[_XMP][:1])
    if len(set(found[_XMP])) > 1:
        extras.append(Extra("a second XMP block"))
    if found[_EXTENDED_XMP]:
        whole = extended_xmp.joined(xmp, found[_EXTENDED_XMP])
        extras += [] if whole else [Extra("damaged extended XMP")]
        xmp = whole or xmp
    pieces = sorted(found[_PROFILE])  # each starts with its number and their count
    if [piece[:2] for piece in pieces] != [bytes([n + 1, len(pieces)]) for n in range(len(pieces))]:
        extras.append(Extra("a damaged colour profile", Importance.CONTENT))
        pieces = []
    blocks = [block[1:] for block in dict.fromkeys(found[_EXIF])]
    if any(block.startswith((b"II*\0", b"MM\0*")) for block in blocks[1:]):
        extras.append(Extra("a second EXIF block"))
        del blocks[1:]
    return Metadata(
        resolution=next(filter(None, map(_density, found[_JFIF])), None),
        profile=b"".join(piece[2:] for piece in pieces),
        exif=Exif.parse(b"".join(blocks)),
        xmp=xmp,
        iptc=iptc.in_resources(resources),
        text=tuple(map(Text, _comments(found[_TEXT]))),
        extras=(
            *extras,
            *trailer.extras_in(parts.data, parts.end, b"".join(found[_PICTURE_INDEX][:1])),
        ),
    ).interpreted()


def _density(jfif: bytes) -> Resolution | None:
    unit, across, down = struct.unpack_from(">BHH", jfif.ljust(7, b"\0"), 2)
    return Resolution.stated(across, down, unit + 1) if unit else pixel_shape(across, down)


def _extra(segment: Segment) -> Extra:
    body, name = segment.body, f"JPEG segment APP{segment.marker - APP0}"
    extra = Extra(name, key=ExtraKey.JPEG_SEGMENT, data=segment)
    if body.startswith(_SETTINGS):
        unmissed = extra._replace(name=f"settings in {name}", importance=Importance.INCIDENTAL)
        return unmissed._replace(lifetime=Lifetime.ALWAYS)
    # FlashPix lists its streams in its first segment. They are previews, or a voice memo.
    if body.startswith(_UNMISSED) or (body.startswith(_FLASHPIX) and _FLASHPIX_SOUND not in body):
        return extra._replace(importance=Importance.INCIDENTAL)
    known = (name for head, name in _NAMES.items() if body.startswith(head))
    return extra._replace(name=next(known, name))


def _comments(pieces: list[bytes]) -> Iterator[bytes]:
    """A comment that fills its segment goes on in the next."""
    text = b""
    for piece in (*pieces, b""):
        text += piece
        if text and len(piece) < LONGEST_BODY:
            yield text
            text = b""


def join(segments: list[Segment], metadata: Metadata, is_copy: bool) -> bytes:
    """Return the coded picture of `segments` with this metadata, less any that is too long."""
    coded = [segment for segment in segments if not segment.is_metadata]
    pieces = list(_pieces(metadata.profile, _PROFILE, 2))
    resources = iptc.as_resource(metadata.iptc)
    resources += b"".join(stale.still_true(metadata, ExtraKey.PHOTOSHOP, is_copy))
    xmp, extension = extended_xmp.split(metadata.xmp)
    block = metadata.exif.serialise()
    bodies = [
        (_JFIF, _jfif(segments, metadata)),
        (_EXIF, block and b"\0" + block),
        (_XMP, xmp),
        *((_EXTENDED_XMP, piece) for piece in extension),
        *(
            (_PROFILE, bytes([number, len(pieces)]) + piece)
            for number, piece in enumerate(pieces if len(pieces) < 256 else (), 1)
        ),
        *((_PHOTOSHOP, piece) for piece in _pieces(resources, _PHOTOSHOP)),
        *((_TEXT, piece) for text in comments.of(metadata) for piece in _pieces(text, _TEXT)),
    ]
    added = [Segment(kind.marker, kind.body + body) for kind, body in bodies if body]
    added += stale.still_true(metadata, ExtraKey.JPEG_SEGMENT, is_copy)
    kept = [segment for segment in added + coded if len(segment.body) <= LONGEST_BODY]
    return b"".join(
        [markers.START, *(part for s in kept for part in (s.head, s.scan)), markers.END]
    )


def _pieces(data: bytes, kind: Segment, overhead: int = 0) -> Iterator[bytes]:
    length = LONGEST_BODY - len(kind.body) - overhead
    return (data[start : start + length] for start in range(0, len(data), length))


def _jfif(segments: list[Segment], metadata: Metadata) -> bytes:
    """This segment also says that three components are YCbCr, which must not change."""
    had_one = any(s.marker == APP0 and s.body.startswith(_JFIF.body) for s in segments)
    is_rgb = any(
        (s.body.startswith(b"Adobe") and s.body[11:12] == b"\0" and not _is_cmyk(segments))
        or (s.marker == markers.SCAN and s.body[1:2] == b"R")
        for s in segments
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


def _is_cmyk(segments: list[Segment]) -> bool:
    return any(s.marker in (0xC0, 0xC1, 0xC2) and s.body[5:6] == b"\4" for s in segments)
