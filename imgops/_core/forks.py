"""Keep a forked child from waiting for ever on threads that the fork did not copy."""

# Its hook takes a lock that imports need. Registered before ours, it runs after ours.
import logging  # noqa: F401
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .kernels.tiles import end_helpers
from .system import at_fork

LONGEST_WAIT = 30  # seconds; the import may need a lock that the forking thread holds
_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC

_changed = threading.Condition()
_importers: list[int] = []


@contextmanager
def postponed() -> Iterator[None]:
    """Make other threads' forks wait. Any import that a call makes needs this.

    A child would inherit the module half made, and its lock held by no thread.
    """
    with _changed:
        _importers.append(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _importers.remove(threading.get_ident())
            _changed.notify_all()


def _wait_for_imports() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: set(_importers) <= {threading.get_ident()}, LONGEST_WAIT)


def _enter_child() -> None:
    global in_child
    in_child = True
    _importers[:] = [thread for thread in _importers if thread == threading.get_ident()]
    _changed.release()


def _forked_before_import() -> bool:
    """No hook of ours saw that fork, but the kernel did."""
    if sys.platform != "linux":
        return False
    try:
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return False
    return bool(int(fields[6]) & _FORKED_WITHOUT_EXEC)


in_child = _forked_before_import()

at_fork(before=_wait_for_imports, after_in_parent=_changed.release, after_in_child=_enter_child)
# Or the child would wait for them as its thread ends, or in another library's parallel loop.
at_fork(before=end_helpers)
