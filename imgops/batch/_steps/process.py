"""Running steps over a document, with its metadata following what they do."""

from collections.abc import Sequence
from dataclasses import replace

from PIL import Image

from imgops.batch._document import Document, Frame, TooManyPixelsError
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
)
from imgops.batch._steps.effect import Effect, effect_of

_UNKNOWN_SCALE = "resolution left as it was: a step changed the size, by cropping or by resizing"


def process(source: Document, steps: Sequence[Step], max_pixels: int, is_shared: bool) -> Document:
    """Return a new document. If others share `source`, no step gets a chance to alter it."""
    document = replace(source, frames=list(source.frames), notices=list(source.notices))
    is_untouched = not source.already_shrunk
    for step in steps[1:] if source.already_shrunk else steps:
        effect = effect_of(step)
        if effect.size_for:
            sizes = (effect.size_for(size_of(frame.picture)) for frame in document.frames)
            if sum(width * height for width, height in sizes) > max_pixels:
                raise TooManyPixelsError(max_pixels, "the result would have")
        for index, frame in enumerate(document.frames):
            picture = frame.picture if effect.keeps_palette else expand_palette(frame.picture)
            if is_shared and effect.is_foreign and picture is source.frames[index].picture:
                picture = picture.copy()
            result = _call(step, effect, picture)
            is_untouched &= result is frame.picture and not effect.is_foreign
            metadata = _following(frame, size_of(result), effect, document.notices)
            document.frames[index] = replace(frame, picture=result, metadata=metadata)
    if has_palette(source.frames[0].picture) and not has_palette(document.frames[0].picture):
        document.notices.append("palette indices not kept: the steps worked on the colours")
    document.is_transcribed = is_untouched
    document.coded = document.coded if is_untouched else None
    return document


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
    if new == old:
        return metadata
    if effect.rescales:
        return metadata.rescaled(old, new)
    is_calibrated = metadata.resolution or metadata.carried("OME")
    if is_calibrated and is_proportional(old, new):
        notices.append(_UNKNOWN_SCALE)
    return metadata.reframed(is_transposed=new == old[::-1])
