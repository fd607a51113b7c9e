"""The metadata in a TIFF page's tags."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from PIL.ExifTags import Base
from PIL.TiffTags import ASCII, BYTE, SHORT, UNDEFINED
from tifffile import PHOTOMETRIC

from imgops.batch._document import colour, iptc, photoshop, stale
from imgops.batch._document.exif import CODING_TAGS, MAIN, Exif, Field
from imgops.batch._document.metadata import (
    UNNAMED,
    Extra,
    ExtraKey,
    Importance,
    Metadata,
    Resolution,
)
from imgops.batch._formats.tiff import container, geo, imagej, private
from imgops.batch._formats.tiff.series import Series

# The tags that mean the same in a TIFF page as in an EXIF block.
_DESCRIPTIVE = {
    *(Base.DocumentName, Base.ImageDescription, Base.PageName, Base.PageNumber, Base.DateTime),
    *(Base.Make, Base.Model, Base.Software, Base.HostComputer, Base.PrintImageMatching),
    *(Base.Artist, Base.Copyright, Base.Rating, Base.RatingPercent),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
    *(Base.WhitePoint, Base.PrimaryChromaticities, Base.TransferFunction),
}
_BLOCKS = (Base.XMLPacket, Base.IPTCNAA, Base.InterColorProfile, Base.ImageResources)
_KNOWN = {*CODING_TAGS, *_DESCRIPTIVE, *_BLOCKS, *imagej.TAGS, *geo.TAGS}
_SCANIMAGE = {Base.ImageDescription, Base.Software, Base.Artist}  # it fills them with its settings
_UTF8 = 129
_BITS_BY_WHITE = {2**bits - 1: bits for bits in range(9, 16)}
_NO_RESOLUTION = Resolution(1, 1, UNNAMED)


def descriptions(page: Any, file: BinaryIO) -> list[bytes]:
    found = []
    for tag in page.tags.getall(Base.ImageDescription, ()):
        file.seek(tag.valueoffset)
        found.append(file.read(tag.valuebytecount).strip(b"\0 \r\n"))
    return found


def kind_of(description: bytes) -> str:
    """Return the kind of stack that it describes, or nothing if it is a person's."""
    if description.endswith(b"OME>"):
        return "ome"
    if description.startswith((b"ImageJ=", b"SCIFIO=")):
        return "imagej"
    is_json = description.startswith(b"{") and b'"shape":' in description
    return "shaped" if is_json or description.startswith(b"shape=(") else ""


def has_own(page: Any, file: BinaryIO) -> bool:
    """Tell whether a later page of a stack says anything of itself."""
    others = {tag.code for tag in page.tags} - CODING_TAGS
    return bool(others - {Base.ImageDescription, Base.InterColorProfile}) or any(
        text and not kind_of(text) for text in descriptions(page, file)
    )


def metadata_of(page: Any, series: Series, file: BinaryIO, ome_xml: bytes) -> Metadata:
    """`ome_xml` is that of the whole file, which every page then has as an extra."""
    found = Exif.of_page(file, page.offset, page.parent.byteorder, page.parent.is_bigtiff)
    main = {tag: value for (name, tag), value in found.fields.items() if name == MAIN}
    xmp, records, profile, resources = (main[tag].data if tag in main else b"" for tag in _BLOCKS)
    texts = descriptions(page, file)
    no_data = geo.no_data_in(found.text((MAIN, geo.NO_DATA)))
    known = _KNOWN | ({geo.NO_DATA} if no_data is not None else set())
    is_scanimage = series.kind == "scanimage" or page.is_scanimage
    if is_scanimage := is_scanimage and not any(map(kind_of, texts)):
        known -= _SCANIMAGE
    extras = _of_descriptions(texts, series, ome_xml)
    extras += private.extras({tag: main[tag] for tag in main if tag not in known}, page)
    if calibration := geo.calibration_in(found.text((MAIN, geo.GDAL_METADATA))):
        data = {geo.GDAL_METADATA: container.text(calibration)}
        extras.append(Extra("the values' scale", Importance.CONTENT, ExtraKey.TIFF_TAGS, data))
    if place := {tag: main[tag] for tag in main if tag in geo.TAGS}:
        extras.append(Extra("its place on the map", key=ExtraKey.GEOTIFF, data=place))
    extras += photoshop.extras_in(resources)
    if not profile and _has_own_primaries(found):
        extras.append(Extra("the TIFF's primary colours", Importance.CONTENT))
    bits = _significant_bits(series, main, found.order)
    if profile and (series.photometric is not None or bits):
        name = "its colour profile"
        extras.append(Extra(name, Importance.CONTENT, ExtraKey.RAW_PROFILE, profile))
        profile = b""
    is_negative = page.photometric == PHOTOMETRIC.MINISWHITE
    metadata = Metadata(
        profile=profile,
        white_is_zero=is_negative and series.is_data,
        exif=found,
        xmp=xmp,
        iptc=records or iptc.in_resources(resources),
        extras=tuple(extras),
        no_data=no_data,
        significant_bits=bits,
    ).interpreted()

    kept = (_DESCRIPTIVE & known) - {Base.ImageDescription}
    if found.text((MAIN, Base.Software)) == b"tifffile.py":
        kept -= {Base.Software}
    exif = found.where(lambda key: key[0] != MAIN or key[1] in kept)
    if not is_scanimage and (plain := [text for text in texts if text and not kind_of(text)]):
        exif = exif.with_values({(MAIN, Base.ImageDescription): b"\n".join(plain)})
    # One pixel for each unit means something only where the description names the unit.
    is_calibrated = series.imagej and "unit" in series.imagej.lines
    resolution = metadata.resolution or (_NO_RESOLUTION if is_calibrated else None)
    return replace(metadata, exif=exif, resolution=resolution)


