# A footprint as vertical runs. Moving down a row, it gains and loses one cell of each.

from libc.stdint cimport uint32_t

from .tiles cimport Arena, ceil_div, take
from .window cimport Window


cdef struct Run:  # offsets from the window's corner
    uint32_t top, bottom


cdef inline Run* carve_runs(Arena* arena, const Window* window) noexcept nogil:
    return <Run*>take(arena, window.width * ceil_div(window.height, 2) * sizeof(Run))


cdef inline Py_ssize_t find_runs(Run* runs, const Window* window, Py_ssize_t stride) noexcept nogil:
    """Return how many there are."""
    cdef Py_ssize_t x, y, count = 0
    cdef bint inside, was_inside
    for x in range(window.width):
        was_inside = False
        for y in range(window.height):
            inside = window.mask[y * window.width + x]
            if inside and not was_inside:
                runs[count].top = y * stride + x
                count += 1
            if inside:
                runs[count - 1].bottom = y * stride + x
            was_inside = inside
    return count
