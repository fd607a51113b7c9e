# The last few source rows of a tile, as padded keys, and the windows among them that hold NaN.

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from imgops._core.kernels.simd cimport VECTOR_BYTES, add, count_below, pick_below, splat, vec
from imgops._core.kernels.simd.memory cimport load, store
from imgops._core.kernels.tiles cimport CACHE_LINE, Scratch, allocate, round_up
from imgops._core.kernels.views cimport borrow

from .job cimport RankJob, rank_without_nan
from .keys cimport key_t


@cython.final
@cython.internal
cdef class KeyRing:
    cdef RankJob job
    cdef uint8_t[::1] keys
    cdef Py_ssize_t length, oldest  # in rows
    cdef Py_ssize_t stride, lead, row_bytes  # a row starts `lead` bytes into its stride
    cdef Py_ssize_t pitch  # from one plane's part of a row to the next
    cdef Py_ssize_t rows_since_nan
    cdef int64_t[::1] cells  # where each cell of the leftmost window lies in `keys`
    cdef vec[::1] samples  # one vector for each cell

    def __init__(self, Scratch owner, RankJob job, Py_ssize_t width, Py_ssize_t length):
        cdef Py_ssize_t pixel_bytes = job.source.pixel_bytes
        self.job, self.length = job, length
        # The centre cells are aligned, which makes their loads and stores cheaper.
        self.lead = -(job.window.width // 2 * pixel_bytes) & (CACHE_LINE - 1)
        self.row_bytes = (width + job.window.width - 1) * pixel_bytes + VECTOR_BYTES
        self.pitch = round_up(self.row_bytes, CACHE_LINE) | CACHE_LINE
        self.row_bytes += (job.window.depth - 1) * self.pitch
        self.stride = round_up(self.lead + self.row_bytes, CACHE_LINE)
        self.keys = allocate[uint8_t](owner, length * self.stride)
        self.cells = allocate[int64_t](owner, job.window.cells)
        self.samples = allocate[vec](owner, job.window.cells)

    cdef inline Py_ssize_t start_of(self, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t slot = self.oldest + row
        return (slot if slot < self.length else slot - self.length) * self.stride + self.lead

    cdef inline uint8_t[::1] row(self, Py_ssize_t row) noexcept nogil:
        """Row 0 is the oldest."""
        return borrow(&self.keys[self.start_of(row)], self.row_bytes)

    cdef inline Py_ssize_t offset_of(self, Py_ssize_t column) noexcept nogil:
        """Within a row, of a column of the mask."""
        cdef unsigned width = self.job.window.width
        if column < width:
            return column * self.job.source.pixel_bytes
        return <unsigned>column // width * self.pitch + (
            <unsigned>column % width * self.job.source.pixel_bytes
        )

    cdef inline void recycle_row(self) noexcept nogil:
        """Make the oldest row the newest, to be filled."""
        self.oldest = self.oldest + 1 if self.oldest + 1 < self.length else 0
        self.rows_since_nan += 1

    cdef inline bint holds_nan(self) noexcept nogil:
        return self.rows_since_nan < self.length

    cdef inline void locate_cells(self, Py_ssize_t top) noexcept nogil:
        """Prepare to gather the windows that start at this row."""
        cdef Py_ssize_t x, y, start, cell = 0
        for y in range(self.job.window.height):
            start = self.start_of(top + y)
            for x in range(self.job.mask.shape[1]):
                if self.job.mask[y, x]:
                    self.cells[cell] = start + self.offset_of(x)
                    cell += 1


cdef inline vec cells_below(const vec[::1] samples, vec limit, int size) noexcept nogil:
    cdef vec even = splat(0, size), odd = even  # two sums, so that neither waits for the other
    cdef Py_ssize_t i, cells = samples.shape[0]
    for i in range(cells // 2):
        even = count_below(even, samples[2 * i], limit, size)
        odd = count_below(odd, samples[2 * i + 1], limit, size)
    if cells % 2:
        even = count_below(even, samples[cells - 1], limit, size)
    return add(even, odd, size)


cdef inline vec bisect(const vec[::1] samples, vec ranks, int size) noexcept nogil:
    """Find each lane's key of the given rank, a bit at a time. The cells' count must fit a lane."""
    cdef vec trial, found = splat(0, size)
    cdef int bit
    for bit in reversed(range(8 * size)):
        trial = add(found, splat(<uint64_t>1 << bit, size), size)
        found = pick_below(ranks, cells_below(samples, trial, size), found, trial, size)
    return found


cdef void mend_nans(vec[::1] results, KeyRing ring, Py_ssize_t top, key_t _) noexcept nogil:
    """Correct a row of results that were ranked as if NaN were the largest number."""
    cdef int size = sizeof(key_t)
    cdef key_t room[VECTOR_BYTES]
    cdef key_t[::1] lanes = borrow(&room[0], VECTOR_BYTES // size)
    cdef uint8_t[::1] keys = ring.keys
    cdef key_t fewest, cells = ring.job.window.cells
    cdef vec present, nan = splat(~<uint64_t>0, size)
    cdef Py_ssize_t i, cell, lane
    ring.locate_cells(top)
    for i in range(results.shape[0]):
        for cell in range(ring.cells.shape[0]):
            ring.samples[cell] = load(keys, i * VECTOR_BYTES + ring.cells[cell])
        present = cells_below(ring.samples, nan, size)
        if not ring.job.omit_nan:
            results[i] = pick_below(present, splat(cells, size), nan, results[i], size)
            continue
        store(lanes, 0, present)
        fewest = cells
        for lane in range(lanes.shape[0]):
            fewest = min(fewest, lanes[lane])
        if fewest < cells:
            for lane in range(lanes.shape[0]):
                lanes[lane] = rank_without_nan(ring.job, lanes[lane])
            results[i] = bisect(ring.samples, load(lanes, 0), size)
