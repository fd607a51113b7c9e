"""Updating or removing the metadata that describes the old pixels."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import Any

from PIL.ExifTags import IFD, Base

from imgops.batch._document import Notify, xmp_packet
from imgops.batch._document.exif import MAIN, Exif, Key
from imgops.batch._document.metadata import ExtraKey, Lifetime, Metadata, Resolution
from imgops.batch._document.pictures import Size
from imgops.batch._document.xmp_packet import EXIF, TIFF, Edit, Name

_ADOBE, _GOOGLE = "http://ns.adobe.com/", "http://ns.google.com/photos/1.0/"
_PANORAMA = _GOOGLE + "panorama/"
_REGIONS = "http://www.metadataworkinggroup.com/schemas/regions/"

_MOTION_PHOTO = ("MicroVideo", "MotionPhoto")
_MOTION_DETAILS = ("", "Version", "Offset", "PresentationTimestampUs")
# The orientation, previews, and pointers to parts of the file that are never written.
_XMP_NEVER_TRUE: dict[Name, None] = dict.fromkeys(
    [
        (TIFF, "Orientation"),
        (_ADOBE + "xap/1.0/", "Thumbnails"),
        (_ADOBE + "xap/1.0/g/img/", "image"),
        (_ADOBE + "xmp/note/", "HasExtendedXMP"),
        (_ADOBE + "hdr-gain-map/1.0/", ""),
        *((_GOOGLE + part, "") for part in ("container/", "image/", "depthmap/")),
        *((_GOOGLE + "camera/", a + b) for a in _MOTION_PHOTO for b in _MOTION_DETAILS),
    ]
)
_XMP_POSITIONS: dict[Name, None] = dict.fromkeys(
    [
        (_PANORAMA, ""),
        (_REGIONS, "Regions"),
        ("http://ns.microsoft.com/photo/1.2/", "RegionInfo"),
        ("http://iptc.org/std/Iptc4xmpExt/2008-02-29/", "ImageRegion"),
    ]
)
_PANORAMA_LENGTHS = (
    ("FullPanoWidthPixels", "CroppedAreaImageWidthPixels", "CroppedAreaLeftPixels"),
    ("FullPanoHeightPixels", "CroppedAreaImageHeightPixels", "CroppedAreaTopPixels"),
)
# A camera marks the faces that it focused on. Only what a person has added is missed.
_MISSED_POSITIONS = re.compile(
    rb":(Name|PersonDisplayName|ImageRegion|CroppedArea\w+|ProjectionType)[=>\s]"
)
_XMP_PICTURES = [(_GOOGLE + part).encode() for part in ("image/", "depthmap/")]
_BLOCKS = (ExtraKey.JPEG_SEGMENT, ExtraKey.PHOTOSHOP, ExtraKey.PNG_CHUNK, ExtraKey.WEBP_CHUNK)
_SUBJECT = {0x9214: "SubjectArea", 0xA214: "SubjectLocation"}
_FOCAL_PLANE = (Base.FocalPlaneXResolution, Base.FocalPlaneYResolution)
# ImageMagick's copies of EXIF tags, and the sizes that it notes for thumbnails.
_STALE_TEXT = re.compile(
    rb"exif:(.*(Width|Length|Dimension|Resolution|Orientation)|thumbnail:.*)|Thumb::Image::.*"
)


def refreshed(metadata: Metadata, size: Size, notify: Notify) -> Metadata:
    """Return metadata that is true of the picture as it now is."""
    text = metadata.text
    if not metadata.reshaping.changes_nothing:
        text = tuple(each for each in text if not _STALE_TEXT.fullmatch(each.key))
    xmp = metadata.xmp and _refreshed_xmp(metadata, size, notify)
    exif = metadata.exif and _refreshed_exif(metadata, size)
    ended = {
        Lifetime.SAME_PIXELS: not metadata.reshaping.changes_nothing,
        Lifetime.SAME_VIEW: metadata.reshaping.is_reframed,
    }
    extras = tuple(
        each._replace(data=None) if each.key in _BLOCKS and ended.get(each.lifetime) else each
        for each in metadata.extras
    )
    return replace(metadata, exif=exif, xmp=xmp, text=text, extras=extras)


def still_true(metadata: Metadata, key: ExtraKey, has_same_pixels: bool) -> list[Any]:
    """Return the data of the refreshed extras that a writer may carry."""
    return [
        each.data
        for each in metadata.extras
        if each.key == key
        and each.data
        and (has_same_pixels or each.lifetime != Lifetime.SAME_PIXELS)
    ]


def resolution_tags(resolution: Resolution) -> dict[Key, float]:
    return {
        (MAIN, Base.XResolution): resolution.across,
        (MAIN, Base.YResolution): resolution.down,
        (MAIN, Base.ResolutionUnit): resolution.unit,
    }


def _refreshed_exif(metadata: Metadata, size: Size) -> Exif:
    exif, reshaping = metadata.exif, metadata.reshaping
    gone: set[Key] = {(MAIN, Base.Orientation)}
    current: dict[Key, float] = {
        (MAIN, Base.ImageWidth): size[0],
        (MAIN, Base.ImageLength): size[1],
        (IFD.Exif, Base.ExifImageWidth): size[0],
        (IFD.Exif, Base.ExifImageHeight): size[1],
    }
    if not reshaping.changes_nothing:
        gone |= {(IFD.Exif, tag) for tag in _SUBJECT}
        current |= resolution_tags(metadata.resolution) if metadata.resolution else {}
        # Pixels per unit of the sensor, from which photogrammetry takes the focal length.
        stored = _FOCAL_PLANE[::-1] if reshaping.is_transposed else _FOCAL_PLANE
        for tag, before, scale in zip(_FOCAL_PLANE, stored, reshaping.scale, strict=True):
            if (density := exif.number((IFD.Exif, before)) or 0) > 0:
                current[IFD.Exif, tag] = float(density * scale)
    present = {key: value for key, value in current.items() if key in exif.fields}
    return exif.where(lambda key: key not in gone).with_values(present)


def _refreshed_xmp(metadata: Metadata, size: Size, notify: Notify) -> bytes:
    reshaping, resolution = metadata.reshaping, metadata.resolution
    values: dict[Name, object] = {
        (TIFF, "ImageWidth"): size[0],
        (TIFF, "ImageLength"): size[1],
        (EXIF, "PixelXDimension"): size[0],
        (EXIF, "PixelYDimension"): size[1],
    }
    edits: dict[Name, Edit | None] = {**_XMP_NEVER_TRUE}
    if not reshaping.changes_nothing:
        edits |= {(EXIF, name): None for name in _SUBJECT.values()}
        edits |= {(EXIF, tag.name): None for tag in _FOCAL_PLANE}
        if resolution:
            values[TIFF, "XResolution"] = _rational(resolution.across)
            values[TIFF, "YResolution"] = _rational(resolution.down)
            values[TIFF, "ResolutionUnit"] = resolution.unit
        if _REGIONS.encode() in metadata.xmp:  # the size that their fractions apply to
            values[_ADOBE + "xap/1.0/sType/Dimensions#", "w"] = size[0]
            values[_ADOBE + "xap/1.0/sType/Dimensions#", "h"] = size[1]
        for names, scale in zip(_PANORAMA_LENGTHS, reshaping.scale, strict=True):
            edits |= {(_PANORAMA, name): _times(scale) for name in names}
    edits |= {name: _becomes(value) for name, value in values.items()}
    packet = xmp_packet.edited(metadata.xmp, edits)
    if packet is None:
        notify("XMP dropped: it is damaged")
        return b""
    if b":Data" in metadata.xmp and any(space in metadata.xmp for space in _XMP_PICTURES):
        notify("the depth map or second picture in its XMP not kept")
    if not reshaping.is_reframed:
        return packet
    unplaced = xmp_packet.edited(packet, _XMP_POSITIONS) or b""
    if len(_MISSED_POSITIONS.findall(unplaced)) < len(_MISSED_POSITIONS.findall(packet)):
        notify("XMP's regions or panorama dropped: the picture was cropped or turned")
    return unplaced


def _rational(value: float) -> str:
    return "{}/{}".format(*Fraction(value).limit_denominator(10_000).as_integer_ratio())


def _becomes(value: object) -> Edit:
    return lambda _: value


def _times(scale: float) -> Edit:
    return lambda text: round(float(text) * scale)
