# distutils: extra_compile_args = -falign-loops=64
# Its short loops run long, and slow down where they straddle a cache line.
"""Any rank of a large 8-bit box or cross, in a time that does not depend on its size.

Each column keeps a two-level histogram, and the window's is the sum of its columns' (Perreault and
Hébert, "Median filtering in constant time", 2007). Bin i counts the samples below i, so a search
of 16 bins is one comparison and a bit count.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from imgops._core.kernels.simd cimport Bins, add_bins, bins_at_most, subtract_bins
from imgops._core.kernels.tiles cimport (
    CACHE_LINE, Kernel, Tile, allocate, allocate_rows, even_part, round_up
)
from imgops._core.kernels.views cimport borrow, borrow_table, bytes_of, clear, row_of, view_as

from .job cimport RankJob
from .keys cimport Coding, ascending, read_keys, write_keys


cdef enum:
    STRIP_WIDTH = 512  # the bins in use then stay in the first two caches


cdef enum:  # the rows of the tables of offsets
    ENTERING
    LEAVING


cdef inline Bins* bins_at(uint8_t[::1] bins, size_t offset) noexcept nogil:
    return <Bins*>&bins[offset]


cdef inline Bins total(const Bins[::1] columns, Py_ssize_t x, Py_ssize_t side) noexcept nogil:
    """The bins of the window at x."""
    cdef Bins bins = columns[x]
    cdef Py_ssize_t i
    for i in range(x + 1, x + side):
        bins = add_bins(bins, columns[i])
    return bins


cdef inline Bins slide(
    Bins bins, const Bins[::1] columns, Py_ssize_t x, Py_ssize_t side
) noexcept nogil:
    """Turn the bins of the window at x - 1 into those at x."""
    return add_bins(bins, subtract_bins(columns[x + side - 1], columns[x - 1]))


cdef void search_segments(
    uint8_t[::1] results,
    const uint16_t[::1] ranks_in_segment,
    Bins[:, ::1] fine,
    Py_ssize_t width,
    Py_ssize_t side,
) noexcept nogil:
    """A segment's fine bins are brought up to date only when a result falls in it."""
    cdef Bins saved[16]
    cdef Py_ssize_t saved_at[16]
    cdef Py_ssize_t stale, x = 0
    cdef Bins bins
    cdef int segment
    for segment in range(16):
        saved_at[segment] = -side
    while x < width:
        segment = results[x]
        if 2 * (x - saved_at[segment]) >= side:
            bins = total(row_of(fine, segment), x, side)
        else:
            bins = saved[segment]
            for stale in range(saved_at[segment] + 1, x + 1):
                bins = slide(bins, row_of(fine, segment), stale, side)
        while True:
            results[x] = 16 * segment + bins_at_most(bins, ranks_in_segment[x]) - 1
            x += 1
            if x == width or results[x] != segment:
                break
            bins = slide(bins, row_of(fine, segment), x, side)
        saved[segment] = bins
        saved_at[segment] = x - 1


