"""Updating or removing the metadata that describes the old pixels."""

import re
from dataclasses import replace
from fractions import Fraction

from PIL.ExifTags import IFD, Base

from imgops.batch._document import Notify, xmp_packet
from imgops.batch._document.exif import MAIN, Exif, Key
from imgops.batch._document.metadata import Metadata, Reshaping, Resolution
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
_SUBJECT = {0x9214: "SubjectArea", 0xA214: "SubjectLocation"}
_FOCAL_PLANE = (Base.FocalPlaneXResolution, Base.FocalPlaneYResolution)
# ImageMagick's copies of EXIF tags, and the sizes that it notes for thumbnails.
_STALE_TEXT = re.compile(
    rb"exif:(.*(Width|Length|Dimension|Resolution|Orientation)|thumbnail:.*)|Thumb::Image::.*"
)


def refreshed(metadata: Metadata, size: Size, notify: Notify) -> Metadata:
    """Return metadata that is true of the picture as it now is."""
    text = metadata.text
    if metadata.reshaping != Reshaping():
        text = tuple(each for each in text if not _STALE_TEXT.fullmatch(each.key))
    xmp = metadata.xmp and _refreshed_xmp(metadata, size, notify)
    exif = metadata.exif and _refreshed_exif(metadata, size)
    return replace(metadata, exif=exif, xmp=xmp, text=text)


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
    if reshaping != Reshaping():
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
    if reshaping != Reshaping():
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
    if not reshaping.is_reframed:
        return packet
    unplaced = xmp_packet.edited(packet, _XMP_POSITIONS) or b""
    if unplaced != packet:
        notify("XMP's regions or panorama dropped: the picture was cropped or turned")
    return unplaced


def _rational(value: float) -> str:
    return "{}/{}".format(*Fraction(value).limit_denominator(10_000).as_integer_ratio())


def _becomes(value: object) -> Edit:
    return lambda _: value


def _times(scale: float) -> Edit:
    return lambda text: round(float(text) * scale)
