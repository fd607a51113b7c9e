"""The first three stages: survey a file, decide how to decode it, and load it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

from imgops.batch import _formats
from imgops.batch._document import Document, Draft, Notify, Survey
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Size, is_deep
from imgops.batch._formats import pillow
from imgops.batch._formats.codec import admitted
from imgops.batch._options import Options
from imgops.batch._pipeline.depth import as_uint16
from imgops.batch._pipeline.reuse import Original, SamePictures
from imgops.batch._steps.base import BaseStep
from imgops.batch._steps.resize import Resize
from imgops.batch._terms import term


def load(
    file: BinaryIO, first_steps: Sequence[BaseStep | None], options: Options, notify: Notify
) -> tuple[Document | Draft, Original]:
    """Return the upright document or, if it will do for the first step of every branch, a draft."""
    format = _formats.identify(file)
    with format.in_use("reading") as codec:
        reader = admitted(codec.Reader(file), options["max_pixels"])
        wanted = _draft_size(reader.survey, first_steps, options)
        if wanted and (draft := reader.draft(wanted)):
            return draft, Original(format)
        document = reader.load(notify)
    decoded = SamePictures(document)
    document = document.map(Frame.upright)
    if options["frame"] is not None:
        document = _one_frame(document, options["frame"])
    original = Original(format, reader.coded, decoded, SamePictures(document))
    return _in_eight_bits(document, notify) if options["depth"] else document, original


def _draft_size(
    survey: Survey, first_steps: Sequence[BaseStep | None], options: Options
) -> Size | None:
    """Return the size, as stored, that covers the result of each step, if all take a draft."""
    resizes = [step for step in first_steps if isinstance(step, Resize) and step.takes_draft]
    if len(resizes) < len(first_steps) or options["full_decode"] or options["frame"]:
        return None
    sizes = [step.stored_size_for(survey.size, survey.metadata[0].orientation) for step in resizes]
    return max(width for width, _ in sizes), max(height for _, height in sizes)


def _one_frame(document: Document, number: int) -> Document:
    indices = document.main_frames()
    if number >= len(indices):
        raise ValueError(f"it has no frame {number}: the last is {len(indices) - 1}")
    if len(document.frames) == 1:
        return document
    return document.reduced_to(document.frames[indices[number]])


def _in_eight_bits(document: Document, notify: Notify) -> Document:
    def reduced(frame: Frame) -> Frame:
        if not is_deep(frame.picture):
            return frame
        deep = as_uint16(frame.picture, "8 bits", notify, f"leave out {term('depth')}")
        return replace(frame, picture=pillow.eight_bits(deep))

    return replace(document.map(reduced), coding=replace(document.coding, bits=None))
