"""Telling a bad file from a bug of ours.

Only a check that fails, or a library that refuses its input, may blame the file. So each block here
holds the library's call and nothing else, and any other exception surfaces as the bug that it is.
"""

import errno
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from imgops.batch._errors import UnsupportedError, damaged

# How Pillow, pillow-heif and imagecodecs refuse their input.
_REFUSALS = (EOFError, OSError, OverflowError, RuntimeError, SyntaxError, ValueError, zlib.error)


def unpack_from(layout: str, data: bytes | bytearray | memoryview, start: int = 0) -> Any:
    if start + struct.calcsize(layout) > len(data):
        raise damaged()
    return struct.unpack_from(layout, data, start)


def unpack(layout: str, data: bytes | bytearray | memoryview) -> Any:
    if struct.calcsize(layout) != len(data):
        raise damaged("one of its headers has the wrong length")
    return struct.unpack(layout, data)


@contextmanager
def decoding(refusals: tuple[type[Exception], ...] = _REFUSALS) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise UnsupportedError(f"the decoder does not support it: {error}") from error
    except refusals as error:
        is_of_the_disk = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
        if is_of_the_disk or isinstance(error, MemoryError):
            raise
        # The text of any other kind of error would tell a user nothing.
        has_words = isinstance(error, _REFUSALS) and str(error)
        cause = f"it cannot be decoded: {error}" if has_words else "its structure is broken"
        raise damaged(cause.strip()) from error


@contextmanager
def encoding(format: str, refusals: tuple[type[Exception], ...] = _REFUSALS) -> Iterator[None]:
    try:
        yield
    except refusals as error:
        raise UnsupportedError(f"the {format} encoder refused it: {error}".strip()) from error
