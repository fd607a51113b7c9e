"""The first three stages: survey a file, decide how to decode it, and load it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

from imgops._core.kernels import watch
from imgops.batch import _formats
from imgops.batch._document import Document, Draft, Notify, Survey
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Size, turned_size
from imgops.batch._formats.codec import admitted, require_pixels
from imgops.batch._options import Options
from imgops.batch._pipeline.reuse import Original, SamePictures
from imgops.batch._steps.base import BaseStep
from imgops.batch._steps.resize import Resize


def load(
    file: BinaryIO,
    first_steps: Sequence[BaseStep | None],
    options: Options,
    to_disk: bool,
    notify: Notify,
) -> tuple[Document | Draft, Original]:
    """Return the upright document or, if it will do for the first step of every branch, a draft."""
    format = _formats.identify(file)
    with format.in_use("reading") as codec:
        reader = admitted(codec.Reader(file), options["max_pixels"], streams=to_disk)
        wanted = _draft_size(reader.survey, first_steps, options)
        if wanted and (draft := reader.draft(wanted)):
            frame = _as_stored(draft.frame) if options["no_orient"] else draft.frame
            return draft._replace(frame=frame), Original(format)
        document = reader.load(notify)
    decoded = SamePictures(document)
    document = document.map(_as_stored if options["no_orient"] else _upright)
    if options["frame"] is not None:
        document = _one_frame(document, options["frame"])
    return document, Original(format, reader.coded, decoded, SamePictures(document))


def loaded_size(file: BinaryIO, options: Options) -> Size:
    """Return the size that the first step will get, from the file's header."""
    with _formats.identify(file).in_use("surveying") as codec:
        survey = codec.Reader.peek(file)
    require_pixels(survey)
    size = survey.upright_size(options["frame"] or 0)
    return turned_size(size, survey.metadata[0].orientation) if options["no_orient"] else size


def _draft_size(
    survey: Survey, first_steps: Sequence[BaseStep | None], options: Options
) -> Size | None:
    """Return the size, as stored, that covers the result of each step, if all shrink a draft."""
    resizes = [step for step in first_steps if isinstance(step, Resize) and step.takes_draft]
    if len(resizes) < len(first_steps) or options["full_decode"] or options["frame"]:
        return None
    orientation = 1 if options["no_orient"] else survey.metadata[0].orientation
    sizes = [step.stored_size_for(survey.size, orientation) for step in resizes]
    width, height = max(width for width, _ in sizes), max(height for _, height in sizes)
    return (width, height) if width < survey.size[0] and height < survey.size[1] else None


def _one_frame(document: Document, number: int) -> Document:
    indices = document.main_frames()
    if number >= len(indices):
        raise ValueError(f"it has no frame {number}: the last is {len(indices) - 1}")
    if len(document.frames) == 1:
        return document
    return document.reduced_to(document.frames[indices[number]], indices[number])


def _as_stored(frame: Frame) -> Frame:
    watch.check()
    return replace(frame, metadata=replace(frame.metadata, orientation=1))


def _upright(frame: Frame) -> Frame:
    watch.check()  # a stream's steps may each be too quick to look for an interrupt
    return frame.upright()
