"""Reading TIFF pages and stacks into frames."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

import imgops
from imgops.batch._document import Document, Frame, Reading, RefusedError, Survey
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Array,
    Picture,
    as_picture,
    cmyk_image,
    has_palette,
    negative,
    unpremultiplied,
)
from imgops.batch._formats.tiff import integrity, tags
from imgops.batch._formats.tiff.series import Part, parts_of

_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG)


@contextmanager
def _opened(file: BinaryIO) -> Iterator[tuple[Any, list[Any]]]:
    # These kinds would make tifffile open other files, or read only some of the pages.
    with tifffile.TiffFile(file, is_ome=False, is_mmstack=False, is_ndtiff=False) as tiff:
        if not (pages := [page.aspage() for page in tiff.pages]):
            raise ValueError("it has no pages")
        yield tiff, pages


def survey(file: BinaryIO) -> Survey:
    with _opened(file) as (tiff, pages):
        parts, _ = parts_of(tiff, pages)
        metadata = [each for part in parts for each in _metadata(part, file)]
        return Survey(metadata, bits=max(8 * part.page.dtype.itemsize for part in parts))


def read(file: BinaryIO, reading: Reading) -> Document:
    count = integrity.count_pages(file)
    with _opened(file) as (tiff, pages):
        if len(pages) < count:
            raise ValueError("some of its pages cannot be read")
        parts, has_previews = parts_of(tiff, pages)
        reading.admit(
            sum(
                part.series.frame_count * part.page.imagewidth * part.page.imagelength
                for part in parts
            )
        )
        for page in (page for part in parts for page in part.pages):
            integrity.require_every_segment(page, file, reading)
        document = Document([], coding={"tiff_series": []})
        if has_previews:
            document.notices.append("reduced-size previews not kept")
        for part in parts:
            _add(document, part, file)
    pictures = [frame.picture for frame in document.frames]
    document.is_graphic = all(
        has_palette(each) or getattr(each, "mode", "") == "1" for each in pictures
    )
    return document


def _metadata(part: Part, file: BinaryIO) -> list[Metadata]:
    """Return each frame's."""
    first = tags.metadata_of(part, file)
    if _has_zero_as_white(part) and part.holds_measurements:
        first = replace(first, white_is_zero=True)
    channels = [replace(first, profile=b"")] * (part.series.planes - 1)
    return [first, *channels] * math.prod(part.series.shape)


def _has_zero_as_white(part: Part) -> bool:
    return part.page.photometric == PHOTOMETRIC.MINISWHITE and not part.series.plane_tags


def _add(document: Document, part: Part, file: BinaryIO) -> None:
    page, series = part.page, part.series
    if page.bitspersample in range(9, 16):
        document.notices.append(f"{page.bitspersample}-bit values stored unscaled in 16 bits")
    if _has_zero_as_white(part) and not part.holds_measurements:
        series = replace(series, was_inverted=True)
    if page.photometric == PHOTOMETRIC.SEPARATED and (series.plane_tags or any(page.extrasamples)):
        document.needs_tiff = "CMYK that has alpha, or more than 8 bits"
    metadata = iter(_metadata(part, file))
    for samples in _decode(part, file):
        in_picture = samples.shape[2] - series.planes + 1
        first, channels = samples[..., :in_picture], samples[..., in_picture:]
        picture = as_picture(first) if series.plane_tags else _picture(first, part)
        picture = negative(picture) if series.was_inverted else picture
        document.frames.append(Frame(picture, next(metadata)))
        sideline = "" if series.plane_tags else "its extra channels"
        for channel in np.moveaxis(channels, 2, 0):
            document.frames.append(Frame(as_picture(channel), next(metadata), sideline=sideline))
    if series.kind == "page":  # planes that shared a page get one each
        document.coding["tiff_series"] += [replace(series, shape=(), axes="")] * math.prod(
            series.shape
        )
    else:
        document.coding["tiff_series"].append(series)


def _decode(part: Part, file: BinaryIO) -> Array:
    """Return the samples as (N, H, W, C)."""
    page = part.page
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:
        return np.stack([_ycbcr_as_rgb(each.index, page, file) for each in part.pages])
    sources = [part.run] if part.run is not None else part.pages
    samples = np.empty((len(sources), sources[0].size), page.dtype)
    for row, source in zip(samples, sources, strict=True):
        source.asarray(out=row.reshape(source.shape), maxworkers=imgops.get_num_threads())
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
