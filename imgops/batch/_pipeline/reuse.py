"""The one decision on whether an output may have the source's coded pixels, or its quality.

No stage reports that it changed the pixels, so none can forget to. Pictures are never altered, and
the decision looks at whether they are still the very objects that were loaded.
"""

import weakref
from typing import Any, NamedTuple

from imgops.batch._document import Document, Notify
from imgops.batch._formats import Format
from imgops.batch._formats.codec import Writing
from imgops.batch._options import Options, controls_of, quality_for


class SamePictures:
    """It recognises a document's pictures later, and does not keep them in memory."""

    def __init__(self, document: Document) -> None:
        held = () if document.frames.is_streamed else document.frames
        self._pictures = [weakref.ref(frame.picture) for frame in held]

    def are_in(self, document: Document) -> bool:
        return len(self._pictures) == len(document.frames) and all(
            known() is frame.picture
            for known, frame in zip(self._pictures, document.frames, strict=True)
        )


class Original(NamedTuple):
    """What is remembered of a source. A draft leaves only its format."""

    format: Format
    coded: Any = None
    decoded: SamePictures | None = None  # the pictures that `coded` holds
    upright: SamePictures | None = None  # and the same, turned as they are shown


def decide(
    original: Original,
    edited: Document,
    fitted: Document,
    only_moved: bool,
    format: Format,
    options: Options,
    notify: Notify,
) -> Writing:
    """`edited` is the result of the steps, and `fitted` is that converted for the format.

    `only_moved` says that the steps did no more than crop, turn or mirror.
    """
    controls = {name for name in controls_of(options) if name in format.controls}
    if not edited.coding.is_lossy:
        controls -= {"lossless"}  # it asks for what the source already is
    is_same_kind = format == original.format and not (
        quality_for(options, format) or controls & {"colors", "lossless"}
    )
    is_unedited = is_same_kind and bool(original.upright and original.upright.are_in(edited))
    recodes = controls or (options["effort"] is not None and not edited.coding.is_lossy)
    copies = is_unedited and not recodes and original.decoded and original.decoded.are_in(fitted)
    keeps_quality = is_unedited or (is_same_kind and (only_moved or options["in_place"]))
    coded = original.coded if copies else None
    return Writing(options, notify, format, coded, keeps_quality, is_unedited)
