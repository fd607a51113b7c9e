"""Making sure that a TIFF's pixels are all there, since tifffile only logs what it lacks."""

import io
import math
import struct
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL.ExifTags import Base
from tifffile import COMPRESSION, PHOTOMETRIC

from imgops.batch._document import exif
from imgops.batch._errors import TooLargeError, UnsupportedError, damaged
from imgops.batch._formats import checks

# Without one of these, the rest would be read wrongly.
_VITAL_TAGS = {*exif.CODING_TAGS, Base.ImageDescription} - {Base.XResolution, Base.YResolution}
# Their decoders notice a stream that is cut, so only a page's size can still be wrong.
_CHECKSUMMED = {COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.LZMA, COMPRESSION.ZSTD}
BYTE_STREAMS = {*_CHECKSUMMED, COMPRESSION.NONE, COMPRESSION.LZW, COMPRESSION.PACKBITS}
_SPARE_TAG_BYTES = 256 << 20
_JPEG_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
# tifffile passes on whatever the tags hold, such as text or a list where a number should be.
_COUNTS = (
    *("imagewidth", "imagelength", "imagedepth", "samplesperpixel", "rowsperstrip"),
    *("tilewidth", "tilelength", "tiledepth", "compression", "photometric", "fillorder"),
    "subfiletype",
)


def reading() -> AbstractContextManager[None]:
    """For calls of tifffile. It trusts the tags, so bad ones make it raise any kind of error."""
    return checks.decoding((Exception,))


def require_sound_tags(page: Any) -> None:
    """Our own code can then use a page's numbers without a doubt."""
    lists = page.dataoffsets, page.databytecounts, page.extrasamples, page.subsampling or ()
    if not (
        all(are_counts(each) for each in (*lists, [getattr(page, name) for name in _COUNTS]))
        and 0 not in (page.imagewidth, page.imagelength, len(page.dataoffsets))
        and 0 not in (page.subsampling or ())
        and page.samplesperpixel < 1 << 16
    ):
        raise damaged("the tags of a page are corrupt")


def are_counts(values: Any) -> bool:
    return isinstance(values, (tuple, list, bytes)) and all(
        isinstance(each, (int, np.integer)) and each >= 0 for each in values
    )


def directories(file: BinaryIO) -> dict[int, exif.Directory]:
    """Return each page's, by its offset. tifffile would follow a loop of them for ever."""
    file.seek(0)
    header = file.read(16)
    order, is_big = "<" if header.startswith(b"II") else ">", b"+" in header[2:4]
    (offset,) = checks.unpack_from(order + ("8xQ" if is_big else "4xI"), header)
    seen: dict[int, exif.Directory] = {}
    allowance = _SPARE_TAG_BYTES + 16 * file.seek(0, io.SEEK_END)
    while offset:
        if offset in seen:
            raise damaged("its pages form a loop")
        directory = seen[offset] = exif.read_directory(file, offset, order, is_big)
        if _VITAL_TAGS.intersection(directory.unreadable):
            raise damaged("the tags of a page are cut or corrupt")
        allowance -= sum(len(field.data) for field in directory.fields.values())
        if allowance < 0:  # pages may share a value in the file, but each reads its own copy
            raise TooLargeError("the tags of its pages would take too much memory")
        offset = directory.next_offset
    file.seek(0)
    return seen


def segments_of(page: Any) -> list[tuple[int, int, int]]:
    """Return the index, offset and length of each strip or tile. All must lie in the file."""
    with reading():
        chunked, is_contiguous = page.chunked, page.is_contiguous
    count, size = math.prod(chunked), page.parent.filehandle.size
    if min(len(page.dataoffsets), len(page.databytecounts)) < count:
        raise damaged("a page lacks some of its strips or tiles")
    segments = [*zip(range(count), page.dataoffsets, page.databytecounts, strict=False)]
    if is_contiguous:  # tifffile goes by the page's size then, since lengths may be wrong
        segments = [(0, page.dataoffsets[0], page.nbytes)]
    # The others were left blank on purpose, as GDAL does.
    segments = [each for each in segments if each[1] or each[2]]
    if any(offset < exif.HEADER_BYTES or offset + length > size for _, offset, length in segments):
        raise damaged()
    return segments


def require_every_segment(page: Any, file: BinaryIO) -> None:
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise UnsupportedError(f"TIFF with the compression {name} is not supported")
    segments = segments_of(page)
    ends = 0, math.prod(page.chunked) - 1
    for index, offset, length in () if page.is_contiguous else segments:
        if index in ends or not (page.compression in _CHECKSUMMED and length):
            file.seek(offset)
            if not _fills(page, index, file.read(length)):
                raise damaged("a part of its picture is missing")


def _require_jpeg_within(page: Any, data: bytes) -> None:
    """Its decoder allocates what the segment's own header says, which no limit has counted."""
    at = 2
    while data[at : at + 1] == b"\xff" and at + 9 <= len(data) and data[at + 1] != 0xDA:
        marker, length, height, width = struct.unpack_from(">xBHxHH", data, at)
        if marker in _JPEG_FRAMES:
            room = max(page.imagewidth * page.imagelength, page.tilewidth * page.tilelength)
            if width * height > 2 * room + (1 << 16):
                raise damaged("a part of its picture is larger than the whole")
        at += 1 if marker == 0xFF else 2 + length


def _fills(page: Any, index: int, data: bytes) -> bool:
    if page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG) and data[:2] == b"\xff\xd8":
        _require_jpeg_within(page, data)
    if page.compression == COMPRESSION.JPEG:
        return b"\xff\xd9" in data
    if not data or page.compression not in BYTE_STREAMS:
        return bool(data)
    if page.fillorder == tifffile.FILLORDER.LSB2MSB:
        import imagecodecs

        data = bytes(imagecodecs.bitorder_decode(data))
    width = page.tilewidth or page.imagewidth
    height = min(page.tilelength or page.rowsperstrip, page.imagelength)
    down, across = divmod(index, math.ceil(page.imagewidth / width))
    rows = min(height, page.imagelength - down % math.ceil(page.imagelength / height) * height)
    columns = min(width, page.imagewidth - across * width)
    samples, bits = page.shaped[-1], page.bitspersample
    pixel_bits = sum(bits) if isinstance(bits, tuple) else bits * samples
    if page.photometric == PHOTOMETRIC.YCBCR:
        pixel_bits = bits * (1 + (samples - 1) / math.prod(page.subsampling or (2, 2)))
    room = math.prod(page.chunks) * page.dtype.itemsize
    room += width * 16  # subsampled rows come in groups
    with reading():
        decoded = tifffile.TIFF.DECOMPRESSORS[page.compression](data, out=room)
    return bool(len(decoded) >= rows * math.ceil(columns * pixel_bits / 8))
