"""A worker's task: read one file, run the steps, and stage each output."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from imgops.batch import _formats
from imgops.batch._document import Frame, Reading
from imgops.batch._document.pictures import Picture, Size, expand_palette
from imgops.batch._jobs import side_inputs
from imgops.batch._jobs.branches import Branch, Recipe
from imgops.batch._jobs.pipeline import Pipeline
from imgops.batch._jobs.result import explain
from imgops.batch._jobs.staging import Stage
from imgops.batch._options import STANDARD_STREAM, Options


class Outcome(NamedTuple):
    staged: Path | bytes | None = None  # the bytes themselves, for standard output
    error: str | None = None
    notices: tuple[str, ...] = ()
    size: Size = (0, 0)
    length: int = 0


@dataclass(frozen=True)
class Converter:
    """All that a worker needs. `recipes` has the steps for each subfolder of the output."""

    recipes: Mapping[str, Recipe]
    options: Options
    stage: Stage
    piped: bytes | None = None  # the one source, if it came from standard input

    def __call__(self, source: Path, targets: Mapping[Branch, Path]) -> dict[Branch, Outcome]:
        # Codecs and users' steps may raise anything, and no file's failure may stop the others.
        try:
            with _formats.opened(source) if self.piped is None else io.BytesIO(self.piped) as file:
                pipeline = Pipeline(file, self.recipes, targets, self.options)
                return {
                    branch: self._outcome(pipeline, branch, targets[branch]) for branch in targets
                }
        except Exception as error:
            return dict.fromkeys(targets, Outcome(error=explain(error)))

    def _outcome(self, pipeline: Pipeline, branch: Branch, target: Path) -> Outcome:
        # In place, a misnamed file stays what it is: going by the name could cost depth or alpha.
        by_name = None if self.options.in_place else _formats.for_suffix(target.suffix)
        format = _formats.named(branch.format) if branch.format else by_name or pipeline.format
        try:
            # Only a lazy stack goes straight to the disk, so a file that fails makes no folder.
            if self.options.to == STANDARD_STREAM or not pipeline.streams:
                size, notices = pipeline.write(branch, format, held := io.BytesIO())
                data = held.getvalue()
                if self.options.to == STANDARD_STREAM:
                    return Outcome(data, None, notices, size, len(data))
            try:
                with self.stage.opened(target) as file:
                    if pipeline.streams:
                        size, notices = pipeline.write(branch, format, file)
                    else:
                        file.write(data)
                    length = file.seek(0, io.SEEK_END)
            except OSError as error:
                raise OSError(f"cannot write in {target.parent}: {explain(error)}") from error
        except Exception as error:
            return Outcome(error=explain(error))
        return Outcome(Path(file.name), None, notices, size, length)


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
    return expand_palette(read_frame(path, max_pixels).picture)


def read_frame(path: str | os.PathLike[str], max_pixels: int) -> Frame:
    try:
        reading = Reading(side_inputs.note(path, max_pixels))
        with _formats.opened(Path(path)) as file:
            _, document = _formats.read(file, reading)
    except (OSError, ValueError) as error:
        raise ValueError(f"{os.fspath(path)}: {explain(error)}") from error
    if len(document.frames) > 1:
        raise ValueError(f"{os.fspath(path)}: has {len(document.frames)} pictures, not one")
    return document.frames[0]
