# A footprint as vertical runs. Moving down a row, it gains and loses one cell of each.

from libc.stdint cimport uint8_t, uint32_t

from imgops._core.kernels.tiles cimport ceil_div

from .job cimport RankJob, Window


cdef enum:  # runs[TOP, i] and runs[BOTTOM, i] are offsets from the window's corner
    TOP
    BOTTOM


cdef inline Py_ssize_t most_runs(Window window) noexcept nogil:
    return window.depth * window.width * ceil_div(window.height, 2)


cdef inline Py_ssize_t offset_of(
    Window window, Py_ssize_t y, Py_ssize_t x, Py_ssize_t stride
) noexcept nogil:
    """Of a cell of the mask, in rows that the window's planes share equally."""
    return y * stride + x // window.width * (stride // window.depth) + x % window.width


cdef inline Py_ssize_t find_runs(
    uint32_t[:, ::1] runs, RankJob job, Py_ssize_t stride
) noexcept nogil:
    """Return how many there are."""
    cdef const uint8_t[:, ::1] mask = job.mask
    cdef Py_ssize_t x, y, count = 0
    cdef bint was_inside
    for x in range(mask.shape[1]):
        was_inside = False
        for y in range(mask.shape[0]):
            if mask[y, x] and not was_inside:
                runs[TOP, count] = offset_of(job.window, y, x, stride)
                count += 1
            if mask[y, x]:
                runs[BOTTOM, count - 1] = offset_of(job.window, y, x, stride)
            was_inside = mask[y, x]
    return count
