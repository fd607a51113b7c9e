"""Where a call's arrays enter a plan and leave it: in place if possible, or else as copies."""


cdef class ArrayInput:
    """`arrange` may be None, or gives the raster's samples in their order, from a call's array.

    A subclass defines `plain_copy(array)`.
    """

    def attach(self, array):
        self.take(array)

    def detach(self):
        self.raster.detach()

    cdef int take(self, array) except -1:
        if self.arrange is not None:
            array = self.arrange(array)
        if not self.raster.attach(array):
            self.raster.attach(self.plain_copy(array))
        return 0


cdef class ArrayOutput:
    """`allocate` makes a result, and `arrange` is as an input's.

    If the kernels cannot write to the result, they fill a subclass's `staging_rows()`, and its
    `copy_out(arranged)` follows. `may_replace` is an input that can safely be the result itself.
    """

    def attach(self, out, tuple sources):
        self.take(out, sources)

    def finish(self):
        return self.finished()

    def detach(self):
        self.release()

    cdef int take(self, out, tuple sources) except -1:
        self.array = arranged = self.allocate() if out is None else out
        if self.arrange is not None:
            arranged = self.arrange(arranged)
        if (
            self.always_stages
            or not self.raster.attach(arranged)
            or (out is not None and self.would_spoil(sources))
        ):
            self.raster.attach(self.staging_rows())
            self.staged_for = arranged
        return 0

    cdef bint would_spoil(self, tuple sources) except -1:
        cdef Raster read
        for source in sources:
            read = source.raster
            if self.raster.overlaps(read) and not (
                read is self.may_replace and self.raster.coincides(read)
            ):
                return True
        return False

    cdef object finished(self):
        if self.staged_for is not None:
            self.copy_out(self.staged_for)
        return self.array

    cdef void release(self) noexcept:
        self.array = self.staged_for = None
        self.raster.detach()
