"""Writing to standard output, so that no failure goes unnoticed."""

import errno
import io
import os
import sys


class StdoutError(OSError):
    pass


def write_line(line: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        write(f"{line}\n".encode(sys.stdout.encoding, "backslashreplace"))
    else:  # a program has put an object of its own there
        print(line, flush=True)


def write(data: bytes) -> None:
    """An unbuffered stream may take only a part, and `print` would not notice."""
    try:
        sys.stdout.flush()
        rest = memoryview(data)
        while rest:
            if not (count := sys.stdout.buffer.write(rest)):
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            rest = rest[count:]
        sys.stdout.flush()
    except OSError as error:
        reason = f"cannot write to standard output: {error.strerror}"
        raise StdoutError(error.errno, reason) from error
