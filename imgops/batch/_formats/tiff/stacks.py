"""Which pages form stacks. Their axes are those of tifffile's series."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from imgops.batch._errors import DamagedError, UnsupportedError, damaged
from imgops.batch._formats.tiff import geo, imagej, integrity, scanimage
from imgops.batch._formats.tiff.pages import Pages
from imgops.batch._formats.tiff.series import Part, Series, part_of

# Their own descriptions cannot be written, so tifffile's states their axes instead.
_MAKERS = ("lsm", "fluoview", "sis", "nih")
_INSTRUMENTS = (*_MAKERS, "stk", "ome", "imagej", "shaped", "scanimage", "micromanager")


def parts_of(tiff: Any, pages: Pages) -> list[Part]:
    """Account for every picture."""
    first = pages.pictures[0]
    with integrity.reading():
        is_data = any(getattr(first, f"is_{kind}") for kind in _INSTRUMENTS)
    plain = Series(is_data=is_data or any(tag in first.tags for tag in geo.OF_DATA))
    stacks = _stacks(tiff, pages, plain) if first.index == 0 and not pages.masks else []
    masks = pages.masks
    return stacks or [
        part_of([page], page, plain, masks.get(page.index)) for page in pages.pictures
    ]


def _stacks(tiff: Any, found: Pages, plain: Series) -> list[Part]:
    """Return none unless they explain every page, which they may not after tiffcp."""
    pages, first = found.pictures, found.pictures[0]
    if first.is_stk:
        return _explained(tiff, found, [replace(plain, kind="shaped")])
    if first.is_imagej:
        settings = imagej.Settings.of(first)
        planes = settings.number("images", 1)
        if planes is None:
            raise damaged("its ImageJ description is corrupt")
        is_extract = planes > len(pages) and (first.is_ome or _was_rewritten(pages))
        if planes < len(pages) or is_extract:
            return []
        known = replace(plain, kind="imagej", imagej=settings)
        if planes == 1 and found.previews:  # tifffile would count them as planes
            return [part_of(pages, first, known)]
        if sum(stack.size for stack in _series(tiff)) < planes * first.size:
            raise damaged("the ImageJ stack is truncated")
        return _explained(tiff, found, [known])
    if first.is_shaped and all(stack.kind == "shaped" for stack in _series(tiff)):
        with integrity.reading():
            described = tiff.shaped_metadata
        stacks = [replace(plain, kind="shaped", properties=each) for each in described]
        return _explained(tiff, found, stacks)
    if first.is_scanimage and len(pages) > 1 and _are_alike(pages):
        with integrity.reading():
            tiff.is_scanimage = True
        part = part_of(pages, first, replace(plain, kind="scanimage"))
        shape, axes = scanimage.axes_of(_series(tiff)[0], first, len(pages))
        header = scanimage.header_of(tiff)
        return [Part(pages, replace(part.series, shape=shape, axes=axes, header=header))]
    if any(getattr(first, f"is_{kind}") for kind in _MAKERS):
        with suppress(DamagedError):  # the pages are whole, whatever the maker's tag says
            known = replace(plain, kind="shaped", properties={"axes": ""})
            return _explained(tiff, found, [known])
    return []


def _explained(tiff: Any, found: Pages, described: list[Series]) -> list[Part]:
    pages, previews = found.pictures, {page.offset for page in found.previews}
    parts, remaining = [], iter(pages)
    for stack, known in zip(_series(tiff), described, strict=False):
        if stack.keyframe.offset in previews:
            continue
        count = stack.size // stack.keyframe.size
        is_run = stack.is_truncated and (stack.kind != "shaped" or "truncated" in known.properties)
        count = 1 if is_run and count != len(pages) else count
        members = list(islice(remaining, count))
        if len(members) < count and not (pages[0].is_ome or _was_rewritten(pages)):
            raise damaged("some pages of a stack are missing")
        if len(members) < count or not _are_alike(members):
            return []
        if members[0].shaped != stack.keyframe.shaped or stack.size % members[0].size:
            return []
        parts.append(part_of(members, stack, known))
    if next(remaining, None) is None:
        return parts
    if any(part.run is not None for part in parts):
        raise UnsupportedError("it has both pages and planes without pages, which cannot be kept")
    return []


def _series(tiff: Any) -> list[Any]:
    with integrity.reading():
        series = list(tiff.series)
    if not all(integrity.are_counts(each.shape) and each.keyframe.size for each in series):
        raise damaged("the description of its stack is corrupt")
    return series


def _are_alike(pages: list[Any]) -> bool:
    return len({(page.shaped, page.dtype) for page in pages}) == 1


def _was_rewritten(pages: list[Any]) -> bool:
    """Tell pages that libtiff took from a stack, description and all, from a stack that is cut.

    It puts each page's tags after its samples, so a whole file ends with the last page's tags.
    """
    last, size = pages[-1], pages[-1].parent.filehandle.size
    end = max(tag.valueoffset + max(tag.valuebytecount, 8) for tag in last.tags)
    return all(page.offset > page.dataoffsets[0] for page in pages) and size <= end + 16
