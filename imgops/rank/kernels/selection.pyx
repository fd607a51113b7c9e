"""Any rank of any small footprint, by the sorts and merges that _blocks.py plans.

Each lane of a vector is a window of its own, and a block is eight vectors, which stay in registers
while they are sorted or merged (Batcher, "Sorting networks and their applications", 1968).
"""

from libc.stdint cimport uint16_t, uint32_t

from imgops._core.kernels.simd cimport (
    any_bit, bit_and, bit_xor, is_below, maximum, maximum_given, minimum, subtract
)
from imgops._core.kernels.simd.memory cimport load_once
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate_rows, ceil_div, even_part
from imgops._core.kernels.views cimport (
    bytes_of, const_borrow, from_byte, from_item, row_of, view_as
)

from .keys cimport ALL_CHANNELS, Coding, ascending, read_layers, write_keys

include "key_ring.pxi"


cdef enum:
    STRIP_BYTES = 2048
    RING_BYTES = 256 << 10  # which a deep window's strips are narrowed to fit
    TOGETHER = 4  # neighbouring vectors of windows, which take each step together


cdef enum:  # as in _blocks.py
    BLOCK = 8
    FEW = 4
    KEEP_LEAST = 1
    KEEP_GREATEST = 2
    LOWER = 1
    UPPER = 2


cdef inline void order(vec* v, int a, int b, int count, int size) noexcept nogil:
    """The places from `count` on stand for the greatest key."""
    cdef vec least
    if b < count:
        least = minimum(v[a], v[b], size)
        v[b] = maximum_given(v[a], v[b], least, size)
        v[a] = least


# Batcher's odd-even merges of two sorted halves, which lie at first, first + step, and so on.
cdef inline void merge_4(vec* v, int first, int step, int count, int size) noexcept nogil:
    order(v, first, first + 2 * step, count, size)
    order(v, first + step, first + 3 * step, count, size)
    order(v, first + step, first + 2 * step, count, size)


cdef inline void merge_8(vec* v, int first, int step, int count, int size) noexcept nogil:
    cdef int i
    merge_4(v, first, 2 * step, count, size)
    merge_4(v, first + step, 2 * step, count, size)
    for i in range(3):
        order(v, first + (2 * i + 1) * step, first + (2 * i + 2) * step, count, size)


cdef inline void merge_16(vec* v, int size) noexcept nogil:
    cdef int i
    merge_8(v, 0, 2, 16, size)
    merge_8(v, 1, 2, 16, size)
    for i in range(7):
        order(v, 2 * i + 1, 2 * i + 2, 16, size)


cdef inline void sort_cells(
    vec[::1] block, const uint8_t[::1] keys, const int64_t[::1] cells, int count, int size
) noexcept nogil:
    cdef vec v[BLOCK]
    cdef int64_t offsets[BLOCK]
    cdef Py_ssize_t vector, i
    for i in range(count):
        offsets[i] = cells[i]
    for vector in range(<int>TOGETHER):
        for i in range(count):
            v[i] = load_once(keys, offsets[i] + vector * VECTOR_BYTES)
        for i in range(4):
            order(v, 2 * i, 2 * i + 1, count, size)
        merge_4(v, 0, 1, count, size)
        merge_4(v, 4, 1, count, size)
        merge_8(v, 0, 1, count, size)
        for i in range(count):
            block[i * TOGETHER + vector] = v[i]
        for i in range(count, BLOCK):
            block[i * TOGETHER + vector] = splat(~<uint64_t>0, size)


cdef inline void keep_few(
    vec[::1] block,
    const uint8_t[::1] keys,
    const int64_t[::1] cells,
    int kept,
    bint least,
    int size,
) noexcept nogil:
    """Insert each cell among the least so far, or the greatest. The most extreme comes first."""
    cdef vec v[FEW + 1]
    cdef Py_ssize_t cell, vector, i
    for vector in range(<int>TOGETHER):
        for i in range(kept):
            v[i] = splat(~<uint64_t>0 if least else 0, size)
        for cell in range(cells.shape[0]):
            v[FEW] = load_once(keys, cells[cell] + vector * VECTOR_BYTES)
            for i in range(kept):
                order(v, i if least else FEW, FEW if least else i, FEW + 1, size)
        for i in range(kept):
            block[i * TOGETHER + vector] = v[i]


