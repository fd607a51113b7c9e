"""Any rank of a large 8-bit box, in a time that does not depend on its size.

Each column keeps a two-level histogram, and the window's is the sum of its columns' (Perreault and
Hébert, "Median filtering in constant time", 2007). Bin i counts the samples below i, so a search
of 16 bins is one comparison and a bit count.
"""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy, memset

from .keys cimport Coding, ascending, read_keys, write_keys
from .simd cimport Bins, add_bins, bins_at_most, subtract_bins
from .tiles cimport Arena, Tile, Tiling, band_height, even_part, run_tiles, take
from .window cimport RankJob, Window


cdef enum:
    STRIP_WIDTH = 512  # the bins in use then stay in the first two caches


cdef struct Columns:
    Py_ssize_t span
    Bins* one_sample  # the bins that hold just the sample i
    Bins* coarse  # by the top four bits, which name a segment
    Bins* fine  # by the low four bits: `span` columns for each segment
    uint8_t* entering
    uint8_t* leaving
    uint8_t* results
    uint16_t* ranks_in_segment


cdef inline Columns carve(Arena* arena, const Window* window, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t span = (width + window.width - 1) | 1  # odd, to spread over the cache's sets
    return Columns(
        span=span,
        one_sample=<Bins*>take(arena, 16 * sizeof(Bins)),
        coarse=<Bins*>take(arena, span * sizeof(Bins)),
        fine=<Bins*>take(arena, 16 * span * sizeof(Bins)),
        entering=<uint8_t*>take(arena, span),
        leaving=<uint8_t*>take(arena, span),
        results=<uint8_t*>take(arena, width),
        ranks_in_segment=<uint16_t*>take(arena, width * sizeof(uint16_t)),
    )


cdef inline void move_down(Columns columns, Py_ssize_t count, bint full) noexcept nogil:
    cdef Bins* fine
    cdef Bins coarse
    cdef Py_ssize_t x
    cdef size_t key
    for x in range(count):
        key = columns.entering[x]
        coarse = add_bins(columns.coarse[x], columns.one_sample[key >> 4])
        fine = columns.fine + (key >> 4) * columns.span + x
        fine[0] = add_bins(fine[0], columns.one_sample[key & 15])
        if full:
            key = columns.leaving[x]
            coarse = subtract_bins(coarse, columns.one_sample[key >> 4])
            fine = columns.fine + (key >> 4) * columns.span + x
            fine[0] = subtract_bins(fine[0], columns.one_sample[key & 15])
        columns.coarse[x] = coarse


cdef inline Bins total(const Bins* columns, Py_ssize_t count) noexcept nogil:
    cdef Bins bins = columns[0]
    cdef Py_ssize_t x
    for x in range(1, count):
        bins = add_bins(bins, columns[x])
    return bins


cdef inline Bins slide(
    Bins bins, const Bins* columns, Py_ssize_t x, Py_ssize_t side
) noexcept nogil:
    """Turn the bins of the window at x - 1 into those at x."""
    return add_bins(bins, subtract_bins(columns[x + side - 1], columns[x - 1]))


cdef void find_segments(
    Columns columns, Py_ssize_t width, Py_ssize_t side, uint16_t rank
) noexcept nogil:
    cdef Bins bins = total(columns.coarse, side)
    cdef uint16_t counts[16]
    cdef Py_ssize_t x
    cdef int segment
    for x in range(width):
        if x:
            bins = slide(bins, columns.coarse, x, side)
        segment = bins_at_most(bins, rank) - 1
        memcpy(counts, &bins, sizeof(Bins))
        columns.results[x] = segment
        columns.ranks_in_segment[x] = rank - counts[segment]


cdef void search_segments(Columns columns, Py_ssize_t width, Py_ssize_t side) noexcept nogil:
    """A segment's fine bins are brought up to date only when a result falls in it."""
    cdef Bins saved[16]
    cdef Py_ssize_t saved_at[16]
    cdef Py_ssize_t stale, x = 0
    cdef const Bins* fine
    cdef Bins bins
    cdef int segment
    for segment in range(16):
        saved_at[segment] = -side
    while x < width:
        segment = columns.results[x]
        fine = columns.fine + segment * columns.span
        if 2 * (x - saved_at[segment]) >= side:
            bins = total(fine + x, side)
        else:
            bins = saved[segment]
            for stale in range(saved_at[segment] + 1, x + 1):
                bins = slide(bins, fine, stale, side)
        while True:
            columns.results[x] = 16 * segment + bins_at_most(bins, columns.ranks_in_segment[x]) - 1
            x += 1
            if x == width or columns.results[x] != segment:
                break
            bins = slide(bins, fine, x, side)
        saved[segment] = bins
        saved_at[segment] = x - 1


cdef void filter_tile(const void* job, Tile tile, Arena scratch) noexcept nogil:
    cdef const Window* window = <const Window*>job
    cdef Columns columns = carve(&scratch, window, tile.width)
    cdef Coding coding = ascending(&window.source)
    cdef Py_ssize_t i, band, lane, row, count = tile.width + window.width - 1
    for i in range(16 * 16):
        (<uint16_t*>columns.one_sample)[i] = i % 16 > i // 16

    for band in range(window.source.bands):
        lane = band * window.source.band_step
        memset(columns.coarse, 0, columns.span * sizeof(Bins))
        memset(columns.fine, 0, 16 * columns.span * sizeof(Bins))
        for row in range(tile.height + window.height - 1):
            read_keys(columns.entering, window, coding, tile, row, lane)
            if row < window.height:
                move_down(columns, count, False)
            else:
                read_keys(columns.leaving, window, coding, tile, row - window.height, lane)
                move_down(columns, count, True)
            if row >= window.height - 1:
                find_segments(columns, tile.width, window.width, window.rank)
                search_segments(columns, tile.width, window.width)
                write_keys(columns.results, window, coding, tile, row - window.height + 1, lane)


def run(RankJob job not None, int threads):
    """Filter 8-bit samples with a box of at most 65,535 cells."""
    cdef const Window* window = &job.window
    cdef Py_ssize_t width = even_part(window.target.width, max(STRIP_WIDTH, 6 * window.width))
    cdef Arena arena = Arena(0, 0)
    carve(&arena, window, width)
    cdef Tiling tiling = Tiling(band_height(&window.target, width, threads), width, arena.used)
    run_tiles(filter_tile, window, &window.target, tiling, threads)
