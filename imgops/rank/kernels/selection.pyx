# distutils: extra_compile_args = -falign-loops=64
# Its short loops run long, and slow down where they straddle a cache line.
"""Any rank of any small footprint, a vector of neighbouring windows at a time.

A rank near either end is bubbled out, at one pass over the cells for each place from that end.
Others are found by bisection on the key's bits, at one pass for each bit.
"""

from libc.stdint cimport uint16_t, uint32_t

from imgops._core.kernels.simd cimport maximum_given, minimum
from imgops._core.kernels.tiles cimport Kernel, Tile, ceil_div, even_part
from imgops._core.kernels.views cimport bytes_of, view_as

from .keys cimport ALL_CHANNELS, Coding, ascending, read_keys, write_keys

include "key_ring.pxi"


cdef enum:
    STRIP_BYTES = 4096


cdef inline vec bubble(vec[::1] samples, Py_ssize_t rank, int size) noexcept nogil:
    """Remove the least sample rank + 1 times, and return the last one removed."""
    cdef vec least = samples[0], carried
    cdef Py_ssize_t removed, i
    for removed in range(rank + 1):
        least = samples[removed]
        for i in range(removed + 1, samples.shape[0]):
            carried = least
            least = minimum(carried, samples[i], size)
            samples[i] = maximum_given(carried, samples[i], least, size)
    return least


cdef inline void select_row(vec[::1] results, KeyRing ring, int size) noexcept nogil:
    cdef uint8_t[::1] keys = ring.keys
    cdef int64_t[::1] cells = ring.cells
    cdef vec[::1] samples = ring.samples
    # Inverted keys turn a rank near the top into one near the bottom.
    cdef Py_ssize_t i, rank = min(ring.job.rank, cells.shape[0] - 1 - ring.job.rank)
    cdef vec found, flip = splat(0 if rank == ring.job.rank else ~<uint64_t>0, size)
    ring.locate_cells(0)
    for i in range(results.shape[0]):
        gather_cells(samples, keys[i * VECTOR_BYTES:], cells, flip)
        if rank < 8 * size:
            found = bubble(samples, rank, size)
        else:
            found = bisect(samples, splat(rank, size), size)
        results[i] = bit_xor(found, flip)


@cython.final
cdef class Selection(Kernel):
    """Filter with a footprint whose number of cells fits in a sample."""

    cdef RankJob job
    cdef KeyRing ring
    cdef vec[::1] results

    def __init__(self, RankJob job not None):
        cdef Py_ssize_t width = even_part(job.source.width, STRIP_BYTES // job.source.pixel_bytes)
        self.job = job
        self.ring = KeyRing(self, job, width, job.window.height)
        self.results = allocate[vec](self, ceil_div(width * job.source.pixel_bytes, VECTOR_BYTES))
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
        cdef Py_ssize_t row, last = self.job.window.height - 1
        cdef Py_ssize_t vectors = ceil_div(tile.width * self.job.source.pixel_bytes, VECTOR_BYTES)
        cdef vec[::1] results = self.results[:vectors]
        cdef key_t[::1] keys
        self.ring.rows_since_nan = self.ring.length
        for row in range(tile.height + last):
            if self.watch.interrupted(vectors * self.job.window.width * self.job.window.height):
                return
            self.ring.recycle_row()
            keys = view_as[key_t](self.ring.row(last))
            if read_keys(keys, self.job, coding, tile, row, ALL_CHANNELS):
                self.ring.rows_since_nan = 0
            if row < last:
                continue
            select_row(results, self.ring, sizeof(key_t))
            if self.ring.holds_nan():
                mend_nans(results, self.ring, 0, key)
            keys = view_as[key_t](bytes_of(results))
            write_keys(keys, self.job, coding, tile, row - last, ALL_CHANNELS)
