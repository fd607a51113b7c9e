# What every rank kernel is asked to do.

from libc.stdint cimport uint8_t

from imgops._core.kernels.borders cimport Border
from imgops._core.kernels.raster cimport Raster, WritableRaster


cdef struct Window:
    Py_ssize_t width, height, depth, cells


cdef class RankJob:
    cdef readonly Raster source
    cdef readonly WritableRaster target
    cdef const uint8_t[:, ::1] mask  # which cells count; a deep window's planes lie side by side
    cdef Window window
    cdef readonly Py_ssize_t rank
    cdef Border border
    cdef bint omit_nan
    cdef Py_ssize_t volume_planes


cdef inline Py_ssize_t rank_without_nan(RankJob job, Py_ssize_t present) noexcept nogil:
    """The rank to take when only `present` cells are numbers. NaN sorts last."""
    if present == job.window.cells or job.omit_nan:
        return (2 * job.rank + 1) * present // (2 * job.window.cells)
    return job.window.cells - 1
