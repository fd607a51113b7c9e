"""Atomic writes in two halves: a worker stages a hidden file, and the job renames it.

Only the job renames, so a cluster can repeat a lost worker's task without harm, even in place.
"""

import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

_PATTERN = ".imgops-*-*.part"


def stage(data: bytes, target: Path) -> Path:
    """Write `data` beside `target`, under a name that is never taken for a picture."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(f".imgops-{_mark(target)}-{os.urandom(6).hex()}.part")
    replaces = target.is_file()
    try:
        with staged.open("xb") as file:
            if replaces:
                _copy_access(target, staged)
            file.write(data)
            if replaces:
                # Without this, a power cut after the rename could lose both versions.
                file.flush()
                os.fsync(file.fileno())
    except BaseException:
        discard(staged)
        raise
    return staged


def discard(staged: Path) -> None:
    with suppress(OSError):
        staged.unlink()


def sweep(targets: Iterable[Path]) -> None:
    """Remove what killed runs and workers staged for these targets, and for no others."""
    marks: defaultdict[Path, set[str]] = defaultdict(set)
    has_leftovers: dict[Path, bool] = {}
    for target in targets:
        folder = target.parent
        if folder not in has_leftovers:
            has_leftovers[folder] = bool(_leftovers(folder))
        if has_leftovers[folder]:
            marks[folder].add(_mark(target))
    for folder, ours in marks.items():
        for staged in _leftovers(folder):
            if staged.name.split("-")[1] in ours:
                discard(staged)


def _leftovers(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if fnmatch(entry.name, _PATTERN)]
    return []


def _mark(target: Path) -> str:
    # The name itself may already be as long as the file system allows.
    return f"{zlib.crc32(os.fsencode(target.name)):08x}"


def _copy_access(original: Path, staged: Path) -> None:
    # Only root may give a file away, and some file systems have no permissions.
    status = original.stat()
    with suppress(OSError, AttributeError):
        os.chown(staged, status.st_uid, status.st_gid)
    with suppress(OSError):
        shutil.copystat(original, staged)
