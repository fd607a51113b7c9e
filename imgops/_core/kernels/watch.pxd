# How a loop without the GIL learns that it should stop.
#
# It reports its work in steps, which only counts down. Every so many steps the clock is read, and
# every tenth of a second the calling thread takes the GIL to run Python's signal handlers.

cimport cython


cdef extern from *:
    bint seldom "unlikely"(bint condition) nogil


@cython.final
cdef class Watch:
    cdef Watch leader  # the calling thread's, or None if this is it
    cdef object error
    cdef Py_ssize_t stopped  # 0 or 1, and read by the helpers
    cdef double due
    # Every thread writes to its own count, which therefore needs a cache line to itself.
    cdef char before[64]
    cdef Py_ssize_t steps
    cdef char after[64]

    cdef bint look(self) noexcept nogil
    cdef int raise_if_stopped(self) except -1

    cdef inline bint interrupted(self, Py_ssize_t steps) noexcept nogil:
        """A step is roughly a byte read or a turn of a loop. Once true, this stays true."""
        self.steps += steps
        return seldom(self.steps >= 1 << 18) and self.look()