@cython.final
cdef class Histogram(Kernel):
    """Filter 8-bit samples with a box or cross of at most 65,535 cells."""

    cdef RankJob job
    cdef bint cross
    cdef Py_ssize_t span  # columns
    cdef Bins[::1] one_sample  # the bins that hold just the sample i
    cdef Bins[::1] coarse  # by the top four bits, which name a segment
    cdef Bins[::1] fine  # by the low four bits: `span` columns for each segment
    cdef uint8_t[::1] keys, results
    cdef uint16_t[::1] ranks_in_segment
    # Byte offsets for a row of keys, which a vector loop works out faster:
    cdef uint16_t[:, ::1] coarse_offsets, fine_offsets  # into one_sample
    cdef uint32_t[:, ::1] column_offsets  # into fine

    def __init__(self, RankJob job not None, bint cross):
        cdef Py_ssize_t width = even_part(job.source.width, max(STRIP_WIDTH, 6 * job.window.width))
        cdef Py_ssize_t i, span = (width + job.window.width - 1) | 1  # odd, for the cache's sets
        self.job, self.cross, self.span = job, cross, span
        self.one_sample = allocate[Bins](self, 16)
        self.coarse = allocate[Bins](self, span)
        self.fine = allocate[Bins](self, 16 * span)
        self.keys = allocate[uint8_t](self, span)
        self.results = allocate[uint8_t](self, width)
        self.ranks_in_segment = allocate[uint16_t](self, width)
        self.coarse_offsets = allocate_rows[uint16_t](self, 2, round_up(span, CACHE_LINE))
        self.fine_offsets = allocate_rows[uint16_t](self, 2, round_up(span, CACHE_LINE))
        self.column_offsets = allocate_rows[uint32_t](self, 2, round_up(span, CACHE_LINE))
        cdef uint16_t[::1] counts = view_as[uint16_t](bytes_of(self.one_sample))
        for i in range(16 * 16):
            counts[i] = i % 16 > i // 16
        self.cover(job.target, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t band
        for band in range(self.job.source.bands):
            self.filter_channel(tile, band * self.job.source.band_step)

    cdef void filter_channel(self, Tile tile, Py_ssize_t channel) noexcept nogil:
        cdef Coding coding = ascending(self.job.source)
        cdef Py_ssize_t top, side = self.job.window.width, tall = self.job.window.height
        cdef Py_ssize_t count = tile.width + side - 1
        cdef Bins[:, ::1] fine = borrow_table(&self.fine[0], 16, self.span)
        clear(self.coarse)
        clear(self.fine)
        for top in range(1 - tall, tile.height):
            if self.watch.interrupted(count):
                return
            self.read_row(tile, top + tall - 1, channel)
            self.list_offsets(ENTERING, count)
            if top <= 0:
                self.move_down(count, False)
            else:
                self.read_row(tile, top - 1, channel)
                self.list_offsets(LEAVING, count)
                self.move_down(count, True)
            if top < 0:
                continue
            if self.cross:
                self.read_row(tile, top + tall // 2, channel)
                self.search_crosses(tile.width, side, self.job.rank)
            else:
                self.find_segments(tile.width, side, self.job.rank)
                search_segments(self.results, self.ranks_in_segment, fine, tile.width, side)
            write_keys(self.results, self.job, coding, tile, top, channel)

    cdef void read_row(self, Tile tile, Py_ssize_t row, Py_ssize_t channel) noexcept nogil:
        read_keys(self.keys, self.job, ascending(self.job.source), tile, row, channel)

    cdef void list_offsets(self, int row, uint32_t count) noexcept nogil:
        cdef uint32_t span = self.span, size = sizeof(Bins), x, key
        for x in range(count):
            key = self.keys[x]
            self.coarse_offsets[row, x] = (key >> 4) * size
            self.fine_offsets[row, x] = (key & 15) * size
            self.column_offsets[row, x] = ((key >> 4) * span + x) * size

    cdef inline void move_down(self, Py_ssize_t count, bint is_full) noexcept nogil:
        cdef uint8_t[::1] one = bytes_of(self.one_sample), fine = bytes_of(self.fine)
        cdef Bins[::1] coarse = self.coarse
        cdef uint16_t[:, ::1] coarse_offsets = self.coarse_offsets, fine_offsets = self.fine_offsets
        cdef uint32_t[:, ::1] column_offsets = self.column_offsets
        cdef Bins* column
        cdef Bins bins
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

    cdef void find_segments(self, Py_ssize_t width, Py_ssize_t side, uint16_t rank) noexcept nogil:
        cdef Bins[::1] coarse = self.coarse
        cdef uint8_t[::1] segments = self.results
        cdef uint16_t[::1] ranks_in_segment = self.ranks_in_segment
        cdef Bins bins = total(coarse, 0, side)
        cdef uint16_t counts[16]
        cdef Py_ssize_t x
        cdef int segment
        for x in range(width):
            if x:
                bins = slide(bins, coarse, x, side)
            segment = bins_at_most(bins, rank) - 1
            memcpy(counts, &bins, sizeof(Bins))
            segments[x] = segment
            ranks_in_segment[x] = rank - counts[segment]

    cdef void search_crosses(self, Py_ssize_t width, Py_ssize_t side, uint16_t rank) noexcept nogil:
        """A cross is a run of the centre row, which is in `keys`, and a column less its centre."""
        cdef Bins[::1] one = self.one_sample, coarse = self.coarse, fine = self.fine
        cdef uint8_t[::1] keys = self.keys, results = self.results
        cdef Bins bins, coarse_run = one[15]  # no bin counts a 15, so this is empty
        cdef Bins room[16]
        cdef Bins[::1] fine_run = borrow(&room[0], 16)
        cdef uint16_t counts[16]
        cdef Py_ssize_t x, middle, key, segment, span = self.span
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
            segment = bins_at_most(bins, rank) - 1
            memcpy(counts, &bins, sizeof(Bins))
            bins = add_bins(fine_run[segment], fine[segment * span + middle])
            bins = subtract_bins(bins, one[min(<size_t>(key - 16 * segment), <size_t>15)])
            results[x] = 16 * segment + bins_at_most(bins, rank - counts[segment]) - 1
            key = keys[x]
            coarse_run = subtract_bins(coarse_run, one[key >> 4])
            fine_run[key >> 4] = subtract_bins(fine_run[key >> 4], one[key & 15])
