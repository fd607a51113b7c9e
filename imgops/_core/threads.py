"""Decide how many threads a call uses."""

import os
import threading
from collections.abc import Callable
from contextvars import ContextVar

from . import arguments, forks
from .kernels.tiles import HAS_OPENMP, is_crowded
from .kernels.watch import stop_event

MOST_THREADS = 1024  # OpenMP ends the process if it cannot start a thread
SERIAL_NANOSECONDS = 100_000  # waking a sleeping team can take half as long as this
BYTES_PER_NANOSECOND = 20

_chosen: int | None = None
_share: ContextVar[Callable[[], int] | None] = ContextVar("share", default=None)


def set_num_threads(n: int) -> None:
    """Set how many threads each large call uses, for the whole process.

    Small calls use one. The default is ``IMGOPS_NUM_THREADS``, or else ``OMP_NUM_THREADS``, or else
    the number of CPUs that the process may use.

    Parameters
    ----------
    n : int
        The number of threads, from 1 to 1024.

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
        The number of threads. It is always 1 in a forked child, and in a build without OpenMP.

    Examples
    --------
    >>> import imgops
    >>> imgops.get_num_threads() >= 1
    True
    """
    # A child's OpenMP may still count on its parent's threads, and would wait for them for ever.
    return 1 if forks.in_child else min(usable_cpus(), MOST_THREADS if HAS_OPENMP else 1)


def usable_cpus() -> int:
    """What this thread may keep busy, whether or not the kernels can start threads."""
    return usable_cpus_later()()


def usable_cpus_later() -> Callable[[], int]:
    """Any thread may ask this for the calling one's, and only then are the CPUs counted."""
    return _share.get() or _process_cpus


def _process_cpus() -> int:
    global _chosen
    if _chosen is None:
        _chosen = from_environment() or _counted()
    return _chosen


def confine(threads: Callable[[], int], stop: threading.Event | None = None) -> None:
    """Give the calling thread, one of several workers, its share of the CPUs.

    That is asked for only when it is needed, since the CPUs may still be being counted.
    A worker sees no signals, so `stop` stands in for Ctrl-C: once it is set, a long call on this
    thread raises KeyboardInterrupt.
    """
    _share.set(threads)
    stop_event.set(stop)


def threads_for(nanoseconds: float) -> int:
    if nanoseconds < SERIAL_NANOSECONDS:
        return 1
    # On a busy machine, a helper may wait some milliseconds for a core.
    return 1 if nanoseconds < 100 * SERIAL_NANOSECONDS and is_crowded() else get_num_threads()


def time_to_move(nbytes: int) -> float:
    """In nanoseconds."""
    return nbytes / BYTES_PER_NANOSECOND


def from_environment() -> int | None:
    if ours := os.environ.get("IMGOPS_NUM_THREADS", "").strip():
        if not (ours.isdecimal() and 1 <= int(ours) <= MOST_THREADS):
            raise ValueError(
                f"IMGOPS_NUM_THREADS must be an integer from 1 to {MOST_THREADS}, not {ours!r}"
            )
        return int(ours)
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost):
        return min(int(outermost), MOST_THREADS)
    return None


def _counted() -> int:
    with forks.postponed():
        from loky import cpu_count  # heeds a container's quota, but is slow to import

        return min(int(cpu_count()), MOST_THREADS)
