"""What became of one file."""

from dataclasses import dataclass, field, fields
from itertools import zip_longest
from pathlib import Path
from typing import Literal

Status = Literal["written", "skipped", "failed", "planned"]


@dataclass(frozen=True, slots=True)
class Result:
    """The outcome for one output file.

    Attributes
    ----------
    source, output : Path
    status : {"written", "skipped", "failed", "planned"}
        "planned" is for a dry run.
    error : str or None
        Why it failed.
    notices : tuple of str
        What the output could not keep.
    width, height, bytes : int or None
        The size of a written picture, and of its file.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("RGBA", (8, 8)).save("logo.png")
    >>> (result,) = batch.run("logo.png", "flat", [], format="jpeg")
    >>> result.status, result.error, len(result.notices)
    ('written', None, 1)
    """

    source: Path
    output: Path
    status: Status
    error: str | None = None
    notices: tuple[str, ...] = ()
    width: int | None = field(default=None, compare=False)
    height: int | None = field(default=None, compare=False)
    bytes: int | None = field(default=None, compare=False)

    def __setstate__(self, state: list[object]) -> None:
        """A released pickle has fewer fields."""
        for each, value in zip_longest(fields(self), state):
            object.__setattr__(self, each.name, value)

    def __getstate__(self) -> list[object]:
        return [getattr(self, each.name) for each in fields(self)]


def explain(error: BaseException) -> str:
    """Word an exception for a user, who is already told which file it concerns."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, (OSError, ValueError, TypeError, ImportError)) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}"
