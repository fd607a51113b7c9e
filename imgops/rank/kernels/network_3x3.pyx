"""The 3×3 medians, min and max of unsigned samples, read straight from the source.

These take so few comparisons that copying rows as keys would double their time.
"""

cimport cython
from libc.stdint cimport uint8_t

from imgops._core.kernels.borders cimport CONSTANT, BorderMode, border_index
from imgops._core.kernels.copies cimport copy_bytes
from imgops._core.kernels.raster cimport UNSIGNED
from imgops._core.kernels.simd cimport VECTOR_BYTES, maximum, maximum_given, minimum, vec
from imgops._core.kernels.simd.memory cimport load, load_once, store
from imgops._core.kernels.tiles cimport LONGEST_ROW_BYTES, Kernel, Tile
from imgops._core.kernels.views cimport RowList, borrow, listed_rows
from imgops._core.kernels.watch cimport Watch

from .job cimport RankJob
from .keys cimport source_y


cdef enum:  # the ranks that have a 3×3 network
    LOWEST = 0
    MEDIAN = 4
    HIGHEST = 8
    CROSS_LOWEST = 10  # a cross's ranks count from here
    CROSS_MEDIAN = 12
    CROSS_HIGHEST = 14


cdef enum:
    ROWS = 4  # under two rows of windows
    END_BYTES = 3 * VECTOR_BYTES


cdef struct Sorted:  # three neighbours in a row
    vec low, middle, high
    vec centre  # before sorting


cdef struct Ends:  # a vector at each end of a row, with a pixel on either side
    uint8_t left[END_BYTES]
    uint8_t right[END_BYTES]


cdef inline void order(vec* a, vec* b, int size) noexcept nogil:
    cdef vec least = minimum(a[0], b[0], size)
    b[0] = maximum_given(a[0], b[0], least, size)
    a[0] = least


cdef inline Sorted sort_across(
    const uint8_t[::1] row, Py_ssize_t x, Py_ssize_t step, int size
) noexcept nogil:
    cdef Sorted three
    three.centre = three.middle = load_once(row, x)
    three.low = load_once(row, x - step)
    three.high = load_once(row, x + step)
    order(&three.low, &three.middle, size)
    order(&three.middle, &three.high, size)
    order(&three.low, &three.middle, size)
    return three


cdef inline vec select(Sorted a, Sorted b, Sorted c, int rank, int size) noexcept nogil:
    """Row a is the window's centre. The compiler drops the sorting that a rank does not use."""
    if rank == CROSS_MEDIAN:
        order(&b.centre, &c.centre, size)
        a.high = minimum(a.high, maximum(a.middle, b.centre, size), size)
        return minimum(a.high, maximum(a.low, c.centre, size), size)
    if rank == CROSS_LOWEST:
        return minimum(minimum(a.low, b.centre, size), c.centre, size)
    if rank == CROSS_HIGHEST:
        return maximum(maximum(a.high, b.centre, size), c.centre, size)
    if rank == LOWEST:
        return minimum(minimum(a.low, b.low, size), c.low, size)
    if rank == HIGHEST:
        return maximum(maximum(a.high, b.high, size), c.high, size)
    cdef vec low = maximum(maximum(a.low, b.low, size), c.low, size)
    cdef vec high = minimum(minimum(a.high, b.high, size), c.high, size)
    order(&a.middle, &b.middle, size)
    order(&low, &high, size)
    cdef vec middle = maximum(a.middle, minimum(b.middle, c.middle, size), size)
    return maximum(low, minimum(high, middle, size), size)


cdef inline void filter_vector(
    uint8_t[::1] upper,
    uint8_t[::1] lower,
    Py_ssize_t to,
    RowList rows,
    Py_ssize_t x,
    Py_ssize_t step,
    int rank,
    int size,
) noexcept nogil:
    cdef Sorted across[ROWS]
    cdef int i
    for i in range(ROWS):
        across[i] = sort_across(rows[i], x, step, size)
    store(lower, to, select(across[2], across[1], across[3], rank, size))
    store(upper, to, select(across[1], across[2], across[0], rank, size))


