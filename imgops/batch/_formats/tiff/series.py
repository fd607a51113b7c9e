"""How a TIFF file's pages form stacks, and how their samples become a flat list of frames."""

import math
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from imgops.batch._document.pictures import is_proportional
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats.tiff import integrity

_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}

Kind = Literal["page", "imagej", "shaped"]


@dataclass(frozen=True)
class Series:
    """One page, or a stack of like pages."""

    kind: Kind = "page"
    shape: tuple[int, ...] = ()  # of the stack, without the picture's own axes
    axes: str = ""
    # The samples that make a picture come first. Each of the others becomes a grey frame.
    planes: int = 1
    plane_tags: dict[str, Any] = field(default_factory=dict)  # if none of them make a picture
    channel_kinds: tuple[int, ...] = ()  # ExtraSamples, for those that follow a picture
    is_planar: bool = False
    is_compressed: bool = True
    is_deep: bool = False
    was_inverted: bool = False
    properties: dict[str, Any] = field(default_factory=dict)  # ImageJ's, or tifffile's
    colormap: Any = None  # ImageJ's display table; the samples are measurements, not indices

    @property
    def frame_count(self) -> int:
        return math.prod(self.shape) * self.planes


class Part(NamedTuple):
    """What is decoded at once."""

    pages: list[Any]
    series: Series
    run: Any  # tifffile's series, if the planes follow the first without pages of their own

    @property
    def page(self) -> Any:
        """The one that describes them all."""
        return self.pages[0]

    @property
    def has_zero_as_white(self) -> bool:
        return self.page.photometric == PHOTOMETRIC.MINISWHITE and not self.series.plane_tags

    @property
    def holds_measurements(self) -> bool:
        return self.series.kind != "page" or self.page.is_ome or self.page.dtype.kind in "if"


def parts_of(tiff: Any, pages: list[Any]) -> tuple[list[Part], bool]:
    """Account for every page. Also tell whether some are previews, which are left out."""
    first = pages[0]
    if first.is_reduced and first.subifds:
        raise UnsupportedError("its main picture is camera raw data, which is not supported")
    with integrity.reading():
        nested = [(page, inner.aspage()) for page in pages for inner in page.pages or ()]
    for page in (*pages, *(inner for _, inner in nested)):
        integrity.require_sound_tags(page)
    if not all(_is_preview(inner, page, needs_flag=False) for page, inner in nested):
        raise UnsupportedError("it has pictures in SubIFDs, which cannot be kept")
    for page in pages:
        _require_supported(page)
    if stacks := _stacks(tiff, pages):
        return stacks, bool(nested)
    kept = [page for page in pages if first.is_reduced or not _is_preview(page, first)]
    return [_part([page], page) for page in kept], bool(nested) or len(kept) < len(pages)


def _stacks(tiff: Any, pages: list[Any]) -> list[Part]:
    """Return none unless they explain every page, which they may not after tiffcp."""
    first = pages[0]
    kind: Kind = "page"
    described: list[dict[str, Any]]
    if tiff.is_stk:
        described = [{}]
    elif tiff.is_imagej:
        with integrity.reading():
            kind, described = "imagej", [tiff.imagej_metadata]
        if not isinstance(planes := described[0].get("images", 1), (int, float)):
            raise damaged("its ImageJ description is corrupt")
        is_extract = planes > len(pages) and _was_rewritten(pages)
        if planes < len(pages) or is_extract or (first.is_ome and planes == len(pages)):
            return []
        if sum(stack.size for stack in _series(tiff)) < planes * first.size:
            raise damaged("the ImageJ stack is truncated")
    elif tiff.is_shaped and all(stack.kind == "shaped" for stack in _series(tiff)):
        with integrity.reading():
            kind, described = "shaped", tiff.shaped_metadata
    else:
        return []
    parts, remaining = [], iter(pages)
    for stack, properties in zip(_series(tiff), described, strict=False):
        if stack.keyframe.is_subifd:
            continue
        count = stack.size // stack.keyframe.size
        is_run = stack.is_truncated and (kind != "shaped" or properties.get("truncated"))
        count = 1 if is_run and count != len(pages) else count
        members = list(islice(remaining, count))
        if len(members) < count and not _was_rewritten(pages):
            raise damaged("some pages of a stack are missing")
        if len(members) < count or len({(page.shaped, page.dtype) for page in members}) != 1:
            return []
        parts.append(_part(members, stack, kind, properties))
    if next(remaining, None) is None:
        return parts
    if any(part.run is not None for part in parts):
        raise UnsupportedError("it has both pages and planes without pages, which cannot be kept")
    return []