def _of_descriptions(texts: list[bytes], series: Series, ome_xml: bytes) -> list[Extra]:
    extras = [Extra("OME-XML", Importance.CONTENT, ExtraKey.OME, ome_xml)] * bool(ome_xml)
    if series.imagej and series.imagej.would_be_missed:
        extras.append(Extra("ImageJ's settings", Importance.CONTENT, ExtraKey.STRUCTURE))
    if series.properties.keys() - {"shape", "axes", "truncated"}:
        extras.append(Extra("the stack's properties", key=ExtraKey.STRUCTURE))
    for text in texts:
        kind = kind_of(text)
        if kind == "ome" and text != ome_xml:
            extras.append(Extra("a later page's OME-XML", Importance.CONTENT))
        elif kind == "imagej" and not series.imagej:
            extras.append(Extra("ImageJ's settings", Importance.CONTENT))
        elif kind == "shaped" and not series.properties and _says_more_than_axes(text):
            extras.append(Extra("the stack's properties"))
    return extras


def _says_more_than_axes(json: bytes) -> bool:
    return json.count(b'":') > json.count(b'"shape":') + json.count(b'"axes":')


def _significant_bits(series: Series, main: Mapping[int, Field], order: str) -> int | None:
    if series.dtype != np.uint16 or series.is_indexed or series.is_offset:
        return None
    if series.bits < 16:
        return series.bits
    whites = {*main[Base.MaxSampleValue].numbers(order)} if Base.MaxSampleValue in main else set()
    return next((bits for white, bits in _BITS_BY_WHITE.items() if whites == {white}), None)


def _has_own_primaries(exif: Exif) -> bool:
    stated = exif.fields.get((MAIN, Base.PrimaryChromaticities))
    return bool(stated and stated.length == 6) and not np.allclose(
        exif.fields[MAIN, Base.PrimaryChromaticities].numbers(exif.order),
        colour.SRGB_PRIMARIES,
        atol=0.005,
    )


def of_pixels(metadata: Metadata, samples: int, order: str) -> dict[int, Field]:
    """Return the tags that every page of a stack has."""
    resolution = metadata.resolution or _NO_RESOLUTION
    sides = replace(resolution, across=float(resolution.across), down=float(resolution.down))
    stated = Exif(order=order).with_values(stale.resolution_tags(sides))
    tags = {tag: field for (_, tag), field in stated.fields.items()}
    if metadata.profile:
        tags[Base.InterColorProfile] = Field(UNDEFINED, metadata.profile)
    if bits := metadata.significant_bits:  # packed samples would cut a filter's overshoot
        tags[Base.MaxSampleValue] = container.numbers(SHORT, [2**bits - 1] * samples, order)
    return tags


def of_page(metadata: Metadata, order: str) -> dict[int, Field]:
    """Return those that store the rest of its fields."""
    tags = {
        tag: Field(ASCII, value.data.removesuffix(b"\0") + b"\0")
        if value.type in (ASCII, _UTF8)
        else value
        for (name, tag), value in metadata.exif.in_order(order).fields.items()
        if name == MAIN and tag in _DESCRIPTIVE and value.data.strip(b"\0 ")
    }
    description = metadata.exif.text((MAIN, Base.ImageDescription))
    tags.pop(Base.ImageDescription, None)
    if description and not kind_of(description.strip()):  # or it would pass for a stack's
        tags[Base.ImageDescription] = container.text(description)
    for tag, block in ((Base.XMLPacket, metadata.xmp), (Base.IPTCNAA, metadata.iptc)):
        if block:
            tags[tag] = Field(BYTE, block)
    if metadata.no_data is not None:
        tags[geo.NO_DATA] = container.text(str(metadata.no_data).encode())
    return tags
