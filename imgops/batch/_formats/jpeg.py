"""JPEG, through Pillow."""

from dataclasses import replace
from typing import Any, BinaryIO

from PIL import JpegImagePlugin
from PIL.ExifTags import Base

from imgops.batch._document import Document, Frame, Reading, exif_tags
from imgops.batch._document.pictures import swaps_axes
from imgops.batch._formats import pillow, reduced_decode
from imgops.batch._options import Options

_DEFAULT_QUALITY = 90
_LONGEST_SEGMENT = 65533 - 29  # less XMP's identifier, the longest of them
_IPTC_RESOURCE = 0x0404


def read(file: BinaryIO, reading: Reading) -> Document:
    image: Any = pillow.open_image(file, "JPEG", reading)
    document = Document([], coding={"jpeg_subsampling": JpegImagePlugin.get_sampling(image)})
    if any(data.startswith(b"MPF\0") for _, data in image.applist):
        document.notices.append("only the first picture kept, not its previews, depth or HDR maps")
    metadata = pillow.read_metadata(image, document.notices)
    records = image.info.get("photoshop", {}).get(_IPTC_RESOURCE, b"")
    metadata = replace(metadata, iptc=records, credits=_credits(image) if records else {})

    picture = None
    if shrink := reading.shrink:
        # Sizes are meant for the upright picture, but turning is cheaper after shrinking.
        if swaps_axes(metadata.orientation):
            height, width = shrink.size_for((image.height, image.width))
        else:
            width, height = shrink.size_for(image.size)
        picture = reduced_decode.shrink(file, image.size, (width, height), shrink.filter)
    if picture is None:
        reduced_decode.load(image)
        picture = image
    else:
        document.already_shrunk = True
        metadata = metadata.resized(image.size, picture.size)
    document.frames.append(Frame(pillow.bare(picture), metadata))
    return document


def _credits(image: JpegImagePlugin.JpegImageFile) -> exif_tags.Tags:
    from PIL import IptcImagePlugin

    try:
        records = IptcImagePlugin.getiptcinfo(image) or {}
    except exif_tags.ERRORS:
        return {}
    found = {Base.Artist: records.get((2, 80)), Base.Copyright: records.get((2, 116))}
    return {
        tag: b"; ".join(value) if isinstance(value, list) else value
        for tag, value in found.items()
        if value
    }


def write(document: Document, options: Options) -> bytes:
    (frame,) = document.frames
    settings = pillow.metadata_options(frame.metadata)
    settings["comment"] = pillow.comment(frame.metadata)
    settings["extra"] = frame.metadata.iptc
    for key, name in {"exif": "EXIF", "xmp": "XMP", "comment": "text", "extra": "IPTC"}.items():
        if len(settings.get(key, b"")) > _LONGEST_SEGMENT:
            settings[key] = b""
            document.notices.append(f"{name} not kept: JPEG holds at most 64 kB of it")
    if settings["extra"]:
        settings["extra"] = _photoshop_segment(settings["extra"])
    quality = options.quality or _DEFAULT_QUALITY
    subsampling = document.coding.get("jpeg_subsampling", "4:4:4" if quality >= 90 else "4:2:0")
    image = pillow.image_of(frame.picture)
    return pillow.encode(image, "JPEG", quality=quality, subsampling=subsampling, **settings)


def _photoshop_segment(records: bytes) -> bytes:
    resource = b"8BIM" + _IPTC_RESOURCE.to_bytes(2) + b"\0\0" + len(records).to_bytes(4) + records
    body = b"Photoshop 3.0\0" + resource + b"\0" * (len(records) % 2)
    return b"\xff\xed" + (len(body) + 2).to_bytes(2) + body
