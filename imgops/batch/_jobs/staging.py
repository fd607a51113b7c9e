"""Atomic writes in two halves: a worker stages a hidden file, and the job renames it.

Only the job renames, so a cluster can repeat a lost worker's task without harm, even in place.
"""

import io
import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

from imgops._core import system

# The machine, the process and the job that a file was staged for, then a random part.
_NAME = re.compile(r"\.imgops-(?P<host>\w{8})-(?P<pid>\d+)-(?P<job>\w+)-\w+\.part")
_ABANDONED_SECONDS = 24 * 3600  # for files from another machine, whose processes cannot be seen


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


class _CheckedFile(io.FileIO):
    """It remembers a failed write, which a library may overlook and then write past."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            raise

    def fileno(self) -> int:
        raise io.UnsupportedOperation("a library would use it to write unchecked")

    def sync(self) -> None:
        os.fsync(super().fileno())


def _created(path: Path) -> _CheckedFile:
    with suppress(FileNotFoundError, NotADirectoryError):
        return _CheckedFile(os.fspath(path), "x+")
    path.parent.mkdir(parents=True, exist_ok=True)
    return _CheckedFile(os.fspath(path), "x+")


@dataclass(frozen=True)
class Stage:
    """One job's right to stage files. Jobs that share a folder leave each other's files alone."""

    host: str = field(default_factory=_host)
    pid: int = field(default_factory=os.getpid)
    job: str = field(default_factory=lambda: os.urandom(4).hex())
    lease: Path | None = None  # exists while the job is there to rename or remove what is staged

    @contextmanager
    def opened(self, target: Path, is_vital: bool = False) -> Iterator[BinaryIO]:
        """A new file beside `target`, under a name that is never taken for a picture."""
        staged, replaces = target.with_name(self._new_name()), target.is_file()
        try:
            with io.BufferedRandom(raw := _created(staged)) as file:
                # A share may show this name as hidden, and Windows's chmod would store that.
                if replaces and not system.IS_WINDOWS:
                    _copy_access(target, staged)
                yield file
                file.flush()
                if raw.failure:
                    raise raw.failure
                if replaces or is_vital:
                    raw.sync()  # or a power cut after the rename could lose both versions
            if self.lease and not self.lease.exists():
                raise OSError("the job has ended, or this worker does not share its folders")
        except BaseException:
            discard(staged)
            raise

    @contextmanager
    def leased(self, folder: Path) -> Iterator["Stage"]:
        """For workers that may outlive the job, which must then tidy up after themselves."""
        with self.opened(folder.absolute() / "lease") as file:
            lease = Path(file.name)
        try:
            yield replace(self, lease=lease)
        finally:
            discard(lease)

    def sweep(self, folders: Iterable[Path]) -> None:
        """Remove what this job staged, and what killed jobs did."""
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if (name := _NAME.fullmatch(entry.name)) and self._may_remove(entry, name):
                        discard(Path(entry))

    def _new_name(self) -> str:
        return f".imgops-{self.host}-{self.pid}-{self.job}-{os.urandom(6).hex()}.part"

    def _may_remove(self, entry: os.DirEntry[str], name: re.Match[str]) -> bool:
        is_local = name["host"] == self.host
        if is_local and (name["job"] == self.job or not system.is_running(int(name["pid"]))):
            return True
        with suppress(OSError):
            return time.time() - entry.stat().st_ctime > _ABANDONED_SECONDS
        return False


def discard(staged: Path) -> None:
    with suppress(OSError):
        staged.unlink()


def _copy_access(original: Path, staged: Path) -> None:
    # Only root may give a file away, and some file systems have no permissions.
    status = original.stat()
    with suppress(OSError):
        os.chown(staged, status.st_uid, status.st_gid)
    with suppress(OSError):
        shutil.copystat(original, staged)
