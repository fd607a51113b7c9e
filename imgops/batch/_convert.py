"""One picture, from bytes to bytes."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import BinaryIO, Unpack

from imgops.batch._document.pictures import Step
from imgops.batch._options import FileOptions, checked, documenting, formats_of
from imgops.batch._pipeline import Pipeline
from imgops.batch._pipeline.branches import Branch, Recipe


@dataclass(frozen=True)
class Converted:
    """The result of `convert`.

    Attributes
    ----------
    data : bytes
        The new file.
    format : str
        Its format, in lower case. Its media type is ``image/`` followed by this.
    width, height : int
        The size of its picture.
    notices : tuple of str
        Each one names something that the result could not keep.

    Examples
    --------
    >>> import io
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("RGBA", (8, 8)).save(upload := io.BytesIO(), "PNG")
    >>> batch.convert(upload.getvalue(), format="jpg").notices
    ('flattened on white: JPEG holds no transparency',)
    """

    data: bytes = field(repr=False)
    format: str
    width: int
    height: int
    notices: tuple[str, ...]


@documenting(FileOptions)
def convert(
    data: bytes | bytearray | memoryview | BinaryIO,
    steps: Sequence[Step] = (),
    **options: Unpack[FileOptions],
) -> Converted:
    """Do for one picture in memory all that the ``imgops`` command does for a file.

    It touches no disk and no setting of the process, and is safe to call from many threads. Give
    a server a `max_pixels` that suits its memory.

    Parameters
    ----------
    data : bytes or binary file
        The picture, in any format that the command reads. A file is read from its current position.
    steps : sequence of callables
        The steps to run, as in `run`. `Widths` is not allowed, since it gives several pictures.
    **options

    Returns
    -------
    Converted
        The new file, with its format, size and notices.

    Raises
    ------
    DamagedError
        If the file is empty, cut short or corrupt.
    UnsupportedError
        If imgops cannot read this kind of file, or cannot write it as was asked.
    TooLargeError
        If the picture or its result has too many pixels.
    ValueError
        If an option is wrong, or a step does not suit the picture. The three errors above are
        kinds of ValueError too.

    Examples
    --------
    >>> import io
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("RGB", (640, 480)).save(upload := io.BytesIO(), "JPEG")
    >>> batch.convert(upload.getvalue(), [batch.Resize("64x64", fit="crop")], format="webp")
    Converted(format='webp', width=64, height=64, notices=())
    """
    complete = checked(options, FileOptions)
    recipe, formats = Recipe.of(steps, complete["depth"]), formats_of(complete)
    if recipe.fork or len(formats) > 1:
        raise ValueError("convert gives one picture: call it for each width and format")
    content = data.read() if hasattr(data, "read") else data
    if not isinstance(content, (bytes, bytearray, memoryview)):
        raise TypeError(f"data must be bytes or a binary file, not {type(content).__name__}")
    branch, output = Branch("", None, *formats), io.BytesIO()
    pipeline = Pipeline(io.BytesIO(content), {"": recipe}, [branch], complete)
    format = branch.format or pipeline.format
    size, _, notices, *_ = pipeline.write(branch, format, output)
    return Converted(output.getvalue(), format.name.lower(), *size, notices)
