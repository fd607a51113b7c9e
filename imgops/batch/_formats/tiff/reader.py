"""Reading TIFF pages and stacks into frames."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

import imgops
from imgops.batch._document import Document, Frame, Reading, RefusedError, Survey
from imgops.batch._document.exif import MAIN
from imgops.batch._document.lazy import Lazy
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Array,
    Picture,
    as_picture,
    cmyk_image,
    has_palette,
    negative,
    turned_size,
    unpremultiplied,
)
from imgops.batch._formats.tiff import depth, integrity, tags
from imgops.batch._formats.tiff.series import Part, parts_of

MOST_BYTES_HELD = 32 << 20  # a larger stack is decoded as its frames are asked for

_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG)


def _opened(file: BinaryIO) -> tuple[Any, list[Any]]:
    # These kinds would make tifffile open other files, or read only some of the pages.
    tiff = tifffile.TiffFile(file, is_ome=False, is_mmstack=False, is_ndtiff=False)
    if not (pages := [page.aspage() for page in tiff.pages]):
        raise ValueError("it has no pages")
    return tiff, pages


def survey(file: BinaryIO) -> Survey:
    integrity.count_pages(file)
    parts, _ = parts_of(*_opened(file))
    metadata, pages = [], []
    for part in parts:
        series, size = part.series, (part.page.imagewidth, part.page.imagelength)
        metadata += _metadata(part, file)
        count = series.frame_count if series.plane_tags else math.prod(series.shape)
        pages += [turned_size(size, metadata[-1].orientation)] * count
    size = parts[0].page.imagewidth, parts[0].page.imagelength
    bits = max(8 * part.page.dtype.itemsize for part in parts)
    return Survey(size, metadata, bits=bits, pages=pages)


def read(file: BinaryIO, reading: Reading) -> Document:
    count = integrity.count_pages(file)
    tiff, pages = _opened(file)
    if len(pages) < count:
        raise ValueError("some of its pages cannot be read")
    parts, has_previews = parts_of(tiff, pages)
    reading.admit(
        sum(
            part.series.frame_count * part.page.imagewidth * part.page.imagelength for part in parts
        )
    )
    for page in (page for part in parts for page in part.pages):
        integrity.require_every_segment(page, file, reading)
    document = Document([], coding={"tiff_series": []})
    if has_previews:
        document.notices.append("reduced-size previews not kept")
    parts = [_noted(document, part) for part in parts]
    metadata = [each for part in parts for each in _metadata(part, file)]
    description = next(iter(metadata[0].carried(tags.OME)), None)
    document.stacks = partial(depth.stacks_of, document.coding["tiff_series"], description)
    if reading.streams and _is_worth_streaming(parts, metadata):
        document.frames = _lazy_frames(parts, metadata, file)
        return document
    planes = (plane for part in parts for plane in _planes(_decode(part, file), part))
    document.frames = [
        Frame(picture, each, sideline=sideline)
        for (picture, sideline), each in zip(planes, metadata, strict=True)
    ]
    pictures = [frame.picture for frame in document.frames]
    document.is_graphic = all(
        has_palette(each) or getattr(each, "mode", "") == "1" for each in pictures
    )
    return document


def _is_worth_streaming(parts: list[Part], metadata: list[Metadata]) -> bool:
    """Only like pages are, and none with EXIF's directories, which a writer must know at once."""
    page = parts[0].page
    frame_bytes = page.imagewidth * page.imagelength * page.dtype.itemsize
    return bool(
        len(metadata) > parts[0].series.planes
        and len(metadata) * frame_bytes > MOST_BYTES_HELD
        and len({(part.page.shaped, part.page.dtype) for part in parts}) == 1
        and len({each.orientation for each in metadata}) == 1
        and all(part.series.planes == 1 or part.series.plane_tags for part in parts)
        and all(part.run is None or part.run.dataoffset for part in parts)
        and not any(name != MAIN for each in metadata for name, _ in each.exif.fields)
    )


