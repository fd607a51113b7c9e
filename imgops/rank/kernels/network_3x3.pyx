"""The 3×3 medians, min and max of unsigned samples, read straight from the source.

These take so few comparisons that copying rows as keys would double their time.
"""

from libc.stdint cimport uint8_t

from .copies cimport copy_bytes
from .keys cimport source_row
from .raster cimport UNSIGNED, pixel_at
from .simd cimport VECTOR_BYTES, greater, greater_given, lesser, load, load_once, store, vec
from .tiles cimport Arena, Tile, Tiling, band_height, run_tiles
from .window cimport CONSTANT, RankJob, Window, border_index


cdef enum:  # the ranks that have a 3×3 network
    LOWEST = 0
    CROSS_MEDIAN = 2
    MEDIAN = 4
    HIGHEST = 8


cdef enum:
    ROWS = 4  # under two rows of windows


cdef struct Sorted:  # three neighbours in a row
    vec low, middle, high
    vec centre  # before sorting


cdef struct Ends:  # a vector at each end of a row, with a pixel on either side
    uint8_t left[3 * VECTOR_BYTES]
    uint8_t right[3 * VECTOR_BYTES]


cdef inline void order(vec* a, vec* b, int size) noexcept nogil:
    cdef vec least = lesser(a[0], b[0], size)
    b[0] = greater_given(a[0], b[0], least, size)
    a[0] = least


cdef inline Sorted sort_across(const uint8_t* centre, Py_ssize_t step, int size) noexcept nogil:
    cdef Sorted row
    row.centre = row.middle = load_once(centre)
    row.low = load_once(centre - step)
    row.high = load_once(centre + step)
    order(&row.low, &row.middle, size)
    order(&row.middle, &row.high, size)
    order(&row.low, &row.middle, size)
    return row


cdef inline vec select(Sorted a, Sorted b, Sorted c, int rank, int size) noexcept nogil:
    """Row a is the window's centre. The compiler drops the sorting that a rank does not use."""
    if rank == CROSS_MEDIAN:
        order(&b.centre, &c.centre, size)
        a.high = lesser(a.high, greater(a.middle, b.centre, size), size)
        return lesser(a.high, greater(a.low, c.centre, size), size)
    if rank == LOWEST:
        return lesser(lesser(a.low, b.low, size), c.low, size)
    if rank == HIGHEST:
        return greater(greater(a.high, b.high, size), c.high, size)
    cdef vec low = greater(greater(a.low, b.low, size), c.low, size)
    cdef vec high = lesser(lesser(a.high, b.high, size), c.high, size)
    order(&a.middle, &b.middle, size)
    order(&low, &high, size)
    cdef vec middle = greater(a.middle, lesser(b.middle, c.middle, size), size)
    return greater(low, lesser(high, middle, size), size)


cdef inline void filter_vector(
    uint8_t* upper, uint8_t* lower, const uint8_t** rows, Py_ssize_t x, Py_ssize_t step, int rank,
    int size,
) noexcept nogil:
    cdef Sorted across[ROWS]
    cdef int i
    for i in range(ROWS):
        across[i] = sort_across(rows[i] + x, step, size)
    store(lower, select(across[2], across[1], across[3], rank, size))
    store(upper, select(across[1], across[2], across[0], rank, size))


cdef inline void pad_ends(Ends* ends, const uint8_t* row, const Window* window) noexcept nogil:
    cdef Py_ssize_t step = window.source.pixel_bytes, width = window.source.width
    cdef const uint8_t* last = row + width * step - VECTOR_BYTES
    cdef const uint8_t* before = row + border_index(-1, width, window.border) * step
    cdef const uint8_t* after = row + border_index(width, width, window.border) * step
    copy_bytes(ends.left, before, step)
    store(ends.left + step, load(row))
    store(ends.left + 2 * step, load(row + step))
    store(ends.right, load(last - step))
    store(ends.right + step, load(last))
    copy_bytes(ends.right + step + VECTOR_BYTES, after, step)


cdef inline void filter_rows(const Window* window, Tile tile, int rank, int size) noexcept nogil:
    cdef Py_ssize_t i, x, pair, y, step = window.source.pixel_bytes
    cdef Py_ssize_t last = tile.width * step - VECTOR_BYTES
    cdef Ends ends[ROWS]
    cdef const uint8_t* rows[ROWS]
    cdef const uint8_t* lefts[ROWS]
    cdef const uint8_t* rights[ROWS]
    cdef uint8_t* upper
    cdef uint8_t* lower
    for pair in range((tile.height + 1) // 2):
        y = 2 * pair
        for i in range(ROWS):
            rows[i] = source_row(window, tile, y + i)
            lefts[i], rights[i] = ends[(y + i) % ROWS].left, ends[(y + i) % ROWS].right
            if i >= 2 or y == 0:
                pad_ends(&ends[(y + i) % ROWS], rows[i], window)
        # An odd last row is both, and the upper result is stored second.
        upper = pixel_at(&window.target, tile.plane, tile.top + y, 0)
        lower = pixel_at(&window.target, tile.plane, tile.top + min(y + 1, tile.height - 1), 0)
        for i in range((last - 1) // VECTOR_BYTES):
            x = min((i + 1) * VECTOR_BYTES, last - step)
            filter_vector(upper + x, lower + x, rows, x, step, rank, size)
        filter_vector(upper + last, lower + last, rights, step, step, rank, size)
        filter_vector(upper, lower, lefts, step, step, rank, size)


cdef inline void filter_sized(const Window* window, Tile tile, int size) noexcept nogil:
    if window.rank == LOWEST:
        filter_rows(window, tile, LOWEST, size)
    elif window.rank == CROSS_MEDIAN:
        filter_rows(window, tile, CROSS_MEDIAN, size)
    elif window.rank == MEDIAN:
        filter_rows(window, tile, MEDIAN, size)
    else:
        filter_rows(window, tile, HIGHEST, size)


cdef void filter_tile(const void* job, Tile tile, Arena scratch) noexcept nogil:
    cdef const Window* window = <const Window*>job
    if window.source.sample_bytes == 1:
        filter_sized(window, tile, 1)
    else:
        filter_sized(window, tile, 2)


def accepts(RankJob job not None):
    """Whether this kernel can stand in for the job's network."""
    cdef const Window* window = &job.window
    return (
        window.width == 3
        and window.border != CONSTANT
        and window.source.kind == UNSIGNED
        and window.source.sample_bytes <= 2
        and window.source.pixel_bytes <= VECTOR_BYTES
        and (window.source.width - 2) * window.source.pixel_bytes >= VECTOR_BYTES
    )


def run(RankJob job not None, int threads):
    """Filter a job that this kernel `accepts`."""
    cdef const Window* window = &job.window
    cdef Py_ssize_t width = window.target.width
    cdef Tiling tiling = Tiling(band_height(&window.target, width, threads), width, 0)
    run_tiles(filter_tile, window, &window.target, tiling, threads)
