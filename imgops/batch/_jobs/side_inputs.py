"""The files that a command reads to make its steps, such as masks. Its rules cover them too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_command: ContextVar[tuple[list[Path], int] | None] = ContextVar("command", default=None)


@contextmanager
def collected(max_pixels: int) -> Iterator[list[Path]]:
    paths: list[Path] = []
    token = _command.set((paths, max_pixels))
    try:
        yield paths
    finally:
        _command.reset(token)


def note(path: str | os.PathLike[str], max_pixels: int) -> int:
    """Tell the command, if any, that a file is being read. Returns the limit that applies."""
    paths, limit = _command.get() or ([], max_pixels)
    paths.append(Path(path))
    return min(limit, max_pixels)
