"""The hidden files in which a job remembers things: a line of JSON, and a line with its SHA-256."""

import hashlib
import json
from pathlib import Path
from typing import Any

from imgops._core import system
from imgops.batch._jobs.staging import Stage

VERSION = 1


class UnusableRecordError(Exception):
    """The text says why."""


def load(path: Path) -> dict[str, Any]:
    """Raise FileNotFoundError if there is no such record."""
    try:
        line, _, digest = path.read_bytes().partition(b"\n")
    except FileNotFoundError:
        raise
    except OSError as error:
        raise UnusableRecordError(f"cannot be read ({error.strerror})") from error
    if digest.strip() != _digest(line):
        raise UnusableRecordError("is damaged")
    record: dict[str, Any] = json.loads(line)
    if record.pop("version", None) != VERSION:
        raise UnusableRecordError("is from another version of imgops")
    return record


def save(path: Path, record: dict[str, Any], stage: Stage) -> None:
    line = json.dumps({"version": VERSION, **record}, separators=(",", ":")).encode()
    with stage.opened(path, is_vital=True) as file:
        file.write(b"%s\n%s\n" % (line, _digest(line)))
    system.replace(Path(file.name), path)


def _digest(line: bytes) -> bytes:
    return hashlib.sha256(line).hexdigest().encode()
