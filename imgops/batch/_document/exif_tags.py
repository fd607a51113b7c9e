"""EXIF as plain nested dictionaries, parsed and written by Pillow."""

import struct
from typing import Any, TypeAlias

from PIL import Image
from PIL.ExifTags import IFD, Base

Tags: TypeAlias = dict[int, Any]

ERRORS = (
    ArithmeticError,
    AttributeError,
    OSError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
)

SUBDIRECTORIES = (IFD.Exif, IFD.GPSInfo)

# The text tags that mean the same in a TIFF page as in an EXIF block.
DESCRIPTIVE = (
    Base.DocumentName,
    Base.ImageDescription,
    Base.Make,
    Base.Model,
    Base.PageName,
    Base.Software,
    Base.DateTime,
    Base.Artist,
    Base.HostComputer,
    Base.Copyright,
)


def parse(exif: Image.Exif) -> Tags:
    """Return the main picture's tags. The thumbnail is left out: it would show the old pixels."""
    tags = _verbatim(dict(exif))
    for pointer in SUBDIRECTORIES:
        if tags.pop(pointer, None) and (directory := exif.get_ifd(pointer)):
            tags[pointer] = _verbatim(directory)
    camera = tags.get(IFD.Exif, {})
    if camera.pop(IFD.Interop, None) and (directory := exif.get_ifd(IFD.Interop)):
        camera[IFD.Interop] = _verbatim(directory)
    return tags


def _verbatim(directory: Tags) -> Tags:
    # Pillow reads text as Latin-1 but writes it as ASCII, which would turn a © into "?".
    return {
        tag: value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value
        for tag, value in directory.items()
    }


def serialise(tags: Tags) -> bytes:
    if not tags:
        return b""
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()


def well_formed(tags: Tags, parents: tuple[int, ...] = ()) -> Tags:
    """Drop the tags that cannot be written back, since cameras do store values of wrong types."""

    def is_writable(value: Any) -> bool:
        for parent in reversed(parents):
            value = {parent: value}
        try:
            serialise(value)
        except ERRORS:
            return False
        return True

    if is_writable(tags):
        return tags
    return {
        tag: well_formed(value, (*parents, tag)) if isinstance(value, dict) else value
        for tag, value in tags.items()
        if isinstance(value, dict) or is_writable({tag: value})
    }
