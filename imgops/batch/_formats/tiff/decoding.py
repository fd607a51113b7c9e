"""Decoding a part's samples, and making pictures of them."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

import imgops
from imgops._core import spares
from imgops.batch._document.pictures import (
    Array,
    Picture,
    as_held,
    as_picture,
    cmyk_image,
    join_alpha,
    negative,
    split_alpha,
    unpremultiplied,
    with_palette,
)
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats.tiff import integrity, strips
from imgops.batch._formats.tiff.series import Part, colour_table

_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG)
_READ_BYTES = 2 << 20  # for each thread. tifffile would read, and then copy, 256 MB at once.


def pictures(part: Part, file: BinaryIO, page: int | None = None) -> Iterator[tuple[Picture, str]]:
    """Yield each frame's picture, of all pages or of one, and its name if it is auxiliary."""
    series = part.series
    is_picture = series.photometric is None
    for samples in _decode(part, file) if page is None else _decode_page(part, file, page):
        in_picture = series.samples - series.planes + 1
        first, channels = samples[..., :in_picture], samples[..., in_picture:]
        found = [_picture(first, part) if is_picture else as_picture(first)]
        found += map(as_picture, np.moveaxis(channels, 2, 0))
        if part.mask is not None:
            _fill(shown := np.empty(part.mask.size, part.mask.dtype), part.mask, file)
            with integrity.reading():
                shown = shown.reshape(*samples.shape[:2], 1)
            found = [_masked(picture, shown) for picture in found]
        yield found[0], ""
        for picture in found[1:]:
            yield picture, "its extra channels" * is_picture


def require_whole(page: Any, file: BinaryIO) -> None:
    """Make all the checks that decoding will not make."""
    integrity.segments_of(page)
    if not strips.are_usual(page):
        integrity.require_every_segment(page, file)


def needs_libtiff(page: Any, file: BinaryIO) -> bool:
    """tifffile converts YCbCr only inside a JPEG, and reads only whole JPEGs of the old style."""
    if page.compression == COMPRESSION.OJPEG:
        file.seek(page.dataoffsets[0])
        if file.read(2) != b"\xff\xd8" or len(page.dataoffsets) > 1:
            return True
    is_converted = page.compression in _JPEG and page.shaped[0] == 1
    return page.photometric == PHOTOMETRIC.YCBCR and not (is_converted or _has_jpeg_planes(page))


def _has_jpeg_planes(page: Any) -> bool:
    """Some versions of imagecodecs leave these unconverted, so libtiff is not asked."""
    form = page.photometric, page.compression, page.shaped[0], page.bitspersample
    return form == (PHOTOMETRIC.YCBCR, COMPRESSION.JPEG, 3, 8)


def _decode(part: Part, file: BinaryIO) -> Array:
    """Return the samples as (N, H, W, C)."""
    page = part.page
    if needs_libtiff(page, file):
        file.seek(0)
        data = file.read()
        return np.stack([_by_libtiff(each, data) for each in part.pages])
    sources = [part.run] if part.run is not None else part.pages
    samples = spares.empty((len(sources), sources[0].size), page.dtype)
    for row, source in zip(samples, sources, strict=True):
        _fill(row, source, file)
    samples = _channels_last(samples, part)
    if _has_jpeg_planes(page):
        images = (Image.frombytes("YCbCr", part.series.size, each.tobytes()) for each in samples)
        return np.stack([np.asarray(each.convert("RGB")) for each in images])
    return samples


def _fill(out: Array, source: Any, file: BinaryIO) -> None:
    """`source` is a page, or a run of them that is not compressed."""
    if isinstance(source, TiffPage) and strips.are_usual(source):
        strips.decode(source, file, out)
        return
    threads = imgops.get_num_threads()
    with integrity.reading():
        source.asarray(
            out=out.reshape(source.shape), maxworkers=threads, buffersize=threads * _READ_BYTES
        )


def _decode_page(part: Part, file: BinaryIO, index: int) -> Array:
    if part.run is None:
        return _decode(part._replace(pages=[part.pages[index]]), file)
    page = part.page
    stored = page.dtype.newbyteorder(page.parent.byteorder)
    offset = part.run.dataoffset + index * page.nbytes
    with integrity.reading():
        samples = page.parent.filehandle.read_array(stored, page.size, offset)
    return _channels_last(samples, part)


def _channels_last(samples: Array, part: Part) -> Array:
    if part.series.is_planar:
        samples = np.moveaxis(samples.reshape(-1, *part.page.shaped), 1, -1)
    return samples.reshape(-1, *part.series.size[::-1], part.series.samples)


def _by_libtiff(page: Any, data: bytes) -> Array:
    """It also mirrors the picture by its orientation."""
    import imagecodecs

    if page.samplesperpixel not in (1, 3) or (page.bitspersample, page.imagedepth) != (8, 1):
        raise UnsupportedError("TIFF in YCbCr or old-style JPEG is supported only as 8-bit colours")
    with integrity.reading():
        rgba: Array = imagecodecs.tiff_decode(data, page.index, asrgb=True)
    if rgba.shape[:2] != (page.imagelength, page.imagewidth):
        raise damaged("the tags of a page contradict each other")
    orientation = page.tags.valueof(Base.Orientation, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return rgba[::down, ::across, : page.samplesperpixel]


def _picture(samples: Array, part: Part) -> Picture:
    page, series = part.page, part.series
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return cmyk_image(samples)
    if series.is_indexed:
        return as_picture(samples.astype(np.uint8) if samples.dtype == bool else samples)
    if page.photometric == PHOTOMETRIC.PALETTE:
        return with_palette(samples[..., 0], colour_table(page).T[: 2**series.bits] >> 8)
    if series.is_offset:
        samples = (samples ^ 0x8000).view(np.int16)
    if series.bits in range(2, 8) and not series.is_data:
        samples = imgops.multiply(samples, 255 / (2**series.bits - 1))
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,) and samples.shape[2] in (2, 4):
        samples = unpremultiplied(samples)
    if series.was_inverted:
        return negative(as_picture(samples), series.bits if series.bits in range(9, 16) else None)
    return as_held(samples)


def _masked(picture: Picture, shown: Array) -> Picture:
    colours, _ = split_alpha(picture)
    opaque = 1 if colours.dtype.kind == "f" else np.iinfo(colours.dtype).max
    return join_alpha(colours, shown * colours.dtype.type(opaque))
