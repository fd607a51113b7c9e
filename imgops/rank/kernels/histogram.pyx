"""Any rank of a large 8-bit box or cross, in a time that does not depend on its size.

Each column keeps a two-level histogram, and the window's is the sum of its columns' (Perreault and
Hébert, "Median filtering in constant time", 2007). Bin i counts the samples below i, so a search
of 16 bins is one comparison and a bit count.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from .keys cimport Coding, ascending, read_keys, write_keys
from .simd cimport Bins, add_bins, bins_at_most, subtract_bins
from .tiles cimport Arena, Tile, Tiling, band_height, even_part, run_tiles, take
from .window cimport RankJob, Window


cdef enum:
    STRIP_WIDTH = 512  # the bins in use then stay in the first two caches


cdef struct Job:
    const Window* window
    bint cross


cdef struct Changes:  # byte offsets for a row of samples, which a vector loop works out faster
    uint16_t* coarse  # into one_sample
    uint16_t* fine
    uint32_t* slots  # into the columns' fine bins


cdef struct Columns:
    Py_ssize_t span
    Bins* one_sample  # the bins that hold just the sample i
    Bins* coarse  # by the top four bits, which name a segment
    Bins* fine  # by the low four bits: `span` columns for each segment
    uint8_t* keys
    Changes entering, leaving
    uint8_t* results
    uint16_t* ranks_in_segment


cdef inline Changes carve_changes(Arena* arena, Py_ssize_t span) noexcept nogil:
    return Changes(
        <uint16_t*>take(arena, 2 * span),
        <uint16_t*>take(arena, 2 * span),
        <uint32_t*>take(arena, 4 * span),
    )


cdef inline Columns carve(Arena* arena, const Window* window, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t span = (width + window.width - 1) | 1  # odd, to spread over the cache's sets
    return Columns(
        span=span,
        one_sample=<Bins*>take(arena, 16 * sizeof(Bins)),
        coarse=<Bins*>take(arena, span * sizeof(Bins)),
        fine=<Bins*>take(arena, 16 * span * sizeof(Bins)),
        keys=<uint8_t*>take(arena, span),
        entering=carve_changes(arena, span),
        leaving=carve_changes(arena, span),
        results=<uint8_t*>take(arena, width),
        ranks_in_segment=<uint16_t*>take(arena, width * sizeof(uint16_t)),
    )


cdef inline void list_changes(Changes changes, Columns columns, uint32_t count) noexcept nogil:
    cdef uint32_t x, span = columns.span, size = sizeof(Bins)
    for x in range(count):
        changes.coarse[x] = (columns.keys[x] >> 4) * size
        changes.fine[x] = (columns.keys[x] & 15) * size
        changes.slots[x] = ((columns.keys[x] >> 4) * span + x) * size


cdef inline Bins* bins_at(const Bins* start, size_t offset) noexcept nogil:
    return <Bins*>(<const uint8_t*>start + offset)


cdef inline void move_down(Columns columns, Py_ssize_t count, bint full) noexcept nogil:
    cdef const Bins* one = columns.one_sample
    cdef Bins* fine
    cdef Bins coarse
    cdef Py_ssize_t x
    for x in range(count):
        coarse = add_bins(columns.coarse[x], bins_at(one, columns.entering.coarse[x])[0])
        fine = bins_at(columns.fine, columns.entering.slots[x])
        fine[0] = add_bins(fine[0], bins_at(one, columns.entering.fine[x])[0])
        if full:
            coarse = subtract_bins(coarse, bins_at(one, columns.leaving.coarse[x])[0])
            fine = bins_at(columns.fine, columns.leaving.slots[x])
            fine[0] = subtract_bins(fine[0], bins_at(one, columns.leaving.fine[x])[0])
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


cdef void search_crosses(
    Columns columns, Py_ssize_t width, Py_ssize_t side, uint16_t rank
) noexcept nogil:
    """A cross is a run of the centre row, which is in `keys`, and a column less its centre."""
    cdef const Bins* one = columns.one_sample
    cdef Bins bins, coarse = one[15]  # no bin counts a 15, so this is empty
    cdef Bins fine[16]
    cdef uint16_t counts[16]
    cdef Py_ssize_t x, middle
    cdef size_t key, segment
    memset(fine, 0, sizeof(fine))
    for x in range(1 - side, width):
        key = columns.keys[x + side - 1]
        coarse = add_bins(coarse, one[key >> 4])
        fine[key >> 4] = add_bins(fine[key >> 4], one[key & 15])
        if x < 0:
            continue
        middle = x + (side >> 1)
        key = columns.keys[middle]
        bins = subtract_bins(add_bins(coarse, columns.coarse[middle]), one[key >> 4])
        segment = bins_at_most(bins, rank) - 1
        memcpy(counts, &bins, sizeof(Bins))
        bins = add_bins(fine[segment], columns.fine[segment * columns.span + middle])
        bins = subtract_bins(bins, one[min(key - 16 * segment, <size_t>15)])
        columns.results[x] = 16 * segment + bins_at_most(bins, rank - counts[segment]) - 1
        key = columns.keys[x]
        coarse = subtract_bins(coarse, one[key >> 4])
        fine[key >> 4] = subtract_bins(fine[key >> 4], one[key & 15])


cdef void filter_band(const Job* job, Columns columns, Tile tile, Py_ssize_t lane) noexcept nogil:
    cdef const Window* window = job.window
    cdef Coding coding = ascending(&window.source)
    cdef Py_ssize_t top, count = tile.width + window.width - 1
    memset(columns.coarse, 0, columns.span * sizeof(Bins))
    memset(columns.fine, 0, 16 * columns.span * sizeof(Bins))
    for top in range(1 - window.height, tile.height):
        read_keys(columns.keys, window, coding, tile, top + window.height - 1, lane)
        list_changes(columns.entering, columns, count)
        if top <= 0:
            move_down(columns, count, False)
        else:
            read_keys(columns.keys, window, coding, tile, top - 1, lane)
            list_changes(columns.leaving, columns, count)
            move_down(columns, count, True)
        if top < 0:
            continue
        if job.cross:
            read_keys(columns.keys, window, coding, tile, top + window.height // 2, lane)
            search_crosses(columns, tile.width, window.width, window.rank)
        else:
            find_segments(columns, tile.width, window.width, window.rank)
            search_segments(columns, tile.width, window.width)
        write_keys(columns.results, window, coding, tile, top, lane)


cdef void filter_tile(const void* opaque, Tile tile, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef Columns columns = carve(&scratch, job.window, tile.width)
    cdef Py_ssize_t i, band
    for i in range(16 * 16):
        (<uint16_t*>columns.one_sample)[i] = i % 16 > i // 16
    for band in range(job.window.source.bands):
        filter_band(job, columns, tile, band * job.window.source.band_step)


def run(RankJob rank_job not None, bint cross, int threads):
    """Filter 8-bit samples with a box or cross of at most 65,535 cells."""
    cdef const Window* window = &rank_job.window
    cdef Job job = Job(window, cross)
    cdef Py_ssize_t width = even_part(window.target.width, max(STRIP_WIDTH, 6 * window.width))
    cdef Arena arena = Arena(0, 0)
    carve(&arena, window, width)
    cdef Tiling tiling = Tiling(band_height(&window.target, width, threads), width, arena.used)
    run_tiles(filter_tile, &job, &window.target, tiling, threads)
