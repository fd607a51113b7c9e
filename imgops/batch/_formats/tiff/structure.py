"""How a TIFF's frames are arranged. Their depth runs along Z, else T, else its pages."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

import imgops
from imgops.batch._document.frames import Frame
from imgops.batch._document.metadata import ExtraKey
from imgops.batch._document.pictures import colour_space, join_alpha, split_alpha, with_palette
from imgops.batch._errors import UnsupportedError
from imgops.batch._formats.tiff.ome.model import Ome
from imgops.batch._formats.tiff.series import CHANNEL_AXES, Series, table_for


@dataclass(frozen=True)
class TiffStructure:
    series: Sequence[Series]
    order: str = "<"
    ome: Ome | None = None
    sources: Sequence[int] = ()  # the index of each page in the file, which the OME-XML goes by
    band: int | None = None  # the one that was chosen, of a page with several

    @cached_property
    def starts(self) -> list[int]:
        """The first frame of each series."""
        return [*accumulate((series.frame_count for series in self.series[:-1]), initial=0)]

    def pages(self) -> Iterator[tuple[Series, int]]:
        """Yield each page's series, and its first frame."""
        for series, start in zip(self.series, self.starts, strict=True):
            for frame in range(start, start + series.frame_count, series.planes):
                yield series, frame

    def stacks(self) -> list[list[int]]:
        pages = [*self.pages()]
        # A stack that was written a plane at a time is so many series of one picture.
        is_flat = all(not series.axes and not _is_deep(series) for series in self.series)
        found = self.ome.stacks(self.sources) if self.ome else None
        if is_flat and self.ome and found is None:
            raise UnsupportedError(
                "its OME-XML describes other pages than these, so their depth is unknown"
            )
        if found or is_flat:
            return [
                [pages[page][1] + plane for page in stack]
                for stack in found or [[*range(len(pages))]]
                for plane in range(min(pages[page][0].planes for page in stack))
            ]
        stacks = []
        for series, start in zip(self.series, self.starts, strict=True):
            frames = start + np.arange(series.frame_count).reshape(*series.shape, series.planes)
            stacks += _along_depth(frames, series.axes + (series.sample_axis or "S"))
        return stacks

    def channels(self) -> list[int]:
        numbers = [number for series in self.series for number in series.channels()]
        if not (self.ome and self.ome.places.keys() >= {*self.sources}):
            return numbers
        stated = [self.ome.places[source].at[1] for source in self.sources]
        ranks = {channel: rank for rank, channel in enumerate(sorted({*stated}))}
        if len(ranks) == 1:
            return numbers
        pages = zip(stated, self.pages(), strict=True)
        return [
            ranks[channel] * series.planes + plane
            for channel, (series, _) in pages
            for plane in range(series.planes)
        ]

    def selected(self, kept: Sequence[int], pooled: int = 1) -> "TiffStructure":
        layout, pages, band, first_page = [], list[int](), self.band, 0
        for series, start in zip(self.series, self.starts, strict=True):
            own = kept[bisect_left(kept, start) : bisect_left(kept, start + series.frame_count)]
            if frames := [index - start for index in own]:
                layout.append(series.selected(frames, pooled))
                pages += dict.fromkeys(first_page + index // series.planes for index in frames)
                if pooled == layout[-1].planes == 1 < series.planes:
                    band = None if series.photometric is None else frames[0] % series.planes
            first_page += series.page_count
        sources = [self.sources[page] for page in pages] if self.sources else ()
        ome = self.ome.binned(self.sources, pooled) if self.ome and pooled > 1 else self.ome
        return replace(self, series=layout, ome=ome, sources=sources, band=band)

    def without_tables(self) -> "TiffStructure":
        layout = [
            replace(each, table=None, is_indexed=False, bits=8 if each.is_narrow else each.bits)
            for each in self.series
        ]
        return replace(self, series=layout)

    def shown(self, index: int, frame: Frame) -> Frame:
        series = self.series[bisect_right(self.starts, index) - 1]
        if series.photometric is None and not frame.metadata.significant_bits:
            frame = _with_profile(frame)
        has_table = series.table is not None and colour_space(frame.picture) == "GRAY"
        if not (has_table or series.is_narrow):
            return frame
        values, alpha = split_alpha(frame.picture)
        if series.is_narrow:
            values = imgops.multiply(values, 255 / (2**series.bits - 1))
            return replace(frame, picture=join_alpha(values, alpha, frame.picture))
        table = table_for(series, values.dtype)
        if table is None:
            return frame
        table = table if values.dtype == np.uint16 else (table >> 8).astype(np.uint8)
        if (table == np.arange(table.shape[1])).all():
            return frame
        if alpha is None and table.dtype == np.uint8:
            return replace(frame, picture=with_palette(values[..., 0], table.T))
        return replace(frame, picture=join_alpha(table.T[values[..., 0]], alpha))

    def is_kept_in(self, written: Any) -> bool:
        if [*map(_long_axes, self.series)] != [*map(_long_axes, written.series)]:
            return False
        if not (self.ome and written.ome):
            return True
        pages = zip(written.sources, written.pages(), strict=False)
        placed = [(at, series) for at, (series, _) in pages if at in written.ome.places]
        return len(placed) == len(self.ome.places.keys() & self.sources) and all(
            written.ome.is_true_of(at, series.size, series.dtype) for at, series in placed
        )


def _with_profile(frame: Frame) -> Frame:
    """A 12-bit file's profile holds once its values have been scaled to fill their type."""
    metadata = frame.metadata
    for profile in metadata.data_of(ExtraKey.RAW_PROFILE):
        extras = tuple(each for each in metadata.extras if each.key != ExtraKey.RAW_PROFILE)
        metadata = replace(metadata, profile=profile, extras=extras)
    return replace(frame, metadata=metadata)


def _is_deep(series: Series) -> bool:
    """Tell whether the samples of a pixel are its depth."""
    return series.planes > 1 and series.sample_axis not in ("", *CHANNEL_AXES)


def _long_axes(series: Series) -> list[tuple[str, int]]:
    return [each for each in zip(series.axes, series.shape, strict=True) if each[1] > 1]


def _along_depth(frames: Any, axes: str) -> list[list[int]]:
    long = [at for at, axis in enumerate(axes) if frames.shape[at] > 1 and axis not in CHANNEL_AXES]
    if not long:
        return []
    # Of axes without names, the first is the likeliest not to be channels.
    at = min(long, key=lambda at: ("ZT" + axes[at]).index(axes[at]))
    stacks: list[list[int]] = np.moveaxis(frames, at, -1).reshape(-1, frames.shape[at]).tolist()
    return stacks
