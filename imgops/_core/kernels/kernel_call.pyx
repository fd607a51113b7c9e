"""One kernel's part in a plan."""

cimport cython

from .tiles cimport Kernel, fill_alone

from imgops._core import threads

from . import tiles


cdef enum:
    MOST_KEPT_BYTES = 256 << 10  # of a kernel's scratch


@cython.final
cdef class KernelCall:
    """Calling it runs a kernel, which is expected to take so long on one thread.

    If it is called again on one thread, it keeps a small kernel for the calls after that.
    """

    cdef double nanoseconds
    cdef object kernel_class
    cdef tuple arguments
    cdef bint is_serial, has_run, is_large
    cdef Kernel kept

    def __init__(self, double nanoseconds, kernel_class, /, *arguments):
        self.nanoseconds, self.kernel_class, self.arguments = nanoseconds, kernel_class, arguments
        self.is_serial = nanoseconds < threads.SERIAL_NANOSECONDS

    def __call__(self):
        cdef int team = 1 if self.is_serial else threads.threads_for(self.nanoseconds)
        cdef Kernel kernel = self.kept
        if team > 1 or self.is_large or not self.has_run:
            tiles.run(team, self.kernel_class, *self.arguments)
            self.has_run = True
            return
        if kernel is None:
            kernel = self.kernel_class.__new__(self.kernel_class)
            kernel.owns_scratch = True
            kernel.__init__(*self.arguments)
            self.is_large = kernel.scratch_bytes > MOST_KEPT_BYTES
        self.kept = None  # an interrupted kernel stays stopped
        fill_alone(kernel)
        if not self.is_large:
            self.kept = kernel
