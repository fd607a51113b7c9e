"""What differs between Linux, macOS and Windows."""

import os
import signal
import sys
from collections.abc import Callable

IS_WINDOWS = sys.platform == "win32"
IGNORES_CASE = sys.platform in ("win32", "darwin")  # on its usual disks

if sys.platform == "win32":
    HANG_UP, KILL = signal.SIGBREAK, signal.SIGTERM  # Windows cannot catch a SIGTERM

    def at_fork(**hooks: Callable[[], object]) -> None:
        """Windows has no fork."""

    def is_running(pid: int) -> bool:
        import psutil  # os.kill(pid, 0) would send Ctrl-C

        return pid < 1 << 32 and bool(psutil.pid_exists(pid))

else:
    HANG_UP, KILL, at_fork = signal.SIGHUP, signal.SIGKILL, os.register_at_fork

    def is_running(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except (ProcessLookupError, OverflowError):
            return False
        except PermissionError:
            pass
        return True


def expanded(argument: str) -> list[str]:
    """Windows's shells leave wildcards to the program. A bracket is none there."""
    if not (IS_WINDOWS and {"*", "?"} & {*argument.removeprefix("\\\\?\\")}):
        return [argument]
    from glob import glob

    return sorted(glob(argument.replace("[", "[[]"))) or [argument]  # noqa: PTH207
