"""Giving TIFF pages their EXIF and GPS directories, which tifffile does not write.

They go in right after the file's header. An EXIF block is itself laid out as a TIFF file, so the
first page's maker note keeps its offset. tifffile refuses the tags that point to them, so each is
written under the number just below its own, which keeps the tags sorted, and is then renamed.
"""

import io
import struct
from collections.abc import Iterable
from typing import Any, BinaryIO

import tifffile
from PIL.ExifTags import IFD

from imgops.batch._document.exif import HEADER_BYTES, MAIN, Exif

_POINTERS = (IFD.Exif, IFD.GPSInfo)


def insert(file: BinaryIO, exifs: Iterable[Exif], order: str) -> list[list[tuple[Any, ...]]]:
    """Write the directories, and return each page's stand-in tags."""
    stand_ins = []
    for exif in exifs:
        exif = exif.where(lambda key: key[0] != MAIN).in_order(order)
        offsets: dict[int, int] = {}
        if exif:
            base = file.seek(0, io.SEEK_END) - HEADER_BYTES
            block, offsets = exif.lay_out(base)
            file.write(block[HEADER_BYTES:] + bytes(len(block) % 2))
        stand_ins.append([(p - 1, "I", 1, offsets[p], True) for p in _POINTERS if p in offsets])
    return stand_ins


def rename_stand_ins(file: BinaryIO) -> None:
    file.seek(0)
    tiff: Any
    with tifffile.TiffFile(file) as tiff:
        order = tiff.byteorder
        found = [tag for page in tiff.pages for tag in page.tags if tag.code + 1 in _POINTERS]
    for tag in found:
        file.seek(tag.offset)
        file.write(struct.pack(order + "H", tag.code + 1))
