"""A worker's task: read one file, run the steps, and stage each output."""

import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from imgops.batch import _formats
from imgops.batch._document import Document, Reading, Shrink
from imgops.batch._document.pictures import Picture, Step, expand_palette
from imgops.batch._formats import Format, account
from imgops.batch._formats.adapt import adapt
from imgops.batch._jobs import side_inputs
from imgops.batch._jobs.result import explain
from imgops.batch._jobs.staging import Stage
from imgops.batch._options import Options
from imgops.batch._steps.effect import effect_of
from imgops.batch._steps.process import process


class Outcome(NamedTuple):
    staged: Path | None = None
    error: str | None = None
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Converter:
    """All that a worker needs. `recipes` has the steps for each subfolder of the output."""

    recipes: Mapping[str, Sequence[Step]]
    options: Options
    stage: Stage

    def __call__(self, source: Path, targets: Mapping[str, Path]) -> dict[str, Outcome]:
        # Codecs and users' steps may raise anything, and no file's failure may stop the others.
        max_pixels = self.options.max_pixels
        try:
            format, document = _formats.read(source, Reading(max_pixels, self._shrink()))
        except Exception as error:
            return dict.fromkeys(targets, Outcome(error=explain(error)))
        outcomes = {}
        for recipe, target in targets.items():
            try:
                result = process(document, self.recipes[recipe], max_pixels, len(targets) > 1)
                outcomes[recipe] = self._stage(result, format, target)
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

    def _stage(self, document: Document, source_format: Format, target: Path) -> Outcome:
        # In place, a misnamed file stays what it is: going by the name could cost depth or alpha.
        by_name = None if self.options.in_place else _formats.for_suffix(target.suffix)
        format = by_name or source_format
        if format != source_format and not self.options.format:
            document.notices.append(f"a {source_format.name} file, written as its name says")
        if format != source_format or self.options.quality:
            document = replace(document, coded=None, is_transcribed=False)
        data = _encode(document, format, self.options)
        try:
            staged = self.stage.write(data, target)
        except OSError as error:
            raise OSError(f"cannot write in {target.parent}: {explain(error)}") from error
        return Outcome(staged, notices=tuple(dict.fromkeys(document.notices)))


def _encode(document: Document, format: Format, options: Options) -> bytes:
    with format.in_use("writing") as codec:
        adapt(document, format, options)
        data = codec.write(document, options)
        written = codec.survey(io.BytesIO(data))
    was_asked = options.format and options.metadata == "keep"
    if document.is_transcribed and document.is_lossy and not (document.coded or was_asked):
        document.notices.append("re-encoded, which loses some detail")
    document.notices += account.differences(document, written, format, options.in_place)
    return data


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
        _, document = _formats.read(Path(path), Reading(side_inputs.note(path, max_pixels)))
    except (OSError, ValueError) as error:
        raise ValueError(f"{os.fspath(path)}: {explain(error)}") from error
    if len(document.frames) > 1:
        raise ValueError(f"{os.fspath(path)}: has {len(document.frames)} pictures, not one")
    return expand_palette(document.frames[0].picture)
