"""Reading TIFF pages and stacks into frames."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

import imgops
from imgops.batch._document import Coding, Document, Notify, Survey
from imgops.batch._document.exif import MAIN
from imgops.batch._document.frames import Frame, Frames, StreamedFrames
from imgops.batch._document.metadata import ExtraKey, Metadata
from imgops.batch._document.pictures import (
    Array,
    Picture,
    Size,
    as_picture,
    cmyk_image,
    negative,
    turned_size,
    unpremultiplied,
)
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats.codec import BaseReader
from imgops.batch._formats.tiff import depth, integrity, tags
from imgops.batch._formats.tiff.series import Part, Series, parts_of

MOST_BYTES_HELD = 32 << 20  # a larger stack is decoded as its frames are asked for

_LARGEST_SPARE_TILE = 4096 * 4096
_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG)


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        count = integrity.count_pages(file)
        with integrity.reading():
            # These kinds would make tifffile open other files, or read only some of the pages.
            tiff = tifffile.TiffFile(file, is_ome=False, is_mmstack=False, is_ndtiff=False)
            pages = [page.aspage() for page in tiff.pages]
        if not pages or len(pages) < count:
            raise damaged("some of its pages cannot be read")
        self._file, (self._parts, self._has_previews) = file, parts_of(tiff, pages)

    @property
    def pixels(self) -> int:
        """A tile is decoded whole, however small its page."""
        parts = self._parts
        whole = sum(part.series.frame_count * math.prod(_size(part)) for part in parts)
        pages = (page for part in parts for page in part.pages)
        tile = max(page.tilewidth * page.tilelength * page.tiledepth for page in pages)
        return max(whole, tile if tile > _LARGEST_SPARE_TILE else 0)

    @cached_property
    def survey(self) -> Survey:  # type: ignore[override]
        """It waits until `pixels` has been checked, since a small file can claim many frames."""
        metadata, pages = [], []
        for part in self._parts:
            series = part.series
            metadata += _metadata(part, self._file)
            count = series.frame_count if series.plane_tags else math.prod(series.shape)
            pages += [turned_size(_size(part), metadata[-1].orientation)] * count
        bits = max(8 * part.page.dtype.itemsize for part in self._parts)
        return Survey(_size(self._parts[0]), metadata, bits=bits, pages=pages)

    def load(self, notify: Notify) -> Document:
        file, parts, metadata = self._file, self._parts, self.survey.metadata
        for page in (page for part in parts for page in part.pages):
            integrity.require_every_segment(page, file)
        if self._has_previews:
            notify("reduced-size previews not kept")
        for bits in (part.page.bitspersample for part in parts):
            if bits in range(9, 16):
                notify(f"{bits}-bit values stored unscaled in 16 bits")
        if _is_worth_streaming(parts, metadata):
            frames: Frames = _streamed(parts, metadata, file)
        else:
            planes = (plane for part in parts for plane in _planes(_decode(part, file), part))
            frames = Frames(
                Frame(picture, each, auxiliary=auxiliary)
                for (picture, auxiliary), each in zip(planes, metadata, strict=True)
            )
        modes = {getattr(frame.picture, "mode", None) for frame in frames.models()}
        return Document(
            frames,
            structure=depth.TiffStructure(
                [series for part in parts for series in _written_series(part.series)],
                next(iter(metadata[0].data_of(ExtraKey.OME)), None),
            ),
            coding=Coding(is_graphic=modes <= {"1", "P"} and not frames.is_streamed),
            needs_tiff="CMYK that has alpha, or more than 8 bits" * any(map(_is_odd_cmyk, parts)),
        )


def _size(part: Part) -> Size:
    return part.page.imagewidth, part.page.imagelength


def _written_series(series: Series) -> list[Series]:
    """Planes that shared a page get one each."""
    if series.kind != "page":
        return [series]
    return [replace(series, shape=(), axes="")] * math.prod(series.shape)


def _is_odd_cmyk(part: Part) -> bool:
    is_odd = part.series.plane_tags or any(part.page.extrasamples)
    return bool(part.page.photometric == PHOTOMETRIC.SEPARATED and is_odd)


def _is_worth_streaming(parts: list[Part], metadata: Sequence[Metadata]) -> bool:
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


def _streamed(parts: list[Part], metadata: Sequence[Metadata], file: BinaryIO) -> StreamedFrames:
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
        with integrity.reading():
            samples = page.parent.filehandle.read_array(stored, page.size, offset)
        return list(_planes(_channels_last(samples, page), part))

    def frame(at: int) -> Frame:
        return Frame(planes(at // each)[at % each][0], metadata[at])

    return StreamedFrames(len(metadata), frame)


def _metadata(part: Part, file: BinaryIO) -> list[Metadata]:
    """Return each frame's."""
    first = tags.metadata_of(part, file)
    if part.has_zero_as_white and part.holds_measurements:
        first = replace(first, white_is_zero=True)
    channels = [replace(first, profile=b"")] * (part.series.planes - 1)
    return [first, *channels] * math.prod(part.series.shape)


def _planes(stack: Array, part: Part) -> Iterator[tuple[Picture, str]]:
    """Each frame's picture, and what to call it if it is auxiliary."""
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
        out, threads = row.reshape(source.shape), imgops.get_num_threads()
        with integrity.reading():
            source.asarray(out=out, maxworkers=threads)
    return _channels_last(samples, page)


def _channels_last(samples: Array, page: Any) -> Array:
    separate, _, height, width, contiguous = page.shaped
    stack: Array = np.moveaxis(samples.reshape(-1, *page.shaped), 1, -1)
    return stack.reshape(-1, height, width, separate * contiguous)


def _ycbcr_as_rgb(index: int, page: Any, file: BinaryIO) -> Array:
    """tifffile leaves this to libtiff, which also mirrors the picture by its orientation."""
    import imagecodecs

    if (page.samplesperpixel, page.bitspersample, page.imagedepth) != (3, 8, 1):
        raise UnsupportedError("TIFF in YCbCr is supported only as three 8-bit samples")
    file.seek(0)
    with integrity.reading():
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
        raise UnsupportedError("TIFF with both a palette and alpha is not supported")
    if not isinstance(colormap, np.ndarray) or colormap.ndim != 2 or not colormap.size:
        raise damaged("its palette is missing")
    if samples.dtype.itemsize > 1:
        if samples.dtype.kind not in "iu" or samples.max() >= colormap.shape[1]:
            raise damaged("its palette does not fit its samples")
        return as_picture(colormap.T[samples[..., 0]])
    # Some writers store 8-bit entries where the standard has 16.
    table = colormap >> 8 if colormap.max() > 255 else colormap
    image = Image.fromarray(samples[..., 0].astype(np.uint8))
    image.putpalette(table.T.astype(np.uint8).tobytes())
    return image
