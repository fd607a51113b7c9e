"""Load OpenMP's runtime so that its idle threads sleep.

By default they spin for milliseconds, which takes the cores from other processes. Only the
environment can change that, and the runtime reads it once. If another library has already loaded
the same copy of the runtime, its settings stand.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from . import system

# GCC's threads still spin about as long as sleeping and waking would take.
_SLEEP_WHEN_IDLE = {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "1000"}


@contextmanager
def loading() -> Iterator[None]:
    """Set the policy for the block alone, unless the user has chosen one."""
    if system.IS_MACOS:  # or a second copy of LLVM's runtime, such as PyTorch's, would abort
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    settings = {} if os.environ.keys() & _SLEEP_WHEN_IDLE else _SLEEP_WHEN_IDLE
    cpus = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        # Under OMP_PROC_BIND the runtime pins this thread, and all that it starts, to one CPU.
        if cpus and cpus != os.sched_getaffinity(0):
            os.sched_setaffinity(0, cpus)
