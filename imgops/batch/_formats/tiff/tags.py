"""The metadata in a TIFF page's tags."""

import struct
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL.ExifTags import Base
from PIL.TiffTags import ASCII

from imgops.batch._document import colour, iptc
from imgops.batch._document.exif import CODING_TAGS, MAIN, Exif, Field
from imgops.batch._document.metadata import (
    UNNAMED,
    Extra,
    ExtraKey,
    Importance,
    Metadata,
    Resolution,
    photoshop_extra,
)
from imgops.batch._formats.tiff.series import Part

# The tags that mean the same in a TIFF page as in an EXIF block.
_DESCRIPTIVE = {
    *(Base.DocumentName, Base.ImageDescription, Base.PageName, Base.PageNumber, Base.DateTime),
    *(Base.Make, Base.Model, Base.Software, Base.HostComputer, Base.PrintImageMatching),
    *(Base.Artist, Base.Copyright, Base.Rating, Base.RatingPercent),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
    *(Base.WhitePoint, Base.PrimaryChromaticities, Base.TransferFunction),
}
_BLOCKS = (Base.XMLPacket, Base.IPTCNAA, Base.InterColorProfile, Base.ImageResources)
_IMAGEJ_TAGS = (50838, 50839)
_UTF8 = 129


def metadata_of(part: Part, file: BinaryIO) -> Metadata:
    page, tiff = part.page, part.page.parent
    found = Exif.of_page(file, page.offset, tiff.byteorder, tiff.is_bigtiff)
    main = {tag: value.data for (name, tag), value in found.fields.items() if name == MAIN}
    xmp, records, profile, resources = (main.get(tag, b"") for tag in _BLOCKS)
    description, extras = _descriptions(part, file)
    known = {*CODING_TAGS, *_DESCRIPTIVE, *_BLOCKS, *_IMAGEJ_TAGS}
    unknown = [tifffile.TIFF.TAGS.get(tag, str(tag)) for tag in main if tag not in known]
    if unknown:
        names = ", ".join(unknown)
        extras.append(Extra(names, Importance.CONTENT, loss=f"TIFF tags not kept: {names}"))
    if iptc.other_resources(resources):
        extras.append(photoshop_extra(None))
    if not profile and _has_own_primaries(found):
        extras.append(Extra("the TIFF's primary colours", Importance.CONTENT))
    if profile and (part.series.plane_tags or page.bitspersample in range(9, 16)):
        name = "its colour profile"
        extras.append(Extra(name, Importance.CONTENT, ExtraKey.RAW_PROFILE, profile))
        profile = b""
    metadata = Metadata(
        profile=profile,
        exif=found,
        xmp=xmp,
        iptc=records or iptc.in_resources(resources),
        extras=tuple(extras),
    ).interpreted()

    kept = _DESCRIPTIVE - {Base.ImageDescription}
    if found.text((MAIN, Base.Software)) == b"tifffile.py":
        kept -= {Base.Software}
    exif = found.where(lambda key: key[0] != MAIN or key[1] in kept)
    if description:
        exif = exif.with_values({(MAIN, Base.ImageDescription): description})
    # One pixel for each unit means something only where the description names the unit.
    is_calibrated = "unit" in part.series.properties and part.series.kind == "imagej"
    resolution = metadata.resolution or (Resolution(1, 1, UNNAMED) if is_calibrated else None)
    return replace(metadata, exif=exif, resolution=resolution)


def _descriptions(part: Part, file: BinaryIO) -> tuple[bytes, list[Extra]]:
    """Tell a person's description from those that give a stack its structure."""
    plain, extras = [], []
    for tag in part.page.tags.getall(Base.ImageDescription, ()):
        file.seek(tag.valueoffset)
        text = file.read(tag.valuebytecount).strip(b"\0 \r\n")
        if text.endswith(b"OME>"):
            extras.append(Extra("OME-XML", Importance.CONTENT, ExtraKey.OME, text))
        if text.startswith((b"ImageJ=", b"SCIFIO=")):
            extras.append(Extra("ImageJ's settings", Importance.CONTENT))
        elif text.startswith((b'{"shape":', b"shape=(")) or (
            part.series.kind == "shaped" and text.startswith(b"{") and b'"shape":' in text
        ):
            if part.series.properties.keys() - {"shape", "axes", "truncated"}:
                extras.append(Extra("the stack's properties"))
        elif text and not text.endswith(b"OME>"):
            plain.append(text)
    return b"\n".join(plain), extras


def _has_own_primaries(exif: Exif) -> bool:
    stated = exif.fields.get((MAIN, Base.PrimaryChromaticities))
    return bool(stated and stated.length == 6) and not np.allclose(
        exif.fields[MAIN, Base.PrimaryChromaticities].numbers(exif.order),
        colour.SRGB_PRIMARIES,
        atol=0.005,
    )


def settings_for(metadata: Metadata) -> dict[str, Any]:
    """Return the arguments of tifffile's `write` that store this metadata, subdirectories apart."""
    exif = metadata.exif
    own = (Base.ImageDescription, Base.Software)
    blocks = {Base.XMLPacket: metadata.xmp, Base.IPTCNAA: metadata.iptc}
    settings: dict[str, Any] = {
        "description": exif.text((MAIN, Base.ImageDescription)) or None,
        "software": exif.text((MAIN, Base.Software)) or False,
        "iccprofile": metadata.profile or None,
        "extratags": [
            *(
                _extra_tag(tag, value, exif.order)
                for (name, tag), value in exif.fields.items()
                if name == MAIN and tag in _DESCRIPTIVE and tag not in own and value.data
            ),
            *((tag, "B", len(value), value, True) for tag, value in blocks.items() if value),
        ],
    }
    if resolution := metadata.resolution:
        settings["resolution"] = resolution.across, resolution.down
        settings["resolutionunit"] = resolution.unit
    return settings


def _extra_tag(tag: int, value: Field, order: str) -> tuple[int, int, int, Any, bool]:
    if value.type in (ASCII, _UTF8):
        return tag, ASCII, 0, value.data, True
    repeats, code = tuple(tifffile.TIFF.DATA_FORMATS[value.type])
    numbers = struct.unpack(f"{order}{int(repeats) * value.length}{code}", value.data)
    return tag, value.type, value.length, numbers, True
