"""Any rank of a large box or cross, for any sample type, at a cost that ignores the picture.

A tile is sorted, so a window is a set of ordinals: a bitset (Suomela, "Median filtering is
equivalent to sorting", 2014). No window's set is ever built. It is the intersection of the set for
its columns and the set for its rows, which are shared across the tile. Column histograms, as in
histogram.pyx, find the bucket of ordinals that holds the wanted rank, and counting that
bucket's bits finds the ordinal. Nothing branches on a sample.
"""

from libc.string cimport memcpy

from imgops._core.kernels.simd cimport (
    bit_and, bit_or, count_bits_of_512, lanes_at_most, word_of_nth_bit
)
from imgops._core.kernels.tiles cimport Kernel
from imgops._core.kernels.views cimport bytes_of, copy, from_item, row_of

include "ordinals.pxi"


cdef enum:
    LINE_WORDS = 8  # a set is searched a cache line, 512 ordinals, at a time
    VECTOR_WORDS = VECTOR_BYTES // 8


ctypedef fused count_t:
    uint16_t
    uint32_t


cdef inline void toggle(
    uint64_t[::1] members,
    const uint32_t[::1] ordinals,
    Py_ssize_t first,
    Py_ssize_t step,
    Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t ordinal
    for i in range(count):
        ordinal = ordinals[first + i * step]
        members[ordinal >> 6] ^= <uint64_t>1 << (ordinal & 63)


@cython.final
cdef class Bitset(Kernel):
    """Filter in tiles of width by height. A bucket is 2 ** bucket_bits ordinals, at least 512."""

    cdef RankJob job
    cdef bint cross
    cdef Ordinals ordinals
    # Sets of ordinals:
    cdef uint64_t[:, ::1] column_sets  # one for each window in a row
    cdef uint64_t[::1] row_set
    cdef uint64_t[:, ::1] centre_column_sets  # these two are for a cross
    cdef uint64_t[::1] centre_row_set
    # Histograms, whose bin i counts the ordinals before bucket i. Each takes several vectors.
    cdef int bucket_bits, count_bytes
    cdef vec[:, ::1] one_sample  # [vector, the sample's bucket]
    cdef vec[:, ::1] columns  # [vector, x]
    cdef vec[:, ::1] windows  # [x, vector]
    cdef uint32_t[::1] words  # of the sets, from which each window's answer is counted

    def __init__(
        self, RankJob job not None, bint cross, Py_ssize_t width, Py_ssize_t height, int bucket_bits
    ):
        self.job, self.cross, self.bucket_bits = job, cross, bucket_bits
        self.ordinals = Ordinals(self, job, width, height)
        self.count_bytes = 2 if job.window.cells <= 0xFFFF else 4
        cdef Py_ssize_t buckets = ceil_div(self.ordinals.capacity, 1 << bucket_bits)
        cdef Py_ssize_t vectors = ceil_div(buckets * self.count_bytes, VECTOR_BYTES)
        # An odd number of cache lines, or one bucket of every set would share a slot of the cache.
        cdef Py_ssize_t words = LINE_WORDS * (ceil_div(buckets << bucket_bits, 512) | 1)
        self.column_sets = allocate_rows[uint64_t](self, width, words)
        self.row_set = allocate[uint64_t](self, words)
        self.centre_column_sets = allocate_rows[uint64_t](self, width * cross, words)
        self.centre_row_set = allocate[uint64_t](self, words)
        self.one_sample = allocate_rows[vec](self, vectors, buckets)
        self.columns = allocate_rows[vec](self, vectors, self.ordinals.pitch)
        self.windows = allocate_rows[vec](self, width, vectors)
        self.words = allocate[uint32_t](self, width)
        self.cover(job.target, width, height)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t band, channel
        for band in range(self.job.source.bands):
            channel = band * self.job.source.band_step
            self.ordinals.sort_tile(tile, channel)
            if self.watch.interrupted(self.ordinals.count):
                return
            self.build_column_sets()
            if self.count_bytes == 2:
                self.search_channel(tile, channel, <uint16_t>0)
            else:
                self.search_channel(tile, channel, <uint32_t>0)

    cdef void build_column_sets(self) noexcept nogil:
        cdef uint32_t[::1] ordinals = self.ordinals.of_position
        cdef uint64_t[:, ::1] sets = self.column_sets, centres = self.centre_column_sets
        # A column goes through every plane, so they count as more rows.
        cdef Py_ssize_t x, side = self.job.window.width, stride = self.ordinals.pitch
        cdef Py_ssize_t height = self.ordinals.count // stride
        clear(sets[0])
        for x in range(side):
            toggle(sets[0], ordinals, x, stride, height)
        for x in range(1, sets.shape[0]):
            copy(sets[x], sets[x - 1])
            toggle(sets[x], ordinals, x - 1, stride, height)
            toggle(sets[x], ordinals, x + side - 1, stride, height)
        for x in range(centres.shape[0]):
            clear(centres[x])
            toggle(centres[x], ordinals, x + side // 2, stride, height)

    cdef void search_channel(self, Tile tile, Py_ssize_t channel, count_t count) noexcept nogil:
        cdef Py_ssize_t row, side = self.job.window.height
        cdef Py_ssize_t steps = self.columns.shape[0] * self.ordinals.stride
        self.start_histograms(count)
        clear(self.row_set)
        for row in range(side):
            if self.watch.interrupted(steps):
                return
            self.move_down(row, False, count)
        for row in range(tile.height):
            if row:
                self.move_down(row + side - 1, True, count)
            self.ordinals.choose_ranks(row)
            if self.watch.interrupted(steps):
                return
            self.search_row(row, count)
            self.ordinals.write_found(tile, row, channel)

    cdef void start_histograms(self, count_t _) noexcept nogil:
        cdef count_t[::1] bins
        cdef Py_ssize_t vector, bucket, i, lanes = VECTOR_BYTES // sizeof(count_t)
        for vector in range(self.one_sample.shape[0]):
            clear(self.columns[vector])
            bins = view_as[count_t](bytes_of(self.one_sample[vector]))
            for bucket in range(self.one_sample.shape[1]):
                for i in range(lanes):
                    bins[bucket * lanes + i] = vector * lanes + i > bucket

    cdef void move_down(self, Py_ssize_t row, bint is_full, count_t _) noexcept nogil:
        """Take in a row and, once the windows are full, let go of their top one."""
        cdef uint32_t[::1] ordinals = self.ordinals.of_position
        cdef Py_ssize_t vector, x, at, layer, stride = self.ordinals.stride
        cdef Py_ssize_t pitch = self.ordinals.pitch
        cdef Py_ssize_t entering = row * stride, leaving = (row - self.job.window.height) * stride
        cdef int bits = self.bucket_bits, size = sizeof(count_t)
        cdef vec[::1] one, columns
        cdef vec column
        toggle(self.row_set, ordinals, entering, 1, stride)
        if is_full:
            toggle(self.row_set, ordinals, leaving, 1, stride)
        for vector in range(self.columns.shape[0]):
            one, columns = row_of(self.one_sample, vector), row_of(self.columns, vector)
            for layer in range(self.job.window.depth):
                for x in range(pitch):
                    at = layer * pitch + x
                    column = add(columns[x], one[ordinals[entering + at] >> bits], size)
                    if is_full:
                        column = subtract(column, one[ordinals[leaving + at] >> bits], size)
                    columns[x] = column

    cdef void search_row(self, Py_ssize_t row, count_t count) noexcept nogil:
        cdef Py_ssize_t stride = self.ordinals.stride
        cdef Py_ssize_t centre = (row + self.job.window.height // 2) * stride
        if self.cross:
            clear(self.centre_row_set)
            toggle(self.centre_row_set, self.ordinals.of_position, centre, 1, stride)
        self.find_buckets(centre, count)
        if self.cross:
            search_buckets(self, True)
        else:
            search_buckets(self, False)

    cdef void find_buckets(self, Py_ssize_t centre, count_t _) noexcept nogil:
        cdef uint32_t[::1] centre_row = from_item(self.ordinals.of_position, centre)
        cdef uint32_t[::1] ranks = self.ordinals.ranks, buckets = self.words
        cdef vec[:, ::1] windows = self.windows
        cdef vec[::1] one, columns
        cdef count_t[::1] bins
        cdef Py_ssize_t vector, x, width = buckets.shape[0], side = self.job.window.width
        cdef int bits = self.bucket_bits, size = sizeof(count_t)
        cdef bint cross = self.cross
        cdef vec total, window
        for x in range(width):
            buckets[x] = <uint32_t>-1  # bin 0 is always empty
        for vector in range(self.columns.shape[0]):
            one, columns = row_of(self.one_sample, vector), row_of(self.columns, vector)
            total = splat(0, size)
            for x in range(side - 1):
                total = add(total, one[centre_row[x] >> bits] if cross else columns[x], size)
            for x in range(width):
                if cross:
                    total = add(total, one[centre_row[x + side - 1] >> bits], size)
                    window = subtract(total, one[centre_row[x + side // 2] >> bits], size)
                    window = add(window, columns[x + side // 2], size)
                    total = subtract(total, one[centre_row[x] >> bits], size)
                else:
                    window = add(total, columns[x + side - 1], size)
                    total = subtract(window, columns[x], size)
                windows[x, vector] = window
                buckets[x] += lanes_at_most(window, splat(ranks[x], size), size)
        for x in range(width):
            bins = view_as[count_t](bytes_of(windows[x]))
            self.ordinals.remaining[x] = ranks[x] - bins[buckets[x]]
            buckets[x] <<= bits - 6


cdef inline void search_buckets(Bitset kernel, bint cross) noexcept nogil:
    """Halve each window's bucket down to one line, and then find its answer there."""
    cdef uint32_t[::1] words = kernel.words, remaining = kernel.ordinals.remaining
    cdef Py_ssize_t x, line, lines = (1 << kernel.bucket_bits) // (64 * LINE_WORDS)
    cdef uint32_t count, beyond, word
    cdef vec members[4]
    while lines > 1:
        lines //= 2
        for x in range(words.shape[0]):
            count = 0
            for line in range(lines):
                members_of(kernel, members, x, words[x] + line * LINE_WORDS, cross)
                count += count_bits_of_512(members)
            beyond = -<uint32_t>(count <= remaining[x])
            words[x] += lines * LINE_WORDS & beyond
            remaining[x] -= count & beyond
    for x in range(words.shape[0]):
        members_of(kernel, members, x, words[x], cross)
        word = word_of_nth_bit(members, &remaining[x])
        kernel.ordinals.found[x] = 64 * (words[x] + word)
        memcpy(&kernel.ordinals.members[x], <uint64_t*>members + word, 8)


cdef inline void members_of(
    Bitset kernel, vec* members, Py_ssize_t x, Py_ssize_t word, bint cross
) noexcept nogil:
    """One line of the set of window x."""
    cdef Py_ssize_t i, at
    cdef vec columns, rows
    for i in range(LINE_WORDS // VECTOR_WORDS):
        at = word + i * VECTOR_WORDS
        columns, rows = load(row_of(kernel.column_sets, x), at), load(kernel.row_set, at)
        if cross:
            members[i] = bit_or(
                bit_and(columns, load(kernel.centre_row_set, at)),
                bit_and(load(row_of(kernel.centre_column_sets, x), at), rows),
            )
        else:
            members[i] = bit_and(columns, rows)
