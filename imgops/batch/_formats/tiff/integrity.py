"""Making sure that a TIFF's pixels are all there, since tifffile only logs what it lacks."""

import math
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL.ExifTags import Base
from tifffile import COMPRESSION, PHOTOMETRIC

from imgops.batch._document import exif
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import checks

# Without one of these, the rest would be read wrongly.
_VITAL_TAGS = {*exif.CODING_TAGS, Base.ImageDescription} - {Base.XResolution, Base.YResolution}
# Their decoders notice a stream that is cut, so only a page's size can still be wrong.
_CHECKSUMMED = {COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.LZMA, COMPRESSION.ZSTD}
_BYTE_STREAMS = {*_CHECKSUMMED, COMPRESSION.NONE, COMPRESSION.LZW, COMPRESSION.PACKBITS}
# tifffile passes on whatever the tags hold, such as text or a list where a number should be.
_COUNTS = (
    *("imagewidth", "imagelength", "imagedepth", "samplesperpixel", "rowsperstrip"),
    *("tilewidth", "tilelength", "tiledepth", "compression", "photometric", "fillorder"),
)


def reading() -> AbstractContextManager[None]:
    """For calls of tifffile. It trusts the tags, so bad ones make it raise any kind of error."""
    return checks.decoding((Exception,))


def require_sound_tags(page: Any) -> None:
    """Our own code can then use a page's numbers without a doubt."""
    lists = page.dataoffsets, page.databytecounts, page.extrasamples, page.subsampling or ()
    if not (
        all(_are_counts(each) for each in (*lists, [getattr(page, name) for name in _COUNTS]))
        and 0 not in (page.imagewidth, page.imagelength, len(page.dataoffsets))
        and 0 not in (page.subsampling or ())
        and page.samplesperpixel < 1 << 16
    ):
        raise damaged("the tags of a page are corrupt")


def _are_counts(values: Any) -> bool:
    return isinstance(values, (tuple, list)) and all(
        isinstance(each, (int, np.integer)) and each >= 0 for each in values
    )


def count_pages(file: BinaryIO) -> int:
    """Follow the chain of pages to its proper end. tifffile would follow a loop for ever."""
    file.seek(0)
    header = file.read(16)
    order, is_big = "<" if header.startswith(b"II") else ">", b"+" in header[2:4]
    (offset,) = checks.unpack_from(order + ("8xQ" if is_big else "4xI"), header)
    seen = set()
    while offset:
        if offset in seen:
            raise damaged("its pages form a loop")
        seen.add(offset)
        directory = exif.read_directory(file, offset, order, is_big)
        if _VITAL_TAGS.intersection(directory.unreadable):
            raise damaged("the tags of a page are cut or corrupt")
        offset = directory.next_offset
    file.seek(0)
    return len(seen)


def require_every_segment(page: Any, file: BinaryIO) -> None:
    """A segment is a strip or a tile."""
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise UnsupportedError(f"TIFF with the compression {name} is not supported")
    with reading():
        chunked, is_contiguous = page.chunked, page.is_contiguous
    count, size = math.prod(chunked), page.parent.filehandle.size
    if min(len(page.dataoffsets), len(page.databytecounts)) < count:
        raise damaged("a page lacks some of its strips or tiles")
    segments = zip(range(count), page.dataoffsets, page.databytecounts, strict=False)
    for index, offset, length in segments:
        if not (offset or length):
            continue  # left blank on purpose, as GDAL does
        if is_contiguous:  # tifffile goes by the page's size then, since lengths may be wrong
            length = 0 if index else page.nbytes
        if offset < exif.HEADER_BYTES or offset + length > size:
            raise damaged()
        is_inner = page.compression in _CHECKSUMMED and length and 0 < index < count - 1
        if not (is_contiguous or is_inner):
            file.seek(offset)
            if not _fills(page, index, file.read(length)):
                raise damaged("a part of its picture is missing")


def _fills(page: Any, index: int, data: bytes) -> bool:
    if page.compression == COMPRESSION.JPEG:
        return b"\xff\xd9" in data
    if not data or page.compression not in _BYTE_STREAMS:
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
