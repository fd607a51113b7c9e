"""What differs between Linux, macOS and Windows."""

import errno
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

IS_WINDOWS, IS_MACOS = sys.platform == "win32", sys.platform == "darwin"
IGNORES_CASE = IS_WINDOWS or IS_MACOS  # on its usual disks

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


def expanded(argument: str) -> list[str]:
    """Windows's shells leave wildcards to the program. A bracket is none there."""
    if not (IS_WINDOWS and {"*", "?"} & {*argument.removeprefix("\\\\?\\")}):
        return [argument]
    from glob import glob

    return sorted(glob(argument.replace("[", "[[]"))) or [argument]  # noqa: PTH207
