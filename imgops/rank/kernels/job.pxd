# What every rank kernel is asked to do.

from libc.stdint cimport uint8_t, uint64_t

from .raster cimport Raster, Rows


cdef enum Border:  # in the order of BORDERS in _rank_plan.py
    REPLICATE
    REFLECT
    MIRROR
    WRAP
    CONSTANT


cdef struct Window:
    Rows source, target
    Py_ssize_t width, height
    const uint8_t* mask  # height rows of width flags
    Py_ssize_t cells, rank
    Border border
    uint64_t fill  # the bits of a sample
    bint omit_nan


cdef class RankJob:
    cdef Window window
    cdef object owners


cdef inline Py_ssize_t border_index(
    Py_ssize_t index, Py_ssize_t length, Border border
) noexcept nogil:
    """The position whose sample stands at `index`, or -1 for the constant."""
    if 0 <= index < length:
        return index
    if border == CONSTANT:
        return -1
    if border == REPLICATE or length == 1:
        return 0 if index < 0 else length - 1
    cdef Py_ssize_t period = length if border == WRAP else 2 * (length - (border == MIRROR))
    index = (index % period + period) % period
    return index if index < length else period - index - (border == REFLECT)


cdef inline Py_ssize_t rank_without_nan(const Window* window, Py_ssize_t present) noexcept nogil:
    """The rank to take when only `present` cells are numbers. NaN sorts last."""
    if present == window.cells or window.omit_nan:
        return (2 * window.rank + 1) * present // (2 * window.cells)
    return window.cells - 1
