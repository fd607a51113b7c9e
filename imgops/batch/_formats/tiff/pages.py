"""Which of a TIFF's pages are pictures, and which are their masks and previews."""

from typing import Any, NamedTuple

from tifffile import PHOTOMETRIC

from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats.tiff import integrity

COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}


class Pages(NamedTuple):
    pictures: list[Any]
    masks: dict[int, Any]  # by the index of their picture's page
    previews: list[Any]


def sort(pages: list[Any]) -> Pages:
    """Go by the flags. A flagged page that is no smaller than the pictures is kept as one."""
    if pages[0].is_reduced and pages[0].subifds:
        raise UnsupportedError("its main picture is camera raw data, which is not supported")
    with integrity.reading():
        nested = [inner.aspage() for page in pages for inner in page.pages or ()]
    for page in (*pages, *nested):
        integrity.require_sound_tags(page)
    largest = max((_area(page) for page in pages if not page.is_reduced), default=0)
    if not all(page.is_reduced and _area(page) < largest for page in nested):
        raise UnsupportedError("it has pictures in SubIFDs, which cannot be kept")
    found = Pages([], {}, nested)
    for page in pages:
        if page.is_reduced and _area(page) < largest:
            found.previews.append(page)
        elif page.is_mask or page.photometric == PHOTOMETRIC.MASK:
            owner = found.pictures[-1] if found.pictures else None
            if owner is None or owner.index in found.masks or not _can_mask(page, owner):
                raise UnsupportedError("it has a kind of mask that is not supported")
            found.masks[owner.index] = page
        else:
            _require_supported(page)
            found.pictures.append(page)
    if not found.pictures:
        raise damaged("it has no picture")
    return found


def _area(page: Any) -> int:
    return int(page.imagewidth * page.imagelength)


def _can_mask(mask: Any, page: Any) -> bool:
    """It becomes the picture's alpha."""
    return bool(
        mask.shaped == (1, 1, page.imagelength, page.imagewidth, 1)
        and mask.dtype == bool
        and page.imagedepth == 1
        and page.dtype.kind in "iuf"
        and page.photometric != PHOTOMETRIC.SEPARATED
        and not any(page.extrasamples)
    )


def _require_supported(page: Any) -> None:
    if page.photometric not in COLOUR_SAMPLES:
        name = getattr(page.photometric, "name", page.photometric)
        raise UnsupportedError(f"TIFF in the colour space {name} is not supported")
    if page.size == 0 or page.samplesperpixel < COLOUR_SAMPLES[page.photometric]:
        raise damaged("a page lacks its pixels, or some of their colours")
    if page.dtype is None or (page.bitspersample == 1 and page.samplesperpixel > 1):
        raise UnsupportedError(f"its kind of {page.bitspersample}-bit sample is not supported")
    if page.photometric == PHOTOMETRIC.PALETTE and page.samplesperpixel > 1:
        raise UnsupportedError("TIFF with both a palette and alpha is not supported")
