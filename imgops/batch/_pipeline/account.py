"""Comparing what a file should hold with what its own reader finds in the bytes written.

Writers therefore need not know what they lose. Whatever is missing is named, or fails the file.
"""

import math
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import GPSTAGS, IFD, TAGS

from imgops.batch._document import Document, Remark, Survey, colour
from imgops.batch._document.exif import CODING_TAGS, MAIN, MAKER_NOTE, Exif
from imgops.batch._document.metadata import Extra, ExtraKey, Metadata, Resolution
from imgops.batch._errors import DamagedError, UnsupportedError
from imgops.batch._formats import Format
from imgops.batch._formats.codec import Codec, Writing

_SRGB_CHROMATICITIES = (*colour.D65, *colour.SRGB_PRIMARIES)


def read_back(file: BinaryIO, codec: Codec) -> Survey:
    file.seek(0)
    try:
        return codec.Reader.peek(file)
    except DamagedError as error:  # but the user's file is not what is damaged
        raise RuntimeError("the output cannot be read back") from error


def losses(
    document: Document, bits: int, written: Survey, format: Format, writing: Writing
) -> list[str]:
    """Return a notice for each loss. Raises if pictures would be lost."""
    notices, options = list[str](), writing.options
    was_asked = options["format"] and options["metadata"] in ("keep", "safe")
    if writing.is_unedited and document.coding.is_lossy and not (writing.coded or was_asked):
        notice = "re-encoded, which loses some detail"
        is_slight = document.coding.jpeg_tables or options["subsampling"]  # or else asked for
        notices.append(Remark(notice) if is_slight else notice)
    meant = document.animation
    expected, found = len(document.frames), len(written.metadata)
    if meant and "animation" in format.holds and found < expected:
        notices.append(Remark("repeated frames merged, and their delays added up"))
    elif found != expected and not document.needs_tiff:  # whose inks may now make one picture
        raise UnsupportedError(f"the {format.name} would hold {found} of its {expected} pictures")
    structure = written.structure and document.structure
    if structure and not structure.is_kept_in(written.structure):
        raise UnsupportedError(f"the {format.name} would not describe its planes as they are")
    if meant and not written.animation and found > 1:
        notices.append(f"frames written as pages: {format.name} holds no delays")
    if meant and written.animation and meant.plays != written.animation.plays:
        notices.append(f"the loop count not kept in {format.name}")
    if written.bits < bits:
        notices.append(f"reduced to {written.bits} bits for {format.name}")
    # The planes of a stack share their metadata, which need be compared only once.
    pairs = zip(document.frames.metadata(), written.metadata, strict=False)
    for wanted, got in {(id(a), id(b)): (a, b) for a, b in pairs}.values():
        notices += [f"{name} not kept in {format.name}" for name in _missing(wanted, got)]
        notices += _changes(wanted.exif, got.exif, format)
        missed = (each for each in wanted.extras if each.importance)
        for extra in (each for each in missed if not _is_kept(each, got, bool(structure))):
            notices.append(extra.loss or f"{extra.name} not kept in {format.name}")
    return notices


def bits_of(document: Document) -> int:
    pictures = (frame.picture for frame in document.frames.models())
    held = max(8 if isinstance(each, Image.Image) else 8 * each.itemsize for each in pictures)
    return min(held, document.coding.bits or held)


def _is_kept(extra: Extra, got: Metadata, has_structure: bool) -> bool:
    if extra.key == ExtraKey.STRUCTURE:
        return has_structure
    is_applied = extra.key == ExtraKey.RAW_PROFILE and extra.data == got.profile
    return is_applied or any(each.name == extra.name for each in got.extras)


def _missing(wanted: Metadata, got: Metadata) -> Iterator[str]:
    if wanted.profile and got.profile != wanted.profile:
        yield "the colour profile"
    if wanted.cicp and got.cicp != wanted.cicp:
        yield "the wide-gamut or HDR colour tag"
    if wanted.png_colour != got.png_colour and not (wanted.profile or wanted.cicp):
        yield from _unlike_srgb(wanted.png_colour)
    resolution = wanted.resolution
    if resolution and not resolution.is_placeholder and not _agree(resolution, got.resolution):
        yield "resolution" if resolution.dpi else "pixel size"
    if wanted.no_data is not None and got.no_data is None:
        yield "the no-data value"
    if wanted.xmp.strip(b"\0") not in got.xmp:
        yield "XMP"
    if wanted.iptc not in got.iptc:
        yield "IPTC"
    if not all(any(a.value.strip(b"\0") in b.value for b in got.text) for a in wanted.text):
        yield "text comments"


def _unlike_srgb(chunks: dict[bytes, bytes]) -> Iterator[str]:
    if chunks.get(b"cICP", b"\1").endswith(b"\0"):
        yield "PNG's narrow range"
    if b"sRGB" in chunks:  # it overrides the other two
        return
    if b"gAMA" in chunks and abs(int.from_bytes(chunks[b"gAMA"]) / 1e5 - 1 / 2.2) > 0.01:
        yield "PNG's gamma"
    if len(chunks.get(b"cHRM", b"")) == 32:
        stated = np.frombuffer(chunks[b"cHRM"], ">u4") / 1e5
        if not np.allclose(stated, _SRGB_CHROMATICITIES, atol=0.005):
            yield "PNG's primary colours"


def _agree(wanted: Resolution, got: Resolution | None) -> bool:
    if got is None:
        return False
    if wanted.dpi and got.dpi:  # JPEG rounds to whole dots
        return all(abs(a - b) < 0.51 for a, b in zip(wanted.dpi, got.dpi, strict=True))
    sides = ((wanted.across, got.across), (wanted.down, got.down))
    return wanted.unit == got.unit and all(math.isclose(*side, rel_tol=1e-3) for side in sides)


def _changes(wanted: Exif, got: Exif, format: Format) -> Iterator[str]:
    found = got.in_order(wanted.order).fields
    lost = [
        key
        for key, field in wanted.fields.items()
        if not (key[0] == MAIN and key[1] in CODING_TAGS)
        and field.data.strip(b"\0 ")
        and (key not in found or found[key].data.strip(b"\0 ") != field.data.strip(b"\0 "))
    ]
    if lost and not got:
        yield f"EXIF not kept in {format.name}"
    elif lost:
        names = (
            (GPSTAGS if name == IFD.GPSInfo else TAGS).get(tag, hex(tag)) for name, tag in lost
        )
        yield f"EXIF tags not kept in {format.name}: {', '.join(names)}"
    note = wanted.fields.get(MAKER_NOTE)
    if note and MAKER_NOTE in found and found[MAKER_NOTE].offset != note.offset:
        yield "the maker note has moved, which may break the offsets inside it"
