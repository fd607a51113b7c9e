from .raster cimport Raster, WritableRaster


cdef class ArrayInput:
    cdef public Raster raster
    cdef public object arrange

    cdef int take(self, array) except -1


cdef class ArrayOutput:
    cdef public WritableRaster raster
    cdef public object allocate, arrange
    cdef public bint always_stages
    cdef public Raster may_replace
    cdef object array, staged_for

    cdef int take(self, out, tuple sources) except -1
    cdef bint would_spoil(self, tuple sources) except -1
    cdef object finished(self)
    cdef void release(self) noexcept
