# distutils: extra_compile_args = -falign-loops=64
# Its short loops run long, and slow down where they straddle a cache line.
"""Any rank of a large 8-bit box or cross, in a time that does not depend on its size.

Each column keeps a two-level histogram, and the window's is the sum of its columns' (Perreault and
Hébert, "Median filtering in constant time", 2007). Bin i counts the samples below i, so a search
of 16 bins is one comparison and a bit count.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from imgops._core.kernels.simd cimport (
    BIN_VECTORS, Bins16, add, add_bins, bins_at_most, lanes_at_most, splat, subtract_bins, vec,
    widen_bins
)
from imgops._core.kernels.tiles cimport (
    CACHE_LINE, Kernel, Tile, allocate, allocate_rows, even_part, round_up
)
from imgops._core.kernels.views cimport borrow, borrow_table, bytes_of, clear, row_of, view_as

from .job cimport RankJob
from .keys cimport Coding, ascending, read_keys, source_y, write_keys


cdef enum:
    STRIP_WIDTH = 512  # the bins in use then stay in the first two caches


cdef enum:  # the rows of the tables of offsets
    ENTERING
    LEAVING


cdef struct WideBins:  # of 32 bits
    vec parts[BIN_VECTORS]


ctypedef fused sums_t:  # a window's bins
    Bins16
    WideBins


cdef inline Bins16* bins_at(uint8_t[::1] bins, size_t offset) noexcept nogil:
    return <Bins16*>&bins[offset]


cdef inline sums_t plus(sums_t sums, Bins16 change) noexcept nogil:
    cdef int part
    if sums_t is Bins16:
        return add_bins(sums, change)
    else:
        for part in range(<int>BIN_VECTORS):
            sums.parts[part] = add(sums.parts[part], widen_bins(change, part), 4)
        return sums


cdef inline int last_bin_within(sums_t sums, uint32_t rank) noexcept nogil:
    cdef int part, found = -1
    if sums_t is Bins16:
        return bins_at_most(sums, rank) - 1
    else:
        for part in range(<int>BIN_VECTORS):
            found += lanes_at_most(sums.parts[part], splat(rank, 4), 4)
        return found


cdef inline uint32_t count_in(sums_t sums, int bin) noexcept nogil:
    cdef uint16_t counts[16]
    cdef uint32_t wide_counts[16]
    if sums_t is Bins16:
        memcpy(counts, &sums, sizeof(sums))
        return counts[bin]
    else:
        memcpy(wide_counts, &sums, sizeof(sums))
        return wide_counts[bin]


cdef inline sums_t total(
    const Bins16[::1] columns, Py_ssize_t x, Py_ssize_t side, sums_t empty
) noexcept nogil:
    """The bins of the window at x."""
    cdef sums_t sums = empty
    cdef Py_ssize_t i
    for i in range(x, x + side):
        sums = plus(sums, columns[i])
    return sums


cdef inline sums_t slide(
    sums_t sums, const Bins16[::1] columns, Py_ssize_t x, Py_ssize_t side
) noexcept nogil:
    """Turn the bins of the window at x - 1 into those at x."""
    return plus(sums, subtract_bins(columns[x + side - 1], columns[x - 1]))


cdef inline void find_segments(
    uint8_t[::1] segments,
    uint32_t[::1] ranks_in_segment,
    const Bins16[::1] coarse,
    Py_ssize_t side,
    uint32_t rank,
    sums_t empty,
) noexcept nogil:
    cdef sums_t sums = total(coarse, 0, side, empty)
    cdef Py_ssize_t x
    cdef int segment
    for x in range(segments.shape[0]):
        if x:
            sums = slide(sums, coarse, x, side)
        segments[x] = segment = last_bin_within(sums, rank)
        ranks_in_segment[x] = rank - count_in(sums, segment)


cdef void search_segments(
    uint8_t[::1] results,
    const uint32_t[::1] ranks_in_segment,
    Bins16[:, ::1] fine,
    Py_ssize_t side,
    sums_t empty,
) noexcept nogil:
    """A segment's fine bins are brought up to date only when a result falls in it."""
    cdef sums_t saved[16]
    cdef Py_ssize_t saved_at[16]
    cdef Py_ssize_t stale, x = 0, width = results.shape[0]
    cdef sums_t sums
    cdef int segment
    for segment in range(16):
        saved_at[segment] = -side
    while x < width:
        segment = results[x]
        if 2 * (x - saved_at[segment]) >= side:
            sums = total(row_of(fine, segment), x, side, empty)
        else:
            sums = saved[segment]
            for stale in range(saved_at[segment] + 1, x + 1):
                sums = slide(sums, row_of(fine, segment), stale, side)
        while True:
            results[x] = 16 * segment + last_bin_within(sums, ranks_in_segment[x])
            x += 1
            if x == width or results[x] != segment:
                break
            sums = slide(sums, row_of(fine, segment), x, side)
        saved[segment] = sums
        saved_at[segment] = x - 1


