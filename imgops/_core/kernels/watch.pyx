"""Let Ctrl-C, or a worker's event, stop a long call."""

import atexit
import time
from contextvars import ContextVar

from imgops._core.system import at_fork

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic

from .atomics cimport atomic_add, atomic_read, atomic_write


cdef extern from "pythread.h":
    Py_ssize_t PyThread_get_thread_ident() nogil


cdef double INTERVAL = 0.1  # seconds; a busy Python thread keeps us waiting 5 ms for the GIL

stop_event = ContextVar("stop_event", default=None)


def check():
    """Raise what a signal's handler raises, or KeyboardInterrupt if this thread's event is set."""
    PyErr_CheckSignals()
    event = stop_event.get()
    if event is not None and event.is_set():
        raise KeyboardInterrupt


# Before Python 3.14, a daemon thread that waits for the GIL as the program exits is ended on the
# spot, though its helpers still use its stack. So exit first sees all such threads out of `check`.
cdef Py_ssize_t checking = 0  # how many threads are in it, or waiting for the GIL to enter
cdef Py_ssize_t exiting_thread = 0


@atexit.register
def _end_other_threads_checks():
    atomic_write(&exiting_thread, PyThread_get_thread_ident())
    while atomic_read(&checking) > 0:
        time.sleep(0.001)


def _forget_parents_threads():
    global checking, exiting_thread
    checking = exiting_thread = 0


at_fork(after_in_child=_forget_parents_threads)


cdef void check_with_gil(Watch watch) noexcept with gil:
    """Not a block of `look`, which would then take the GIL on every return, in helpers too."""
    try:
        check()
    except BaseException as error:
        watch.error = error
        atomic_write(&watch.stopped, True)


@cython.final
cdef class Watch:
    """One thread's view of whether its call has been interrupted."""

    cdef bint look(self) noexcept nogil:
        if self.leader is not None:
            self.stopped = atomic_read(&self.leader.stopped)
        elif not self.due:
            self.due = monotonic() + INTERVAL
        elif not self.stopped and monotonic() >= self.due:
            atomic_add(&checking, 1)
            if atomic_read(&exiting_thread) in (0, PyThread_get_thread_ident()):
                check_with_gil(self)
            atomic_add(&checking, -1)
            self.due = monotonic() + INTERVAL
        if not self.stopped:
            self.steps = 0
        return self.stopped

    cdef int raise_if_stopped(self) except -1:
        if self.stopped:
            # The traceback will hold the frames that hold us, and with them the pictures.
            error, self.error = self.error, None
            raise error
        return 0
