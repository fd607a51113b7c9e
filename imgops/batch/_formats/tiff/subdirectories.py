"""Giving TIFF pages their EXIF and GPS directories, which tifffile does not write.

tifffile reserves an entry under the tag just below each pointer's, which keeps the tags sorted.
Pillow then appends the directory, and the entry is renamed and pointed at it.
"""

import io
import struct
from collections.abc import Sequence
from typing import Any

import tifffile
from PIL.ExifTags import IFD
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from imgops.batch._document import exif_tags


def placeholders(exif: exif_tags.Tags) -> list[tuple[int, str, int, int, bool]]:
    return [(pointer - 1, "I", 1, 0, True) for pointer, _ in _directories(exif)]


def attach(file: io.BytesIO, exifs: Sequence[exif_tags.Tags]) -> None:
    """Fill the placeholders, which stand in the file in the order of `exifs`."""
    directories = [directory for exif in exifs for directory in _directories(exif)]
    if not directories:
        return
    file.seek(0)
    tiff: Any
    with tifffile.TiffFile(file) as tiff:
        if tiff.is_bigtiff:
            raise ValueError("EXIF cannot be kept in a TIFF over 4 GB: use --metadata web")
        order = tiff.byteorder
        entries = [
            page.tags[pointer - 1]
            for page in tiff.pages
            for pointer in exif_tags.SUBDIRECTORIES
            if pointer - 1 in page.tags
        ]
    for entry, (pointer, tags) in zip(entries, directories, strict=True):
        directory = ImageFileDirectory_v2(prefix=b"II" if order == "<" else b"MM", group=pointer)
        directory.update({tag: value for tag, value in tags.items() if tag != IFD.Interop})
        file.write(b"\0" * (file.seek(0, io.SEEK_END) % 2))
        offset = file.tell()
        file.write(directory.tobytes(offset))
        file.seek(entry.offset)
        file.write(struct.pack(f"{order}HHII", pointer, tifffile.DATATYPE.LONG, 1, offset))


def _directories(exif: exif_tags.Tags) -> list[tuple[int, exif_tags.Tags]]:
    return [(pointer, exif[pointer]) for pointer in exif_tags.SUBDIRECTORIES if exif.get(pointer)]
