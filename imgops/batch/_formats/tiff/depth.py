"""Which frames of a TIFF lie behind each other: along Z, else T, else its pages."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats.tiff import ome
from imgops.batch._formats.tiff.series import Series

_CHANNEL_AXES = "CSE"  # in tifffile's letters: channels, samples and wavelengths


class TiffStructure(NamedTuple):
    series: Sequence[Series]
    ome_xml: bytes | None

    def stacks(self) -> list[list[int]]:
        return _stacks(self.series, self.ome_xml)


def _stacks(layout: Sequence[Series], description: bytes | None) -> list[list[int]]:
    starts = np.cumsum([0, *(series.frame_count for series in layout)]).tolist()
    if all(series.kind == "page" for series in layout):
        pages = _of_ome(description, len(layout)) if description else [list(range(len(layout)))]
        return [
            [starts[page] + plane for page in stack]
            for stack in pages
            for plane in range(min(layout[page].planes for page in stack))
        ]
    stacks = []
    for series, start in zip(layout, starts, strict=False):
        frames = start + np.arange(series.frame_count).reshape(*series.shape, series.planes)
        stacks += _along_depth(frames, series.axes)
    # A stack that was written a plane at a time is so many series of one picture.
    is_flat = all(not series.axes for series in layout)
    return _stacks([Series(planes=each.planes) for each in layout], None) if is_flat else stacks


def _along_depth(frames: Any, axes: str) -> list[list[int]]:
    long = [
        at for at, axis in enumerate(axes) if frames.shape[at] > 1 and axis not in _CHANNEL_AXES
    ]
    if not long:
        return []
    # Of axes without names, the first is the likeliest not to be channels.
    at = min(long, key=lambda at: ("ZT" + axes[at]).index(axes[at]))
    stacks: list[list[int]] = np.moveaxis(frames, at, -1).reshape(-1, frames.shape[at]).tolist()
    return stacks


def _of_ome(description: bytes, count: int) -> list[list[int]]:
    stacks: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
    for number, pixels in enumerate(ome.parsed(description).getElementsByTagNameNS("*", "Pixels")):
        order = pixels.getAttribute("DimensionOrder")[:1:-1]  # the slowest axis first
        if sorted(order) != [*"CTZ"]:
            raise damaged("its OME-XML does not give the order of its axes")
        sizes = {axis: ome.number(pixels, f"Size{axis}", int) for axis in order}
        sizes["C"] = len(pixels.getElementsByTagNameNS("*", "Channel")) or sizes["C"]
        if math.prod(sizes.values()) > count:
            break
        planes = list(product(*(range(sizes[axis]) for axis in order)))
        depth = order.index("Z" if sizes["Z"] > 1 else "T")
        for run in pixels.getElementsByTagNameNS("*", "TiffData"):
            first = tuple(ome.number(run, f"First{axis}", int, "0") for axis in order)
            if first not in planes:
                raise damaged("its OME-XML lists a plane outside the stack")
            length = ome.number(run, "PlaneCount", int, "1" if run.getAttribute("IFD") else count)
            members = planes[planes.index(first) :][:length]
            for page, plane in enumerate(members, ome.number(run, "IFD", int, "0")):
                stacks[number, *plane[:depth], *plane[depth + 1 :]][plane[depth]] = page
    found = [[pages[z] for z in sorted(pages)] for pages in stacks.values()]
    if sorted(page for stack in found for page in stack) != list(range(count)):
        raise UnsupportedError(
            "its OME-XML describes other pages than these, so their depth is unknown"
        )
    return found