def _lazy_frames(parts: list[Part], metadata: list[Metadata], file: BinaryIO) -> Lazy[Frame]:
    page = parts[0].page
    each = page.imagedepth * parts[0].series.planes  # frames in a page
    pages = [(part, at) for part in parts for at in range(part.series.frame_count // each)]

    @lru_cache(1)
    def planes(number: int) -> list[tuple[Picture, str]]:
        part, at = pages[number]
        if part.run is None:
            return list(_planes(_decode(part._replace(pages=[part.pages[at]]), file), part))
        stored = page.dtype.newbyteorder(page.parent.byteorder)
        offset = part.run.dataoffset + at * page.nbytes
        samples = page.parent.filehandle.read_array(stored, page.size, offset)
        return list(_planes(_channels_last(samples, page), part))

    return Lazy(len(metadata), lambda at: Frame(planes(at // each)[at % each][0], metadata[at]))


def _metadata(part: Part, file: BinaryIO) -> list[Metadata]:
    """Return each frame's."""
    first = tags.metadata_of(part, file)
    if _has_zero_as_white(part) and part.holds_measurements:
        first = replace(first, white_is_zero=True)
    channels = [replace(first, profile=b"")] * (part.series.planes - 1)
    return [first, *channels] * math.prod(part.series.shape)


def _has_zero_as_white(part: Part) -> bool:
    return part.page.photometric == PHOTOMETRIC.MINISWHITE and not part.series.plane_tags


def _noted(document: Document, part: Part) -> Part:
    """Tell the document about a part, and return it as it will be read."""
    page, series = part.page, part.series
    if page.bitspersample in range(9, 16):
        document.notices.append(f"{page.bitspersample}-bit values stored unscaled in 16 bits")
    if _has_zero_as_white(part) and not part.holds_measurements:
        series = replace(series, was_inverted=True)
    if page.photometric == PHOTOMETRIC.SEPARATED and (series.plane_tags or any(page.extrasamples)):
        document.needs_tiff = "CMYK that has alpha, or more than 8 bits"
    if series.kind == "page":  # planes that shared a page get one each
        pages = math.prod(series.shape)
        document.coding["tiff_series"] += [replace(series, shape=(), axes="")] * pages
    else:
        document.coding["tiff_series"].append(series)
    return part._replace(series=series)


def _planes(stack: Array, part: Part) -> Iterator[tuple[Picture, str]]:
    """Each frame's picture, and its sideline."""
    series = part.series
    for samples in stack:
        in_picture = samples.shape[2] - series.planes + 1
        first, channels = samples[..., :in_picture], samples[..., in_picture:]
        picture = as_picture(first) if series.plane_tags else _picture(first, part)
        yield negative(picture) if series.was_inverted else picture, ""
        for channel in np.moveaxis(channels, 2, 0):
            yield as_picture(channel), "" if series.plane_tags else "its extra channels"


def _decode(part: Part, file: BinaryIO) -> Array:
    """Return the samples as (N, H, W, C)."""
    page = part.page
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:
        return np.stack([_ycbcr_as_rgb(each.index, page, file) for each in part.pages])
    sources = [part.run] if part.run is not None else part.pages
    samples = np.empty((len(sources), sources[0].size), page.dtype)
    for row, source in zip(samples, sources, strict=True):
        source.asarray(out=row.reshape(source.shape), maxworkers=imgops.get_num_threads())
    return _channels_last(samples, page)


def _channels_last(samples: Array, page: Any) -> Array:
    separate, _, height, width, contiguous = page.shaped
    stack: Array = np.moveaxis(samples.reshape(-1, *page.shaped), 1, -1)
    return stack.reshape(-1, height, width, separate * contiguous)


def _ycbcr_as_rgb(index: int, page: Any, file: BinaryIO) -> Array:
    """tifffile leaves this to libtiff, which also mirrors the picture by its orientation."""
    import imagecodecs

    if (page.samplesperpixel, page.bitspersample, page.imagedepth) != (3, 8, 1):
        raise RefusedError("TIFF in YCbCr is supported only as three 8-bit samples")
    file.seek(0)
    rgba = imagecodecs.tiff_decode(file.read(), index, asrgb=True)
    orientation = page.tags.valueof(Base.Orientation, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return rgba[::down, ::across, :3]


def _picture(samples: Array, part: Part) -> Picture:
    page = part.page
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return cmyk_image(samples)
    if page.photometric == PHOTOMETRIC.PALETTE and part.series.kind != "imagej":
        return _with_palette(samples, page.colormap)
    if page.bitspersample in range(2, 8):
        samples = imgops.multiply(samples, 255 / (2**page.bitspersample - 1))
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
        samples = unpremultiplied(samples)
    return as_picture(samples)


def _with_palette(samples: Array, colormap: Array) -> Picture:
    if samples.shape[2] > 1:
        raise RefusedError("TIFF with both a palette and alpha is not supported")
    if samples.dtype.itemsize > 1:
        return as_picture(colormap.T[samples[..., 0]])
    # Some writers store 8-bit entries where the standard has 16.
    table = colormap >> 8 if colormap.max() > 255 else colormap
    image = Image.fromarray(samples[..., 0].astype(np.uint8))
    image.putpalette(table.T.astype(np.uint8).tobytes())
    return image
