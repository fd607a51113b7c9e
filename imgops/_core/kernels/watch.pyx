"""Let Ctrl-C, or a worker's event, stop a long call."""

from contextvars import ContextVar

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic


cdef extern from *:
    """
    #define read_flag(flag) __atomic_load_n(flag, __ATOMIC_RELAXED)
    #define set_flag(flag) __atomic_store_n(flag, 1, __ATOMIC_RELAXED)
    """
    bint read_flag(bint* flag) nogil
    void set_flag(bint* flag) nogil


cdef double INTERVAL = 0.1  # seconds; a busy Python thread keeps us waiting 5 ms for the GIL

stop_event = ContextVar("stop_event", default=None)


def check():
    """Raise what a signal's handler raises, or KeyboardInterrupt if this thread's event is set."""
    PyErr_CheckSignals()
    event = stop_event.get()
    if event is not None and event.is_set():
        raise KeyboardInterrupt


@cython.final
cdef class Watch:
    """One thread's view of whether its call has been interrupted."""

    cdef bint look(self) noexcept nogil:
        if self.leader is not None:
            self.stopped = read_flag(&self.leader.stopped)
        elif not self.due:
            self.due = monotonic() + INTERVAL
        elif not self.stopped and monotonic() >= self.due:
            with gil:
                try:
                    check()
                except BaseException as error:
                    self.error = error
                    set_flag(&self.stopped)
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
