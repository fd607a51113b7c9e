"""Running steps over a document, with its metadata following what they do."""

from collections.abc import Sequence
from dataclasses import replace

from PIL import Image

import imgops
from imgops.batch._document import Document, Frame, TooManyPixelsError, upright
from imgops.batch._document.lazy import Lazy, remade
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Picture,
    Size,
    Step,
    as_picture,
    expand_palette,
    has_palette,
    is_proportional,
    size_of,
    turned_size,
)
from imgops.batch._steps import stacks
from imgops.batch._steps.effect import Effect, effect_of

_UNKNOWN_SCALE = "resolution left as it was: a step changed the size, by cropping or by resizing"


def process(source: Document, steps: Sequence[Step], max_pixels: int, is_shared: bool) -> Document:
    """Return a new document. If others share `source`, no step gets a chance to alter it."""
    document = replace(source, notices=list(source.notices))
    for step in steps:
        before, effect = document.frames, effect_of(step)
        if document.draft:
            document.frames, document.draft = [_from_draft(document, effect)], None
        elif effect.depth:
            document.frames = stacks.filtered(document, effect.depth)
        else:
            _admit(before, effect, max_pixels)
            document.frames = _each(before, step, effect, is_shared, document.notices)
        if effect.is_foreign or not _are_the_same(before, document.frames):
            document.coded, document.is_transcribed = None, False
    if has_palette(source.frames[0].picture) and not has_palette(document.frames[0].picture):
        document.notices.append("palette indices not kept: the steps worked on the colours")
    return document


def _are_the_same(before: Sequence[Frame], after: Sequence[Frame]) -> bool:
    pairs = zip(before, after, strict=True)
    return not isinstance(after, Lazy) and all(old.picture is new.picture for old, new in pairs)


def _from_draft(document: Document, effect: Effect) -> Frame:
    """Sizes are meant for the upright picture, but turning is cheaper after shrinking."""
    assert document.draft and effect.size_for and effect.smooth_filter
    (frame,), (full_size, box) = document.frames, document.draft
    orientation = frame.metadata.orientation
    size = turned_size(effect.size_for(turned_size(full_size, orientation)), orientation)
    picture = imgops.resize(frame.picture, size, effect.smooth_filter, box=box)
    return upright(Frame(picture, frame.metadata.rescaled(full_size, size)))


def _admit(frames: Sequence[Frame], effect: Effect, max_pixels: int) -> None:
    if effect.size_for:
        known = [frames[0]] * len(frames) if isinstance(frames, Lazy) else frames  # of one size
        sizes = (effect.size_for(size_of(frame.picture)) for frame in known)
        if sum(width * height for width, height in sizes) > max_pixels:
            raise TooManyPixelsError(max_pixels, "the result would have")


def _each(
    frames: Sequence[Frame], step: Step, effect: Effect, is_shared: bool, notices: list[str]
) -> Sequence[Frame]:
    def make(index: int) -> Frame:
        frame = frames[index]
        picture = frame.picture if effect.keeps_palette else expand_palette(frame.picture)
        if effect.is_foreign and (is_shared or isinstance(frames, Lazy)):
            picture = picture.copy()
        own = effect.in_profile(frame.metadata.profile_for(picture)) if effect.in_profile else step
        result = _call(own, effect, picture)
        metadata = _following(frame, size_of(result), effect, notices)
        return replace(frame, picture=result, metadata=metadata)

    return remade(frames, make)


def _call(step: Step, effect: Effect, picture: Picture) -> Picture:
    try:
        result = step(picture)
    except (AttributeError, TypeError, ValueError) as error:
        if effect.is_foreign and not isinstance(picture, Image.Image):
            raise ValueError(
                f"a step failed on a NumPy array, which it gets instead of an Image when a file"
                f" has more than 8 bits a sample (this one is {picture.dtype}): {error}"
            ) from error
        if isinstance(error, TypeError) and not isinstance(picture, Image.Image):
            raise ValueError(f"a step cannot take {picture.dtype} samples") from error
        raise
    return as_picture(result, like=picture)


def _following(frame: Frame, new: Size, effect: Effect, notices: list[str]) -> Metadata:
    old, metadata = size_of(frame.picture), frame.metadata
    if effect.follow:
        return effect.follow(metadata, old, new)
    if new == old:
        return metadata
    is_calibrated = metadata.resolution or metadata.carried("OME")
    if is_calibrated and is_proportional(old, new):
        notices.append(_UNKNOWN_SCALE)
    return metadata.reframed(is_transposed=new == old[::-1])