cdef inline void pad_ends(
    Ends* ends, const uint8_t[::1] row, Py_ssize_t width, Py_ssize_t step, BorderMode mode
) noexcept nogil:
    cdef uint8_t[::1] left = borrow(&ends.left[0], END_BYTES)
    cdef uint8_t[::1] right = borrow(&ends.right[0], END_BYTES)
    cdef Py_ssize_t last = row.shape[0] - VECTOR_BYTES
    copy_bytes(left, 0, row, border_index(-1, width, mode) * step, step)
    store(left, step, load(row, 0))
    store(left, 2 * step, load(row, step))
    store(right, 0, load(row, last - step))
    store(right, step, load(row, last))
    copy_bytes(right, step + VECTOR_BYTES, row, border_index(width, width, mode) * step, step)


cdef inline void filter_rows(
    RankJob job, Watch watch, Tile tile, int rank, int size
) noexcept nogil:
    cdef Py_ssize_t i, x, pair, y, step = job.source.pixel_bytes
    cdef Py_ssize_t row_bytes = tile.width * step, last = row_bytes - VECTOR_BYTES
    cdef Ends ends[ROWS]
    cdef const uint8_t* rows[ROWS]
    cdef const uint8_t* lefts[ROWS]
    cdef const uint8_t* rights[ROWS]
    cdef const uint8_t[::1] row
    cdef uint8_t[::1] upper, lower
    for pair in range((tile.height + 1) // 2):
        if watch.interrupted(2 * row_bytes):
            return
        y = 2 * pair
        for i in range(ROWS):
            row = job.source.row(tile.plane, source_y(job, tile, y + i), 0, tile.width)
            rows[i] = &row[0]
            lefts[i], rights[i] = ends[(y + i) % ROWS].left, ends[(y + i) % ROWS].right
            if i >= 2 or y == 0:
                pad_ends(&ends[(y + i) % ROWS], row, tile.width, step, job.border.mode)
        # An odd last row is both, and the upper result is stored second.
        upper = job.target.writable_row(tile.plane, tile.top + y, 0, tile.width)
        lower = job.target.writable_row(
            tile.plane, tile.top + min(y + 1, tile.height - 1), 0, tile.width
        )
        for i in range((last - 1) // VECTOR_BYTES):
            x = min((i + 1) * VECTOR_BYTES, last - step)
            filter_vector(upper, lower, x, listed_rows(rows, ROWS, row_bytes), x, step, rank, size)
        filter_vector(
            upper, lower, last, listed_rows(rights, ROWS, END_BYTES), step, step, rank, size
        )
        filter_vector(upper, lower, 0, listed_rows(lefts, ROWS, END_BYTES), step, step, rank, size)


cdef inline void filter_sized(RankJob job, Watch watch, Tile tile, int size) noexcept nogil:
    cdef Py_ssize_t rank = job.rank + (CROSS_LOWEST if job.window.cells == 5 else 0)
    if rank == CROSS_LOWEST:
        filter_rows(job, watch, tile, CROSS_LOWEST, size)
    elif rank == CROSS_MEDIAN:
        filter_rows(job, watch, tile, CROSS_MEDIAN, size)
    elif rank == CROSS_HIGHEST:
        filter_rows(job, watch, tile, CROSS_HIGHEST, size)
    elif rank == LOWEST:
        filter_rows(job, watch, tile, LOWEST, size)
    elif rank == MEDIAN:
        filter_rows(job, watch, tile, MEDIAN, size)
    else:
        filter_rows(job, watch, tile, HIGHEST, size)


def accepts(RankJob job not None):
    """Whether this kernel can stand in for the job's network."""
    return (
        job.window.width == 3
        and job.border.mode != CONSTANT
        and job.source.kind == UNSIGNED
        and job.source.sample_bytes <= 2
        and job.source.pixel_bytes <= VECTOR_BYTES
        and (job.source.width - 2) * job.source.pixel_bytes >= VECTOR_BYTES
        and job.source.width * job.source.pixel_bytes <= LONGEST_ROW_BYTES
    )


@cython.final
cdef class Network3x3(Kernel):
    """Filter a job that this module `accepts`."""

    cdef RankJob job

    def __init__(self, RankJob job not None):
        self.job = job
        self.cover(job.target, job.target.width)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.job.source.sample_bytes == 1:
            filter_sized(self.job, self.watch, tile, 1)
        else:
            filter_sized(self.job, self.watch, tile, 2)
