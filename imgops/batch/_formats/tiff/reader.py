"""Reading TIFF pages and stacks into frames."""

import math
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from imgops.batch._document import Coding, Document, Notify, Remark, Survey
from imgops.batch._document.frames import Frame, Frames, StreamedFrames
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import Picture, split_alpha, turned_size
from imgops.batch._errors import TooLargeError, damaged
from imgops.batch._formats.codec import BaseReader
from imgops.batch._formats.tiff import decoding, integrity, pages, stacks, tags, twins
from imgops.batch._formats.tiff.ome.model import Ome
from imgops.batch._formats.tiff.series import Part, Series
from imgops.batch._formats.tiff.structure import TiffStructure

MOST_BYTES_HELD = 32 << 20  # a larger stack is decoded as its frames are asked for

_SPARE_PIXELS = 4096 * 4096  # that tiles may have beyond their pages, and not be counted
# However small a frame is, it takes about the time and the memory of so many pixels.
_FRAME_TIME, _FRAME_MEMORY, _SPARE_FRAMES = 4096, 256, 1024
_LARGEST_THUMBNAIL = 256
# These kinds would make tifffile open other files, or read only some of the pages.
_UNWANTED: dict[str, Any] = {
    f"is_{kind}": False for kind in ("ome", "mmstack", "ndtiff", "scanimage")
}


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        directories = integrity.directories(file)
        with integrity.reading():
            # tifffile's objects form cycles, which must not keep a file that is in memory alive.
            tiff = tifffile.TiffFile(weakref.proxy(file), name="TIFF", **_UNWANTED)
            count = len(tiff.pages)
        if not count or count < len(directories):
            raise damaged("some of its pages cannot be read")
        with integrity.reading():
            found = twins.pages_of(tiff, directories.items())
        self._file, self._first, self._page_count = file, found[0], len(found)
        self._pages = pages.sort(found)
        self._parts = [self._with_own_tags(part) for part in stacks.parts_of(tiff, self._pages)]
        self._frame_count = sum(part.series.frame_count for part in self._parts)
        if self._frame_count > (1 << 16) + tiff.filehandle.size // 16:  # too many even to list
            raise TooLargeError(f"it claims {self._frame_count:,} planes, too many for its size")

    @classmethod
    def peek(cls, file: BinaryIO) -> Survey:
        reader = cls(file)
        for page in reader._decoded_pages():
            integrity.segments_of(page)
        return reader.survey

    @property
    def pixels(self) -> int:
        whole = sum(part.series.frame_count * math.prod(part.series.size) for part in self._parts)
        beyond = sum(_beyond(part, page) for part in self._parts for page in _with_mask(part))
        counted = whole + beyond * (beyond > _SPARE_PIXELS)
        return max(counted, (self._frame_count - _SPARE_FRAMES) * _FRAME_TIME)

    @property
    def held_pixels(self) -> int:
        if not self._streams:
            return self.pixels
        first = self._parts[0]
        whole = first.page.imagedepth * first.series.planes * math.prod(first.series.size)
        beyond = max(_beyond(part, page) for part in self._parts for page in _with_mask(part))
        counted = whole + beyond * (beyond > _SPARE_PIXELS)
        return int(max(counted, (self._frame_count - _SPARE_FRAMES) * _FRAME_MEMORY))

    @cached_property
    def survey(self) -> Survey:  # type: ignore[override]
        described = tags.descriptions(self._first, self._file)
        xml = next((text for text in described if tags.kind_of(text) == "ome"), b"")
        metadata, sizes = [], []
        for part in self._parts:
            series = part.series
            metadata += _metadata(part, self._file, xml)
            count = series.page_count if series.photometric is None else series.frame_count
            sizes += [turned_size(series.size, metadata[-1].orientation)] * count
        bits = max(8 * part.page.dtype.itemsize for part in self._parts)
        size = self._parts[0].series.size
        return Survey(size, metadata, bits=bits, pages=sizes, structure=self._structure(xml))

    def load(self, notify: Notify) -> Document:
        file, parts, metadata = self._file, self._parts, self.survey.metadata
        for page in self._decoded_pages():
            decoding.require_whole(page, file)
        if previews := self._pages.previews:
            # A viewer makes its own thumbnail, but needs the levels of a pyramid.
            is_small = all(max(page.shaped[2:4]) <= _LARGEST_THUMBNAIL for page in previews)
            notify((Remark if is_small else str)("reduced-size previews not kept"))
        if self._streams:
            frames: Frames = _streamed(parts, metadata, file)
        else:
            planes = (plane for part in parts for plane in decoding.pictures(part, file))
            frames = Frames(
                Frame(picture, each, auxiliary=auxiliary)
                for (picture, auxiliary), each in zip(planes, metadata, strict=True)
            )
        if any(each.significant_bits for each in metadata) and _overflows(frames):
            frames = frames.map(_in_sixteen_bits)
        modes = {getattr(frame.picture, "mode", None) for frame in frames.models()}
        return Document(
            frames,
            structure=self.survey.structure,
            coding=Coding(is_graphic=modes <= {"1", "P"} and not frames.is_streamed),
            needs_tiff="CMYK that has alpha, or more than 8 bits" * any(map(_is_odd_cmyk, parts)),
        )

    def _decoded_pages(self) -> Iterator[Any]:
        return (page for part in self._parts for page in _with_mask(part))

    def _with_own_tags(self, part: Part) -> Part:
        later = (page for page in part.pages[1:] if not isinstance(page, twins.Twin))
        if part.is_by_rows or not any(tags.has_own(page, self._file) for page in later):
            return part
        return part._replace(series=replace(part.series, has_own_tags=True))

    def _structure(self, xml: bytes) -> TiffStructure:
        layout = [series for part in self._parts for series in _written_series(part.series)]
        structure = TiffStructure(layout, self._first.parent.byteorder)
        sources = [page.index for page in self._pages.pictures]
        if not xml or len(sources) != sum(series.page_count for series in layout):
            return structure
        path = getattr(self._file, "name", "")
        name = Path(path).name if isinstance(path, str) else ""
        ome = Ome(xml, name, self._page_count, layout[0].samples)
        return replace(structure, ome=ome, sources=sources)

    @cached_property
    def _streams(self) -> bool:
        """Only like frames can, since the first stands for them all."""
        parts, first = self._parts, self._parts[0].series
        page_bytes = math.prod(first.size) * first.samples * first.dtype.itemsize
        count = sum(part.series.page_count for part in parts)
        if count < 2 or count * page_bytes <= MOST_BYTES_HELD:
            return False
        kinds = {(p.page.shaped, p.page.dtype, p.page.photometric, p.mask is None) for p in parts}
        return (
            len(kinds) == len({part.series.planes for part in parts}) == 1
            and (first.planes == 1 or first.photometric is not None)
            and all(part.run is None or part.run.dataoffset for part in parts)
            and not any(p.is_by_rows or decoding.needs_libtiff(p.page, self._file) for p in parts)
            and len({each.orientation for each in self.survey.metadata}) == 1
        )


