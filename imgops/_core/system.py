"""What differs between Linux, macOS and Windows."""

import errno
import io
import os
import re
import signal
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePath

IS_WINDOWS, IS_MACOS = sys.platform == "win32", sys.platform == "darwin"
IGNORES_CASE = IS_WINDOWS or IS_MACOS  # on its usual disks

# Windows refuses these characters, drops a last dot or space, and takes these names for devices.
_NO_NAME_ON_WINDOWS = r'(?i)[<>:"|?*\0-\x1f]|[. ]$|^(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$)'

if sys.platform == "win32":
    HANG_UP, KILL = signal.SIGBREAK, signal.SIGTERM  # Windows cannot catch a SIGTERM
    BROKEN_PIPE = {errno.EPIPE, errno.EINVAL}
    _SHARING_VIOLATION = 32

    def at_fork(**hooks: Callable[[], object]) -> None:
        """Windows has no fork."""

    def is_running(pid: int) -> bool:
        import psutil  # os.kill(pid, 0) would send Ctrl-C

        return pid < 1 << 32 and bool(psutil.pid_exists(pid))

    def replace(new: Path, old: Path) -> None:
        """Neither may be open. A virus scanner opens each new file, but only for a moment."""
        deadline = time.monotonic() + 2
        while True:
            try:
                new.replace(old)
                return
            except PermissionError as error:
                if error.winerror != _SHARING_VIOLATION or time.monotonic() > deadline:
                    reason = "another program has it open, or you may not replace it"
                    raise PermissionError(error.errno, reason) from error
            time.sleep(0.02)

else:
    HANG_UP, KILL, at_fork = signal.SIGHUP, signal.SIGKILL, os.register_at_fork
    BROKEN_PIPE = {errno.EPIPE}

    def is_running(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except (ProcessLookupError, OverflowError):
            return False
        except PermissionError:
            pass
        return True

    def replace(new: Path, old: Path) -> None:
        new.replace(old)


def relative(path: Path, start: Path) -> str:
    """Spell a path for a record, which another system may read."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:  # it is on another drive
        return path.absolute().as_posix()


def is_hidden(path: Path) -> bool:
    """Windows keeps deleted files in $RECYCLE.BIN, which other systems do not know to hide."""
    if path.name.startswith(".") or path.name.upper() == "$RECYCLE.BIN":
        return True
    if sys.platform == "win32":
        with suppress(OSError):
            return bool(path.lstat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN)
    return False


def check_name(path: PurePath) -> None:
    """Raise ValueError if this system would refuse to write there, or would write elsewhere."""
    for part in path.parts[bool(path.anchor) :] if IS_WINDOWS else ():
        if part != ".." and re.search(_NO_NAME_ON_WINDOWS, part):
            raise ValueError(f"Windows does not allow a file or folder to be named {part!r}")


def check_quoting(argument: str) -> None:
    if IS_WINDOWS and '"' in argument:
        raise ValueError(
            f"the argument {argument} holds a quote: leave out the backslash before a closing quote"
        )


def write_utf8() -> None:
    """Before Python 3.15, redirected text gets a code page of Windows, which lacks most names."""
    for stream in sys.stdout, sys.stderr:
        if (
            IS_WINDOWS
            and isinstance(stream, io.TextIOWrapper)
            and not os.getenv("PYTHONIOENCODING")
        ):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def expanded(argument: str) -> list[str]:
    """Windows's shells leave wildcards to the program. A bracket is none there."""
    if not (IS_WINDOWS and {"*", "?"} & {*argument.removeprefix("\\\\?\\")}):
        return [argument]
    from glob import glob

    return sorted(glob(argument.replace("[", "[[]"), recursive=True)) or [argument]  # noqa: PTH207
