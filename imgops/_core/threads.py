"""Decide how many threads a call uses."""

import os
import threading
from contextvars import ContextVar

from . import arguments
from .kernels.tiles import HAS_OPENMP

MOST_THREADS = 1024  # OpenMP ends the process if it cannot start a thread
SERIAL_NANOSECONDS = 100_000  # waking a sleeping team can take half as long as this
BYTES_PER_NANOSECOND = 20

_chosen: int | None = None
_can_thread = HAS_OPENMP
_share: ContextVar[int | None] = ContextVar("share", default=None)
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


def set_num_threads(n: int) -> None:
    """Set how many threads each large call uses, for the whole process.

    Small calls use one. The default is ``IMGOPS_NUM_THREADS``, or else ``OMP_NUM_THREADS``, or else
    the number of CPUs that the process may use.

    Parameters
    ----------
    n : int
        From 1 to 1024.

    Examples
    --------
    >>> import imgops
    >>> before = imgops.get_num_threads()
    >>> imgops.set_num_threads(1)
    >>> imgops.get_num_threads()
    1
    >>> imgops.set_num_threads(before)
    """
    global _chosen
    _chosen = arguments.integer("n", n, 1, MOST_THREADS)


def get_num_threads() -> int:
    """Return how many threads each large call uses.

    Returns
    -------
    int
        Always 1 in a forked child, and in a build without OpenMP.

    Examples
    --------
    >>> import imgops
    >>> imgops.get_num_threads() >= 1
    True
    """
    return usable_cpus() if _can_thread else 1


def usable_cpus() -> int:
    """What this thread may keep busy, whether or not the kernels can start threads."""
    global _chosen
    if _chosen is None:
        _chosen = _default()
    return _share.get() or _chosen


def confine(threads: int, stop: threading.Event | None = None) -> None:
    """Give the calling thread, one of several workers, its share of the CPUs.

    A worker sees no signals, so `stop` stands in for Ctrl-C.
    """
    _share.set(threads)
    _stop.set(stop)


def threads_for(nanoseconds: float) -> int:
    """One thread or the whole team, since changing a team's size recreates its threads."""
    return 1 if nanoseconds < SERIAL_NANOSECONDS else get_num_threads()


def threads_for_bytes(moved: int) -> int:
    return 1 if moved < BYTES_PER_NANOSECOND * SERIAL_NANOSECONDS else get_num_threads()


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
