"""One picture, from bytes to bytes."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import BinaryIO, Literal

from imgops.batch import _formats
from imgops.batch._document.pictures import Step
from imgops.batch._document.policy import Policy
from imgops.batch._formats import FormatName
from imgops.batch._jobs.branches import Branch, Recipe
from imgops.batch._jobs.pipeline import Pipeline
from imgops.batch._jobs.result import explain
from imgops.batch._options import Options, Subsampling


@dataclass(frozen=True)
class Converted:
    """What `convert` gives.

    Attributes
    ----------
    data : bytes
    format : str
        In lower case, so that ``image/`` and it make the media type.
    width, height : int
    notices : tuple of str
        What the result could not keep.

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


def convert(
    data: bytes | bytearray | memoryview | BinaryIO,
    steps: Sequence[Step] = (),
    *,
    format: FormatName | None = None,
    quality: int | None = None,
    background: str = Options.background,
    metadata: Policy = Options.metadata,
    max_pixels: int = Options.max_pixels,
    full_decode: bool = False,
    progressive: bool = False,
    subsampling: Subsampling | None = None,
    lossless: bool = False,
    depth: Literal[8] | None = None,
    colors: int | None = None,
    frame: int | None = None,
) -> Converted:
    """Do for one picture in memory all that the ``imgops`` command does for a file.

    It touches no disk and no setting of the process, and is safe to call from many threads.

    Parameters
    ----------
    data : bytes or binary file
        In any format that the command reads. A file is read from where it stands, to its end.
    steps : sequence of callables
        As for `run`, but without `Widths`.
    format : str, optional
        By default the input's.
    quality, background, metadata, max_pixels, full_decode
        As for `run`. Give a server a `max_pixels` that suits its memory.
    progressive, subsampling, lossless, depth, colors, frame
        Likewise.

    Returns
    -------
    Converted

    Raises
    ------
    ValueError
        If an option is wrong, or the picture cannot be read, processed or written.

    Examples
    --------
    >>> import io
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("RGB", (640, 480)).save(upload := io.BytesIO(), "JPEG")
    >>> batch.convert(upload.getvalue(), [batch.Resize("64x64", fit="crop")], format="webp")
    Converted(format='webp', width=64, height=64, notices=())
    """
    options = Options(
        format=format,
        quality=quality,
        background=background,
        metadata=metadata,
        max_pixels=max_pixels,
        full_decode=full_decode,
        progressive=progressive,
        subsampling=subsampling,
        lossless=lossless,
        depth=depth,
        colors=colors,
        frame=frame,
    )
    recipe = Recipe.of(steps)
    if recipe.fork or len(options.formats) > 1:
        raise ValueError("convert gives one picture: call it for each width and format")
    content = data.read() if hasattr(data, "read") else data
    if not isinstance(content, (bytes, bytearray, memoryview)):
        raise TypeError(f"data must be bytes or a binary file, not {type(content).__name__}")
    branch, output = Branch("", None, *options.formats), io.BytesIO()
    try:
        pipeline = Pipeline(io.BytesIO(content), {"": recipe}, [branch], options)
        chosen = _formats.named(branch.format) if branch.format else pipeline.format
        size, notices = pipeline.write(branch, chosen, output)
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # each codec has errors of its own
        raise ValueError(explain(error)) from error
    return Converted(output.getvalue(), chosen.name.lower(), *size, notices)
