"""The minimum or maximum of a box, which separates into a row pass and a column pass.

Along a row, each pass takes the least of four runs, and so covers four times the width. Down the
columns, any window is a suffix of one block of rows and a prefix of the next (van Herk, 1992; Gil
and Werman, 1993). A maximum is the minimum of inverted keys.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.simd cimport VECTOR_BYTES, minimum, vec
from imgops._core.kernels.simd.memory cimport load, store
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, allocate_rows, ceil_div, even_part
from imgops._core.kernels.views cimport view_as

from .job cimport RankJob
from .keys cimport ALL_CHANNELS, Coding, ascending, key_t, read_keys, write_keys


cdef enum:
    STRIP_BYTES = 4096


cdef struct Runs:  # the byte offsets of the second to fourth runs
    Py_ssize_t second, third, fourth


cdef inline Runs runs_to_cover(
    Py_ssize_t covered, Py_ssize_t wanted, Py_ssize_t pixel_bytes
) noexcept nogil:
    cdef Py_ssize_t run = covered * pixel_bytes, last = (wanted - covered) * pixel_bytes
    return Runs(min(run, last), min(2 * run, last), last)


cdef inline vec least_of_runs(
    const uint8_t[::1] line, Py_ssize_t x, Runs runs, int size
) noexcept nogil:
    return minimum(
        minimum(load(line, x), load(line, x + runs.second), size),
        minimum(load(line, x + runs.third), load(line, x + runs.fourth), size),
        size,
    )


cdef inline Runs cover_row(
    uint8_t[::1] line, RankJob job, Py_ssize_t width, int size
) noexcept nogil:
    """Make all the row passes but the last, and return that one's runs."""
    cdef Py_ssize_t i, covered = 1, side = job.window.width, pixel_bytes = job.source.pixel_bytes
    cdef Runs runs
    while 4 * covered < side:
        runs = runs_to_cover(covered, 4 * covered, pixel_bytes)
        covered *= 4
        for i in range(ceil_div((width + side - covered) * pixel_bytes, VECTOR_BYTES)):
            store(line, i * VECTOR_BYTES, least_of_runs(line, i * VECTOR_BYTES, runs, size))
    return runs_to_cover(covered, side, pixel_bytes)


cdef inline Coding least_first(RankJob job) noexcept nogil:
    """Keys whose least is the wanted one; that is NaN unless it is to be omitted."""
    cdef Coding coding = ascending(job.source)
    if job.rank:
        coding.flip ^= coding.nan_key
    if not job.omit_nan:
        coding.nan_key = 0
    return coding


@cython.final
cdef class Extrema(Kernel):
    """Filter with a box, taking its first or last rank."""

    cdef RankJob job
    cdef uint8_t[::1] line
    cdef vec[::1] prefix
    cdef vec[:, ::1] block  # this block's rows so far, then the previous block's suffixes

    def __init__(self, RankJob job not None):
        cdef Py_ssize_t side = job.window.width, pixel_bytes = job.source.pixel_bytes
        cdef Py_ssize_t width = even_part(job.source.width, max(STRIP_BYTES // pixel_bytes, side))
        cdef Py_ssize_t vectors = ceil_div(width * pixel_bytes, VECTOR_BYTES)
        self.job = job
        self.line = allocate[uint8_t](self, (width + side) * pixel_bytes + VECTOR_BYTES)
        self.prefix = allocate[vec](self, vectors)
        self.block = allocate_rows[vec](self, job.window.height, vectors)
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

    cdef void filter(self, Tile tile, key_t _) noexcept nogil:
        cdef uint8_t[::1] line = self.line
        cdef vec[::1] prefix = self.prefix
        cdef vec[:, ::1] block = self.block
        cdef Coding coding = least_first(self.job)
        cdef int size = sizeof(key_t)
        cdef Py_ssize_t row, i, slot, suffix, last = self.job.window.height - 1
        cdef Py_ssize_t vectors = ceil_div(tile.width * self.job.source.pixel_bytes, VECTOR_BYTES)
        cdef vec least
        cdef Runs runs

        for row in range(tile.height + last):
            if self.watch.interrupted(line.shape[0]):
                return
            read_keys(view_as[key_t](line), self.job, coding, tile, row, ALL_CHANNELS)
            runs = cover_row(line, self.job, tile.width, size)
            slot = row % (last + 1)
            suffix = min(slot + 1, last)
            for i in range(vectors):
                block[slot, i] = least = least_of_runs(line, i * VECTOR_BYTES, runs, size)
                if slot:
                    least = minimum(least, prefix[i], size)
                prefix[i] = least
                store(line, i * VECTOR_BYTES, minimum(least, block[suffix, i], size))
            if row >= last:
                write_keys(view_as[key_t](line), self.job, coding, tile, row - last, ALL_CHANNELS)
            if slot == last:
                for suffix in reversed(range(1, last)):
                    for i in range(vectors):
                        block[suffix, i] = minimum(block[suffix, i], block[suffix + 1, i], size)
