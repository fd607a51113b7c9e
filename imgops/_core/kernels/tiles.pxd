# How every kernel runs: each thread gets an instance of its own, which fills tile after tile.

from .raster cimport Raster
from .views cimport borrow, borrow_table, item_t
from .watch cimport Watch


cdef enum:
    CACHE_LINE = 64
    AUTOMATIC = 0  # a side of the tiles that is chosen to share them out between the threads
    LONGEST_ROW_BYTES = 16 << 20  # of such a tile, since most kernels can stop only between rows


cdef struct Tile:
    Py_ssize_t plane, top, left, height, width


cdef class Scratch:
    cdef void** last_allocation

    cdef void* reserve(self, size_t nbytes) except NULL


cdef class Kernel(Scratch):
    cdef void** arena
    cdef bint owns_scratch  # and takes no arena, because it is kept between calls
    cdef size_t arena_used, scratch_bytes
    cdef Watch watch
    cdef Raster grid
    cdef Py_ssize_t tile_width, tile_height

    cdef void cover(self, Raster grid, Py_ssize_t tile_width=*, Py_ssize_t tile_height=*)
    cdef void fill(self, Tile tile) noexcept nogil


cdef int fill_alone(Kernel kernel) except -1


cdef inline item_t[::1] allocate(Scratch owner, Py_ssize_t length, item_t* _=NULL):
    """allocate[float](self, n) starts on a cache line, is not cleared, and lives as self does."""
    return borrow(<item_t*>owner.reserve(length * sizeof(item_t)), length)


cdef inline item_t[:, ::1] allocate_rows(
    Scratch owner, Py_ssize_t count, Py_ssize_t length, item_t* _=NULL
):
    return borrow_table(<item_t*>owner.reserve(count * length * sizeof(item_t)), count, length)


cdef inline Py_ssize_t ceil_div(Py_ssize_t total, Py_ssize_t part) noexcept nogil:
    return (total + part - 1) // part


cdef inline Py_ssize_t round_up(Py_ssize_t total, Py_ssize_t part) noexcept nogil:
    return ceil_div(total, part) * part


cdef inline Py_ssize_t even_part(Py_ssize_t total, Py_ssize_t limit) noexcept nogil:
    """The size of the fewest equal parts, at most `limit` each, that cover `total`."""
    return ceil_div(total, max(ceil_div(total, max(limit, 1)), 1))
