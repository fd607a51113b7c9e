"""Reading a picture that a step needs, such as a mask. A command's rules cover it too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from imgops.batch import _formats
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Picture, as_picture, expand_palette
from imgops.batch._errors import explain
from imgops.batch._formats.codec import admitted
from imgops.batch._options import DEFAULT_MAX_PIXELS, PathLike

_command: ContextVar[tuple[list[Path], int] | None] = ContextVar("command", default=None)


def read(path: PathLike, *, max_pixels: int = DEFAULT_MAX_PIXELS) -> Picture:
    """Read a file of one picture as a step would get it: upright, and at its full depth.

    Parameters
    ----------
    path : str or path
        The file, in any format that the command reads.
    max_pixels : int, default 500 million
        Refuse a picture with more pixels than this.

    Returns
    -------
    Image or array
        An Image for up to 8 bits a sample, with any palette expanded, and otherwise an array.

    Raises
    ------
    DamagedError, UnsupportedError, TooLargeError
        If the picture cannot be read. These are kinds of ValueError.
    ValueError
        If the file cannot be opened, or holds several pictures.

    Examples
    --------
    >>> import numpy as np
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.fromarray(np.array([[0, 60000]], np.uint16)).save("gain.png")
    >>> batch.read("gain.png")
    array([[    0, 60000]], dtype=uint16)
    """
    return expand_palette(as_picture(read_frame(path, max_pixels).picture))


def read_frame(path: PathLike, max_pixels: int) -> Frame:
    paths, limit = _command.get() or ([], max_pixels)
    paths.append(Path(path))
    try:
        with _formats.opened(Path(path)) as file:
            with _formats.identify(file).in_use("reading") as codec:
                frames = admitted(codec.Reader(file), min(limit, max_pixels)).load(_ignore).frames
            if len(frames) > 1:
                raise ValueError(f"it has {len(frames)} pictures, and only one can be used")
            return frames[0].upright()
    except OSError as error:
        raise ValueError(f"{os.fspath(path)}: {explain(error)}") from error
    except ValueError as error:
        error.args = (f"{os.fspath(path)}: {error}",)  # so that it stays the same kind of error
        raise


def _ignore(notice: str) -> None:
    """Notices tell what an output could not keep, and this picture has no output."""


@contextmanager
def side_inputs(max_pixels: int) -> Iterator[list[Path]]:
    """List the files that are read meanwhile, and hold them to a command's limit."""
    paths: list[Path] = []
    token = _command.set((paths, max_pixels))
    try:
        yield paths
    finally:
        _command.reset(token)
