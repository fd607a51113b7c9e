from imgops._core.kernels.raster cimport Raster


cdef class Inverse:
    cdef Raster matrix
    cdef double entries[9]  # row by row
    cdef bint is_affine  # and then the last row is 0, 0, 1

    cdef shown(self)
