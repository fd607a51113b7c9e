"""Reading a picture that a step needs, such as a mask. A command's rules cover it too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import get_args

import numpy as np

from imgops._core import arguments
from imgops.batch import _formats
from imgops.batch._document import Document, modes
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Array, Picture, as_picture, expand_palette, split_alpha
from imgops.batch._errors import explain
from imgops.batch._formats.codec import admitted
from imgops.batch._options import DEFAULT_BACKGROUND, DEFAULT_MAX_PIXELS, PathLike

_command: ContextVar[tuple[list[Path], int] | None] = ContextVar("command", default=None)


def read(
    path: PathLike, *, mode: modes.Mode | None = None, max_pixels: int = DEFAULT_MAX_PIXELS
) -> Picture:
    """Read a file of one picture as a step would get it: upright, and at its full depth.

    Parameters
    ----------
    path : str or path
        The file, in any format that the command reads.
    mode : {"rgb", "gray"}, optional
        Convert it to sRGB or to grey, through its profile. Transparency is flattened on white.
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
    if mode is None:
        return expand_palette(as_picture(read_frame(path, max_pixels).picture))
    arguments.choice("mode", mode, get_args(modes.Mode))
    with _loaded(path, max_pixels) as document:
        frame = _only_frame(document.as_shown())
        return as_picture(modes.converted(frame, mode, DEFAULT_BACKGROUND).picture)


def read_frame(path: PathLike, max_pixels: int) -> Frame:
    with _loaded(path, max_pixels) as document:
        return _only_frame(document)


def read_planes(path: PathLike) -> Array:
    """Return the colours of all its pages as they are stored, as (H, W, planes)."""
    with _loaded(path, DEFAULT_MAX_PIXELS) as document:
        frames = zip(document.frames, document.channels(), strict=True)
        pages = [split_alpha(each.picture)[0] for each, n in frames if n or not each.auxiliary]
        if len({(page.shape[:2], page.dtype) for page in pages}) > 1:
            raise ValueError("its pages differ in size or type")
        return np.dstack(pages)


def _only_frame(document: Document) -> Frame:
    if len(document.frames) > 1:
        raise ValueError(f"it has {len(document.frames)} pictures, and only one can be used")
    return document.frames[0].upright()


@contextmanager
def _loaded(path: PathLike, max_pixels: int) -> Iterator[Document]:
    """An error in the block names the file too."""
    paths, limit = _command.get() or ([], max_pixels)
    paths.append(Path(path))
    try:
        with _formats.opened(Path(path)) as file:
            with _formats.identify(file).in_use("reading") as codec:
                document = admitted(codec.Reader(file), min(limit, max_pixels)).load(_ignore)
            yield document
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