cdef inline void merge_blocks(vec[::1] low, vec[::1] high, int halves, int size) noexcept nogil:
    cdef vec v[2 * BLOCK]
    cdef Py_ssize_t vector, i
    for vector in range(<int>TOGETHER):
        for i in range(<int>BLOCK):
            v[i] = load_once(low, i * TOGETHER + vector)
            v[BLOCK + i] = load_once(high, i * TOGETHER + vector)
        merge_16(v, size)
        for i in range(<int>BLOCK):
            if halves & LOWER:
                low[i * TOGETHER + vector] = v[i]
            if halves & UPPER:
                high[i * TOGETHER + vector] = v[BLOCK + i]


cdef inline void fill_block(
    vec[::1] block, const uint8_t[::1] keys, const int64_t[::1] cells, int kind, int kept, int size
) noexcept nogil:
    """Each branch has constants of its own, and so keeps its vectors in registers."""
    cdef Py_ssize_t count = cells.shape[0]
    if kind == KEEP_LEAST and kept == FEW:
        keep_few(block, keys, cells, FEW, True, size)
    elif kind == KEEP_LEAST:
        keep_few(block, keys, cells, FEW // 2, True, size)
    elif kind == KEEP_GREATEST and kept == FEW:
        keep_few(block, keys, cells, FEW, False, size)
    elif kind == KEEP_GREATEST:
        keep_few(block, keys, cells, FEW // 2, False, size)
    elif count == 8:
        sort_cells(block, keys, cells, 8, size)
    elif count == 7:
        sort_cells(block, keys, cells, 7, size)
    elif count == 6:
        sort_cells(block, keys, cells, 6, size)
    elif count == 5:
        sort_cells(block, keys, cells, 5, size)
    elif count == 4:
        sort_cells(block, keys, cells, 4, size)
    elif count == 3:
        sort_cells(block, keys, cells, 3, size)
    elif count == 2:
        sort_cells(block, keys, cells, 2, size)
    else:
        sort_cells(block, keys, cells, 1, size)


cdef inline void least_bound(
    vec[::1] results, const vec[::1] places, const int64_t[:, ::1] bounds, int size
) noexcept nogil:
    cdef vec least[TOGETHER]
    cdef Py_ssize_t bound, i, a, b
    for i in range(<int>TOGETHER):
        least[i] = splat(~<uint64_t>0, size)
    for bound in range(bounds.shape[0]):
        a, b = bounds[bound, 0] * TOGETHER, bounds[bound, 1] * TOGETHER
        for i in range(<int>TOGETHER):
            least[i] = minimum(least[i], maximum(places[a + i], places[b + i], size), size)
    for i in range(<int>TOGETHER):
        store(results, i, least[i])


cdef inline bint has_nan(
    const uint8_t[::1] keys, const int64_t[::1] cells, int size
) noexcept nogil:
    cdef vec greatest = splat(0, size), nan = splat(~<uint64_t>0, size)
    cdef Py_ssize_t cell, i
    for cell in range(cells.shape[0]):
        for i in range(<int>TOGETHER):
            greatest = maximum(greatest, load(keys, cells[cell] + i * VECTOR_BYTES), size)
    return any_bit(bit_xor(is_below(greatest, nan, size), nan))


cdef inline void lower_nans(
    vec[::1] lowered,
    const uint8_t[::1] keys,
    const int64_t[::1] cells,
    vec* remainders,
    RankJob job,
    int size,
) noexcept nogil:
    """Copy the cells, and make a NaN the least key wherever it lowers `rank_without_nan` by one.

    The job's own rank is then the right one. `remainders` are those of that function's division.
    """
    cdef vec key, owed, lowers, nan = splat(~<uint64_t>0, size)
    cdef vec step = splat(2 * job.rank + 1, size), divisor = splat(2 * job.window.cells, size)
    cdef Py_ssize_t cell, i
    for cell in range(cells.shape[0]):
        for i in range(<int>TOGETHER):
            key = load(keys, cells[cell] + i * VECTOR_BYTES)
            owed = pick_below(key, nan, splat(0, size), step, size)
            lowers = is_below(remainders[i], owed, size)
            remainders[i] = add(subtract(remainders[i], owed, size), bit_and(lowers, divisor), size)
            store(lowered, cell * TOGETHER + i, bit_xor(key, lowers))


cdef struct Part:  # of the results: some groups of vectors, in some rows
    Py_ssize_t first_group, stop_group, first_row, stop_row
    bint is_lowered


@cython.final
cdef class Selection(Kernel):
    """Filter by the arrays of a Blocks. Floats may have at most 32,767 cells."""

    cdef RankJob job
    cdef const int64_t[:, ::1] cells, sorts, merges
    cdef const int64_t[:, :, ::1] bounds
    cdef KeyRing ring
    cdef int64_t[::1] offsets  # of the cells in the ring
    cdef int64_t[::1] columns  # and within its rows
    cdef vec[:, ::1] blocks, results
    cdef vec[::1] lowered  # a group's cells, with some of their NaNs made the least key
    cdef int64_t[::1] lowered_offsets

    def __init__(
        self,
        RankJob job not None,
        const int64_t[:, ::1] cells not None,
        const int64_t[:, ::1] sorts not None,
        const int64_t[:, ::1] merges not None,
        const int64_t[:, :, ::1] bounds not None,
    ):
        cdef Py_ssize_t pixel_bytes = job.source.pixel_bytes, rows = bounds.shape[0]
        cdef Py_ssize_t cell, group = TOGETHER * VECTOR_BYTES
        cdef Py_ssize_t strip = STRIP_BYTES
        if job.window.depth > 1:
            strip = min(strip, max(RING_BYTES // (job.window.depth * job.window.height), group))
        cdef Py_ssize_t width = even_part(job.source.width, strip // pixel_bytes)
        cdef Py_ssize_t padded = round_up(width * pixel_bytes, group)
        self.job = job
        self.cells, self.sorts, self.merges, self.bounds = cells, sorts, merges, bounds
        self.ring = KeyRing(self, job, ceil_div(padded, pixel_bytes), job.window.height + rows - 1)
        self.offsets = allocate[int64_t](self, cells.shape[0])
        self.columns = allocate[int64_t](self, cells.shape[0])
        self.lowered = allocate[vec](self, cells.shape[0] * TOGETHER)
        self.lowered_offsets = allocate[int64_t](self, cells.shape[0])
        for cell in range(cells.shape[0]):
            self.columns[cell] = self.ring.offset_of(cells[cell, 1])
            self.lowered_offsets[cell] = cell * group
        self.blocks = allocate_rows[vec](self, sorts.shape[0], TOGETHER * BLOCK)
        self.results = allocate_rows[vec](self, rows, padded // VECTOR_BYTES)
        self.cover(job.target, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.job.source.sample_bytes == 1:
            self.filter(tile, <uint8_t>0)
        elif self.job.source.sample_bytes == 2:
            self.filter(tile, <uint16_t>0)
        elif self.job.source.sample_bytes == 4:
            self.filter(tile, <uint32_t>0)
        else:
            self.filter(tile, <uint64_t>0)

    cdef void filter(self, Tile tile, key_t key) noexcept nogil:
        cdef Coding coding = ascending(self.job.source)
        cdef Py_ssize_t step, top, i, read = 0, rows = self.results.shape[0]
        cdef Py_ssize_t vectors = ceil_div(tile.width * self.job.source.pixel_bytes, VECTOR_BYTES)
        cdef Py_ssize_t pitch = self.ring.pitch // sizeof(key_t)
        cdef vec[::1] results
        cdef key_t[::1] keys
        self.ring.rows_since_nan = self.ring.length
        for step in range(ceil_div(tile.height, rows)):
            if self.watch.interrupted(vectors * self.cells.shape[0]):
                return
            top = step * rows
            while read < top + self.ring.length:
                self.ring.recycle_row()
                keys = view_as[key_t](self.ring.row(self.ring.length - 1))
                if read_layers(keys, pitch, self.job, coding, tile, read, ALL_CHANNELS):
                    self.ring.rows_since_nan = 0
                read += 1
            self.select_rows(vectors, key)
            for i in range(min(rows, tile.height - top)):
                results = borrow(&self.results[i, 0], vectors)
                if self.ring.holds_nan() and not self.job.omit_nan:
                    mend_nans(results, self.ring, i, key)
                keys = view_as[key_t](bytes_of(results))
                write_keys(keys, self.job, coding, tile, top + i, ALL_CHANNELS)

    cdef void select_rows(self, Py_ssize_t vectors, key_t key) noexcept nogil:
        cdef const uint8_t[::1] keys = self.ring.keys
        cdef int64_t[::1] offsets = self.offsets
        cdef Py_ssize_t group, i, groups = ceil_div(vectors, TOGETHER), rows = self.bounds.shape[0]
        for i in range(offsets.shape[0]):
            offsets[i] = self.ring.start_of(self.cells[i, 0]) + self.columns[i]
        if key_t is uint8_t or not (self.job.omit_nan and self.ring.holds_nan()):
            self.select(Part(0, groups, 0, rows, False), key)
            return
        for group in range(groups):
            keys = from_item(self.ring.keys, group * TOGETHER * VECTOR_BYTES)
            if not has_nan(keys, offsets, sizeof(key_t)):
                self.select(Part(group, group + 1, 0, rows, False), key)
                continue
            for i in range(rows):
                self.lower_window(keys, i, sizeof(key_t))
                self.select(Part(group, group + 1, i, i + 1, True), key)

    cdef inline void lower_window(
        self, const uint8_t[::1] keys, Py_ssize_t window, int size
    ) noexcept nogil:
        """If there are two windows, the cells that they share come first, and then their own."""
        cdef Py_ssize_t i, cells = self.job.window.cells, own = self.offsets.shape[0] - cells
        cdef Py_ssize_t start = cells - own + window * own
        cdef vec remainders[TOGETHER]
        for i in range(<int>TOGETHER):
            remainders[i] = splat(cells, size)
        lower_nans(self.lowered, keys, self.offsets[:cells - own], remainders, self.job, size)
        lower_nans(
            self.lowered[start * TOGETHER:], keys, self.offsets[start:start + own], remainders,
            self.job, size,
        )

    cdef void select(self, Part part, key_t _) noexcept nogil:
        cdef const int64_t[:, ::1] sorts = self.sorts, merges = self.merges
        cdef const int64_t[:, :, ::1] bounds = self.bounds
        cdef vec[:, ::1] blocks = self.blocks
        cdef vec[::1] places = borrow(&blocks[0, 0], blocks.shape[0] * blocks.shape[1])
        cdef vec[::1] low = places, high = places
        cdef const uint8_t[::1] keys = self.ring.keys
        cdef int64_t[::1] offsets = self.offsets
        cdef Py_ssize_t group, i, cell, step = TOGETHER * VECTOR_BYTES
        cdef int size = sizeof(key_t)
        if part.is_lowered:
            keys, offsets, step = bytes_of(self.lowered), self.lowered_offsets, 0
        for group in range(part.first_group, part.stop_group):
            cell = 0
            for i in range(sorts.shape[0]):
                fill_block(
                    row_of(blocks, i), from_byte(keys, group * step),
                    const_borrow(&offsets[cell], sorts[i, 1]), sorts[i, 0], sorts[i, 2], size,
                )
                cell += sorts[i, 1]
            for i in range(merges.shape[0]):
                low, high = row_of(blocks, merges[i, 0]), row_of(blocks, merges[i, 1])
                if merges[i, 2] == LOWER:
                    merge_blocks(low, high, LOWER, size)
                elif merges[i, 2] == UPPER:
                    merge_blocks(low, high, UPPER, size)
                else:
                    merge_blocks(low, high, LOWER | UPPER, size)
            for i in range(part.first_row, part.stop_row):
                least_bound(
                    from_item(row_of(self.results, i), group * TOGETHER), places, bounds[i], size
                )