def _series(tiff: Any) -> list[Any]:
    with integrity.reading():
        return list(tiff.series)


def _was_rewritten(pages: list[Any]) -> bool:
    """Tell pages that libtiff took from a stack, description and all, from a stack that is cut.

    It puts each page's tags after its samples, so a whole file ends with the last page's tags.
    """
    last, size = pages[-1], pages[-1].parent.filehandle.size
    end = max(tag.valueoffset + max(tag.valuebytecount, 8) for tag in last.tags)
    return all(page.offset > page.dataoffsets[0] for page in pages) and size <= end + 16


def _is_preview(page: Any, of: Any, needs_flag: bool = True) -> bool:
    size, full = (page.imagewidth, page.imagelength), (of.imagewidth, of.imagelength)
    is_copy = page.is_reduced or (not needs_flag and is_proportional(full, size))
    return bool(is_copy and math.prod(size) < math.prod(full))


def _require_supported(page: Any) -> None:
    if page.photometric not in _COLOUR_SAMPLES:
        name = getattr(page.photometric, "name", page.photometric)
        raise UnsupportedError(f"TIFF in the colour space {name} is not supported")
    if page.size == 0 or page.samplesperpixel < _COLOUR_SAMPLES[page.photometric]:
        raise damaged("a page lacks its pixels, or some of their colours")
    if page.dtype is None or (page.bitspersample == 1 and page.samplesperpixel > 1):
        raise UnsupportedError(f"its kind of {page.bitspersample}-bit sample is not supported")


def _part(pages: list[Any], source: Any, kind: Kind = "page", properties: Any = None) -> Part:
    page = pages[0]
    count = source.size // (page.imagewidth * page.imagelength * page.samplesperpixel)
    prefixes = (source.shape[:length] for length in range(len(source.shape)))
    shape = next((prefix for prefix in prefixes if math.prod(prefix) == count), (count,))
    in_picture = _samples_in_picture(page)
    channels = page.samplesperpixel - (in_picture or 1)
    kinds = (EXTRASAMPLE.UNSPECIFIED,) * channels + page.extrasamples
    series = Series(
        kind,
        shape,
        source.axes[: len(shape)],
        planes=1 + channels,
        plane_tags={}
        if in_picture
        else {"photometric": page.photometric, "extrasamples": page.extrasamples},
        channel_kinds=kinds[len(kinds) - channels :],
        is_planar=page.shaped[0] > 1,
        is_compressed=page.compression != COMPRESSION.NONE,
        is_deep=page.dtype.itemsize > 1,
        properties=properties or {},
        colormap=page.colormap if kind == "imagej" else None,
    )
    part = Part(pages, series, source if source.size > len(pages) * page.size else None)
    was_inverted = part.has_zero_as_white and not part.holds_measurements
    return part._replace(series=replace(series, was_inverted=was_inverted))


def _samples_in_picture(page: Any) -> int:
    """Count the colours and the alpha, or return 0 if the samples are only separate planes."""
    colours = _COLOUR_SAMPLES[page.photometric]
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return colours if page.dtype == np.uint8 else 0
    extra = page.samplesperpixel - colours
    is_named = page.extrasamples[0] != EXTRASAMPLE.UNSPECIFIED if page.extrasamples else extra == 1
    has_alpha = bool(extra and is_named)
    return colours + has_alpha if colours > 1 or extra == has_alpha else 0