def _with_mask(part: Part) -> list[Any]:
    return part.pages if part.mask is None else [*part.pages, part.mask]


def _beyond(part: Part, page: Any) -> int:
    """Count the pixels that are decoded outside a page, since a tile is decoded whole."""
    sides = page.imagewidth, page.imagelength, page.imagedepth
    tile = page.tilewidth, page.tilelength, page.tiledepth
    padded = (side + -side % (each or 1) for side, each in zip(sides, tile, strict=True))
    return int(math.prod(padded) - math.prod(sides)) * part.series.planes


def _written_series(series: Series) -> list[Series]:
    """Planes that shared a page get one each."""
    if series.kind != "page" or not series.shape:
        return [series]
    return [replace(series, shape=(), axes="")] * series.page_count


def _is_odd_cmyk(part: Part) -> bool:
    is_odd = part.series.photometric is not None or any(part.page.extrasamples)
    return bool(part.page.photometric == PHOTOMETRIC.SEPARATED and is_odd)


def _overflows(frames: Frames) -> bool:
    """MaxSampleValue may be left over from before an edit. A filter overshoots it only a little."""
    for frame in frames[:1] if frames.is_streamed else frames:
        bits = frame.metadata.significant_bits
        if bits and np.max(split_alpha(frame.picture)[0]) > 1.5 * 2**bits:
            return True
    return False


def _in_sixteen_bits(frame: Frame) -> Frame:
    return replace(frame, metadata=replace(frame.metadata, significant_bits=None))


def _streamed(parts: list[Part], metadata: Sequence[Metadata], file: BinaryIO) -> StreamedFrames:
    each = parts[0].page.imagedepth * parts[0].series.planes  # frames in a page
    places = [(part, at) for part in parts for at in range(part.series.frame_count // each)]

    @lru_cache(1)
    def planes(number: int) -> list[tuple[Picture, str]]:
        part, at = places[number]
        return list(decoding.pictures(part, file, at))

    def frame(at: int) -> Frame:
        return Frame(planes(at // each)[at % each][0], metadata[at])

    return StreamedFrames(len(metadata), frame)


def _metadata(part: Part, file: BinaryIO, ome_xml: bytes) -> list[Metadata]:
    """Return each frame's."""
    series, found = part.series, list[Metadata]()
    described = part.pages if series.has_own_tags else part.pages[:1]
    for page in described:
        own = tags.metadata_of(page, series, file, ome_xml)
        if found:  # the first page says how the whole stack is turned, calibrated and shown
            own = replace(own, orientation=found[0].orientation, resolution=found[0].resolution)
            own = replace(own, profile=found[0].profile, white_is_zero=found[0].white_is_zero)
        channels = [replace(own, profile=b"")] * (series.planes - 1) if series.planes > 1 else []
        found += [own, *channels] * (series.page_count // len(described))
    return found
