"""The tags that an instrument or a program adds. They are copied unless they may hold offsets."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import tifffile
from PIL.TiffTags import ASCII, BYTE, LONG, LONG8, UNDEFINED

from imgops.batch._document.exif import HEADER_BYTES, Field
from imgops.batch._document.metadata import Extra, ExtraKey, Importance

# Padding, free space, a codec's settings, and the thumbnails and hints that Windows adds.
_WORTHLESS = {288, 289, 290, 559, 769, 770, 771, *range(20481, 20756), 50674, 59932, 59933}
# Readers find planes or other blocks by these: MetaMorph's, Olympus's, Zeiss's, NIH's, Hamamatsu's.
_OF_LAYOUT = {*range(33628, 33632), 33560, 34361, 34362, 34412, 43314, *range(65420, 65460)}
_LAYERS = 37724
_DIRECTORY_TYPES = (13, 18)
_TEXT = re.compile(rb"[^\0-\x08\x0e-\x1f]*\0*")


def extras(tags: Mapping[int, Field], page: Any) -> list[Extra]:
    """Their data has None for each tag that cannot be copied."""
    found = [Extra("Photoshop's layers", Importance.CONTENT)] * (_LAYERS in tags)
    copies = {
        tag: field if _is_movable(tag, field, page) else None
        for tag, field in tags.items()
        if tag not in _WORTHLESS and tag != _LAYERS
    }
    if copies:
        found.append(Extra("private tags", key=ExtraKey.TIFF_TAGS, data=copies, loss=loss(copies)))
    return found


def loss(tags: Iterable[int]) -> str:
    return "TIFF tags not kept: " + ", ".join(tifffile.TIFF.TAGS.get(t, str(t)) for t in tags)


def _is_movable(tag: int, field: Field, page: Any) -> bool:
    if tag in _OF_LAYOUT or field.type in _DIRECTORY_TYPES:
        return False
    if field.type in (BYTE, UNDEFINED):
        return len(field.data) < 4 or bool(_TEXT.fullmatch(field.data))
    if field.type in (LONG, LONG8):
        values = field.numbers(page.parent.byteorder)
        return len(values) <= 16 and not any(_may_be_offset(int(each), page) for each in values)
    return field.type != ASCII or bool(field.data)


def _may_be_offset(number: int, page: Any) -> bool:
    """It is none if it leads outside the file, or into what is known to be something else."""
    tiff = page.parent
    if not HEADER_BYTES < number < tiff.filehandle.size:
        return False
    for each in (page, tiff.pages.first):
        known = [(each.offset, len(each.tags) * tiff.tiff.tagsize)]
        known += ((tag.valueoffset, tag.valuebytecount) for tag in each.tags)
        known += zip(each.dataoffsets, each.databytecounts, strict=False)
        if any(start < number < start + length for start, length in known):
            return False
    return True
