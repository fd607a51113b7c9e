"""What became of one file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Status = Literal["written", "skipped", "failed", "planned"]


@dataclass(frozen=True, slots=True)
class Result:
    """The outcome for one output file.

    Attributes
    ----------
    source, output : Path
        The file that was read, and the file that was or would be written.
    status : {"written", "skipped", "failed", "planned"}
        What became of the output. A dry run gives "planned".
    error : str or None
        The reason, if it failed.
    notices : tuple of str
        Each one names something that the output could not keep.
    width, height, bytes : int or None
        The size of the picture and the length of its file, if it was written or is up to date.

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
