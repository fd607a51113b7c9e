"""Decide how many threads a call uses."""

import os

from . import _arguments
from ._kernels.tiles import HAS_OPENMP

MOST_THREADS = 1024  # OpenMP ends the process if it cannot start a thread
SERIAL_NANOSECONDS = 100_000  # waking a sleeping team can take half as long as this

_chosen: int | None = None
_can_thread = HAS_OPENMP


def set_num_threads(n: int) -> None:
    """Set how many threads each large call uses, for the whole process."""
    global _chosen
    _chosen = _arguments.integer("n", n, 1, MOST_THREADS)


def get_num_threads() -> int:
    """Return how many threads each large call uses: always 1 in a forked child."""
    global _chosen
    if not _can_thread:
        return 1
    if _chosen is None:
        _chosen = _default()
    return _chosen


def threads_for(nanoseconds: float) -> int:
    """One thread or the whole team, since changing a team's size recreates its threads."""
    return 1 if nanoseconds < SERIAL_NANOSECONDS else get_num_threads()


def threads_for_bytes(moved: int) -> int:
    return threads_for(moved / 20)


def _default() -> int:
    if ours := os.environ.get("IMGOPS_NUM_THREADS", "").strip():
        if not (ours.isdecimal() and 1 <= int(ours) <= MOST_THREADS):
            raise ValueError(
                f"IMGOPS_NUM_THREADS must be an integer from 1 to {MOST_THREADS}, not {ours!r}"
            )
        return int(ours)
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost):
        return min(int(outermost), MOST_THREADS)

    from loky import cpu_count  # heeds a container's quota, but is slow to import

    return min(int(cpu_count()), MOST_THREADS)


def _stay_serial() -> None:
    """A fork does not copy OpenMP's threads, and the child would wait for them for ever."""
    global _can_thread
    _can_thread = False


os.register_at_fork(after_in_child=_stay_serial)