@cython.final
cdef class Histogram(Kernel):
    """Filter 8-bit samples with a box or cross."""

    cdef RankJob job
    cdef bint cross
    cdef Py_ssize_t span  # columns
    cdef Bins16[::1] one_sample  # the bins that hold just the sample i
    cdef Bins16[::1] coarse  # by the top four bits, which name a segment
    cdef Bins16[::1] fine  # by the low four bits: `span` columns for each segment
    cdef uint8_t[::1] keys, results
    cdef uint32_t[::1] ranks_in_segment
    # Byte offsets for a row of keys, which a vector loop works out faster:
    cdef uint16_t[:, ::1] coarse_offsets, fine_offsets  # into one_sample
    cdef uint32_t[:, ::1] column_offsets  # into fine

    def __init__(self, RankJob job not None, bint cross):
        cdef Py_ssize_t width = even_part(job.source.width, max(STRIP_WIDTH, 6 * job.window.width))
        cdef Py_ssize_t span = (width + job.window.width - 1) | 1  # odd, for the cache's sets
        self.job, self.cross, self.span = job, cross, span
        self.one_sample = allocate[Bins16](self, 16)
        self.coarse = allocate[Bins16](self, span)
        self.fine = allocate[Bins16](self, 16 * span)
        self.keys = allocate[uint8_t](self, span)
        self.results = allocate[uint8_t](self, width)
        self.ranks_in_segment = allocate[uint32_t](self, width)
        self.coarse_offsets = allocate_rows[uint16_t](self, 2, round_up(span, CACHE_LINE))
        self.fine_offsets = allocate_rows[uint16_t](self, 2, round_up(span, CACHE_LINE))
        self.column_offsets = allocate_rows[uint32_t](self, 2, round_up(span, CACHE_LINE))
        self.cover(job.target, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t band
        for band in range(self.job.source.bands):
            self.filter_channel(tile, band * self.job.source.band_step)

    cdef void filter_channel(self, Tile tile, Py_ssize_t channel) noexcept nogil:
        cdef Coding coding = ascending(self.job.source)
        cdef Py_ssize_t top, side = self.job.window.width, tall = self.job.window.height
        cdef Py_ssize_t count = tile.width + side - 1
        self.take_first_rows(tile, channel)
        for top in range(tile.height):
            if self.watch.interrupted(count):
                return
            if top:
                self.read_row(tile, top + tall - 1, channel)
                self.list_offsets(ENTERING, count)
                self.read_row(tile, top - 1, channel)
                self.list_offsets(LEAVING, count)
                self.move_down(count, True)
            if self.cross:
                self.read_row(tile, top + tall // 2, channel)
                self.search_crosses(tile.width, side, self.job.rank)
            elif self.job.window.cells <= 0xFFFF:
                self.search_boxes(tile.width, <Bins16*>NULL)
            else:
                self.search_boxes(tile.width, <WideBins*>NULL)
            write_keys(self.results, self.job, coding, tile, top, channel)

    cdef void take_first_rows(self, Tile tile, Py_ssize_t channel) noexcept nogil:
        """A row that the border repeats is taken once, with a greater weight."""
        cdef Py_ssize_t row, y, weight = 0, tall = self.job.window.height
        cdef Py_ssize_t count = tile.width + self.job.window.width - 1
        clear(self.coarse)
        clear(self.fine)
        for row in range(tall):
            weight += 1
            y = source_y(self.job, tile, row)
            if row + 1 < tall and source_y(self.job, tile, row + 1) == y:
                continue
            if self.watch.interrupted(count):
                return
            self.weigh_samples(weight)
            self.read_row(tile, row, channel)
            self.list_offsets(ENTERING, count)
            self.move_down(count, False)
            weight = 0
        self.weigh_samples(1)

    cdef void weigh_samples(self, uint16_t weight) noexcept nogil:
        cdef uint16_t[::1] counts = view_as[uint16_t](bytes_of(self.one_sample))
        cdef uint16_t i
        for i in range(16 * 16):
            counts[i] = weight if i % 16 > i // 16 else 0

    cdef void read_row(self, Tile tile, Py_ssize_t row, Py_ssize_t channel) noexcept nogil:
        read_keys(self.keys, self.job, ascending(self.job.source), tile, row, channel)

    cdef void list_offsets(self, int row, uint32_t count) noexcept nogil:
        cdef uint32_t span = self.span, size = sizeof(Bins16), x, key
        for x in range(count):
            key = self.keys[x]
            self.coarse_offsets[row, x] = (key >> 4) * size
            self.fine_offsets[row, x] = (key & 15) * size
            self.column_offsets[row, x] = ((key >> 4) * span + x) * size

    cdef inline void move_down(self, Py_ssize_t count, bint is_full) noexcept nogil:
        cdef uint8_t[::1] one = bytes_of(self.one_sample), fine = bytes_of(self.fine)
        cdef Bins16[::1] coarse = self.coarse
        cdef uint16_t[:, ::1] coarse_offsets = self.coarse_offsets, fine_offsets = self.fine_offsets
        cdef uint32_t[:, ::1] column_offsets = self.column_offsets
        cdef Bins16* column
        cdef Bins16 bins
        cdef Py_ssize_t x
        for x in range(count):
            bins = add_bins(coarse[x], bins_at(one, coarse_offsets[ENTERING, x])[0])
            column = bins_at(fine, column_offsets[ENTERING, x])
            column[0] = add_bins(column[0], bins_at(one, fine_offsets[ENTERING, x])[0])
            if is_full:
                bins = subtract_bins(bins, bins_at(one, coarse_offsets[LEAVING, x])[0])
                column = bins_at(fine, column_offsets[LEAVING, x])
                column[0] = subtract_bins(column[0], bins_at(one, fine_offsets[LEAVING, x])[0])
            coarse[x] = bins

    cdef inline void search_boxes(self, Py_ssize_t width, sums_t* _) noexcept nogil:
        cdef Py_ssize_t side = self.job.window.width
        cdef uint8_t[::1] results = borrow(&self.results[0], width)
        cdef Bins16[:, ::1] fine = borrow_table(&self.fine[0], 16, self.span)
        cdef sums_t empty
        memset(&empty, 0, sizeof(empty))
        find_segments(results, self.ranks_in_segment, self.coarse, side, self.job.rank, empty)
        search_segments(results, self.ranks_in_segment, fine, side, empty)

    cdef void search_crosses(self, Py_ssize_t width, Py_ssize_t side, uint16_t rank) noexcept nogil:
        """A cross is a run of the centre row, which is in `keys`, and a column less its centre."""
        cdef Bins16[::1] one = self.one_sample, coarse = self.coarse, fine = self.fine
        cdef uint8_t[::1] keys = self.keys, results = self.results
        cdef Bins16 bins, coarse_run = one[15]  # no bin counts a 15, so this is empty
        cdef Bins16 room[16]
        cdef Bins16[::1] fine_run = borrow(&room[0], 16)
        cdef Py_ssize_t x, middle, key, segment, below, span = self.span
        clear(fine_run)
        for x in range(1 - side, width):
            key = keys[x + side - 1]
            coarse_run = add_bins(coarse_run, one[key >> 4])
            fine_run[key >> 4] = add_bins(fine_run[key >> 4], one[key & 15])
            if x < 0:
                continue
            middle = x + (side >> 1)
            key = keys[middle]
            bins = subtract_bins(add_bins(coarse_run, coarse[middle]), one[key >> 4])
            segment = last_bin_within(bins, rank)
            below = count_in(bins, segment)
            bins = add_bins(fine_run[segment], fine[segment * span + middle])
            bins = subtract_bins(bins, one[min(<size_t>(key - 16 * segment), <size_t>15)])
            results[x] = 16 * segment + last_bin_within(bins, rank - below)
            key = keys[x]
            coarse_run = subtract_bins(coarse_run, one[key >> 4])
            fine_run[key >> 4] = subtract_bins(fine_run[key >> 4], one[key & 15])
