"""A worker's task: read one file, run the steps, and stage each output."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from imgops.batch import _formats
from imgops.batch._document import Document, Frame, Reading, Shrink, TooManyPixelsError
from imgops.batch._document.pictures import (
    Picture,
    Step,
    as_picture,
    expand_palette,
    has_palette,
    size_of,
)
from imgops.batch._formats import Format
from imgops.batch._formats.adapt import adapt
from imgops.batch._jobs import staging
from imgops.batch._jobs.result import explain
from imgops.batch._options import Options
from imgops.batch._steps.effect import Effect, effect_of


class Outcome(NamedTuple):
    staged: Path | None = None
    error: str | None = None
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Converter:
    """All that a worker needs. `recipes` has the steps for each subfolder of the output."""

    recipes: Mapping[str, Sequence[Step]]
    options: Options

    def __call__(self, source: Path, targets: Mapping[str, Path]) -> dict[str, Outcome]:
        # Codecs and users' steps may raise anything, and no file's failure may stop the others.
        try:
            format, document = _formats.read(
                source, Reading(self.options.max_pixels, self._shrink())
            )
        except Exception as error:
            return dict.fromkeys(targets, Outcome(error=explain(error)))
        outcomes = {}
        for recipe, target in targets.items():
            try:
                outcomes[recipe] = self._stage(
                    self._process(document, self.recipes[recipe]), format, target
                )
            except Exception as error:
                outcomes[recipe] = Outcome(error=explain(error))
        return outcomes

    def _shrink(self) -> Shrink | None:
        steps, *other_recipes = self.recipes.values()
        if self.options.full_decode or other_recipes or not steps:
            return None
        effect = effect_of(steps[0])
        if effect.size_for and effect.smooth_filter:
            return Shrink(effect.size_for, effect.smooth_filter)
        return None

    def _process(self, document: Document, steps: Sequence[Step]) -> Document:
        frames = list(document.frames)
        for step in steps[1:] if document.already_shrunk else steps:
            effect = effect_of(step)
            if effect.size_for:
                sizes = (effect.size_for(size_of(frame.picture)) for frame in frames)
                if sum(width * height for width, height in sizes) > self.options.max_pixels:
                    raise TooManyPixelsError(self.options.max_pixels, "the result would have")
            for index, frame in enumerate(frames):
                frames[index] = _apply(step, effect, frame)
        notices = list(document.notices)
        if has_palette(document.frames[0].picture) and not has_palette(frames[0].picture):
            notices.append("palette indices not kept: the steps worked on the colours")
        return replace(document, frames=frames, notices=notices)

    def _stage(self, document: Document, source_format: Format, target: Path) -> Outcome:
        # In place, a misnamed file stays what it is: going by the name could cost depth or alpha.
        by_name = None if self.options.in_place else _formats.for_suffix(target.suffix)
        format = by_name or source_format
        if format != source_format and not self.options.format:
            document.notices.append(f"a {source_format.name} file, written as its name says")
        if format != source_format and document.untransferable:
            document.notices.append(f"{document.untransferable} not kept in {format.name}")
        adapt(document, format, self.options)
        data = format.codec().write(document, self.options)
        try:
            staged = staging.stage(data, target)
        except OSError as error:
            raise OSError(f"cannot write in {target.parent}: {explain(error)}") from error
        return Outcome(staged, notices=tuple(dict.fromkeys(document.notices)))


def _apply(step: Step, effect: Effect, frame: Frame) -> Frame:
    picture = frame.picture if effect.keeps_palette else expand_palette(frame.picture)
    result = as_picture(step(picture), like=picture)
    metadata = frame.metadata
    if effect.rescales:
        metadata = metadata.resized(size_of(picture), size_of(result))
    return replace(frame, picture=result, metadata=metadata)


def read(path: str | os.PathLike[str], *, max_pixels: int = Options.max_pixels) -> Picture:
    """Read a file of one picture as a step would get it: upright, and at its full depth.

    Parameters
    ----------
    path : str or path
    max_pixels : int, default 500 million
        Refuse a larger picture.

    Returns
    -------
    Image or array
        An Image for up to 8 bits a sample, with any palette expanded; otherwise an array.

    Raises
    ------
    ValueError
        If the file cannot be read, or holds several pictures.

    Examples
    --------
    >>> import numpy as np
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.fromarray(np.array([[0, 60000]], np.uint16)).save("gain.png")
    >>> batch.read("gain.png")
    array([[    0, 60000]], dtype=uint16)
    """
    try:
        with _formats.pixel_limit(max_pixels):
            _, document = _formats.read(Path(path), Reading(max_pixels))
    except (OSError, ValueError) as error:
        raise ValueError(f"{os.fspath(path)}: {explain(error)}") from error
    if len(document.frames) > 1:
        raise ValueError(f"{os.fspath(path)}: has {len(document.frames)} pictures, not one")
    return expand_palette(document.frames[0].picture)
