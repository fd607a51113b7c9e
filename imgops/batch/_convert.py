"""One picture, from bytes to bytes."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Unpack

from imgops.batch._document.pictures import Step
from imgops.batch._options import FileOptions, Options, checked, documenting, formats_of
from imgops.batch._pipeline import Pipeline
from imgops.batch._pipeline.branches import Recipe, branches_of
from imgops.batch._pipeline.loading import loaded_size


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
        The steps to run, as in `run`. `Widths` gives several pictures, so it needs `convert_all`.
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
        If the picture or its result has too many pixels, or no quality meets `max_bytes`.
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
    recipe = Recipe.of(steps, complete)
    if recipe.fork or len(formats_of(complete)) > 1:
        raise ValueError("convert gives one picture: use convert_all for several widths or formats")
    return _results(data, recipe, complete)[0]


@documenting(FileOptions)
def convert_all(
    data: bytes | bytearray | memoryview | BinaryIO,
    steps: Sequence[Step] = (),
    **options: Unpack[FileOptions],
) -> list[Converted]:
    """Make every width and format of one picture, from one decode. Otherwise it is `convert`.

    Parameters
    ----------
    data : bytes or binary file
        The picture, as for `convert`.
    steps : sequence of callables
        The steps to run. One of them may be `Widths`.
    **options

    Returns
    -------
    list of Converted
        The narrowest come first, and each width has its formats in the order given.

    Raises
    ------
    ValueError
        As for `convert`, if any of the results cannot be made.

    Examples
    --------
    >>> import io
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("RGB", (640, 480)).save(upload := io.BytesIO(), "JPEG")
    >>> made = batch.convert_all(upload.getvalue(), [batch.Widths([80, 320])], format="webp,jpeg")
    >>> [(each.width, each.format) for each in made]
    [(80, 'webp'), (80, 'jpeg'), (320, 'webp'), (320, 'jpeg')]
    """
    complete = checked(options, FileOptions)
    return _results(data, Recipe.of(steps, complete), complete)


def _results(data: Any, recipe: Recipe, options: Options) -> list[Converted]:
    content = data.read() if hasattr(data, "read") else data
    if not isinstance(content, (bytes, bytearray, memoryview)):
        raise TypeError(f"data must be bytes or a binary file, not {type(content).__name__}")
    size = loaded_size(io.BytesIO(content), options) if recipe.fork else None
    branches, results = branches_of({"": recipe}, options, size), []
    pipeline = Pipeline(io.BytesIO(content), {"": recipe}, branches, options)
    for branch in branches:
        format, output = branch.format or pipeline.format, io.BytesIO()
        size, _, notices, *_ = pipeline.write(branch, format, output)
        results.append(Converted(output.getvalue(), format.name.lower(), *size, notices))
    return results
