# The horizontal pass for short filters on float32 colours, in which a whole pixel is one block of a
# vector. Its sums are those of horizontal.pxi, in the same order, but nothing is transposed.

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from imgops._core.kernels.simd cimport BLOCKS, add_product, splat, vec
from imgops._core.kernels.simd.memory cimport load_blocks, store_blocks
from imgops._core.kernels.views cimport (
    RowList, WritableRowList, const_view_as, listed_rows, listed_writable_rows, row_of
)

from .weights cimport Taps


cdef enum:
    PIXEL_ROWS = 4


cdef inline void sum_blocks(
    WritableRowList targets,
    Py_ssize_t to,
    RowList sources,
    Py_ssize_t at,
    const float[::1] weights,
    Py_ssize_t count,
    Py_ssize_t pixel_bytes,
) noexcept nogil:
    """Of three channels, this reads and writes one sample too many."""
    cdef vec sums[PIXEL_ROWS]
    cdef vec pixels
    cdef Py_ssize_t tap, i, vectors = PIXEL_ROWS // BLOCKS
    for i in range(vectors):
        sums[i] = splat(0, 4)
    for tap in range(count):
        if weights[tap] != 0:
            for i in range(vectors):
                pixels = load_blocks(sources, i * BLOCKS, at + tap * pixel_bytes)
                sums[i] = add_product(sums[i], pixels, &weights[tap], 4)
    for i in range(vectors):
        store_blocks(targets, i * BLOCKS, to, sums[i])


cdef inline void sum_samples(
    WritableRowList targets,
    Py_ssize_t to,
    RowList sources,
    Py_ssize_t at,
    const float[::1] weights,
    Py_ssize_t count,
    Py_ssize_t channels,
) noexcept nogil:
    cdef Py_ssize_t row, channel, tap
    cdef float total
    for row in range(<int>PIXEL_ROWS):
        for channel in range(channels):
            total = 0
            for tap in range(count):
                if weights[tap] != 0:
                    total += weights[tap] * const_view_as[float](sources[row])[
                        at // 4 + tap * channels + channel
                    ]
            memcpy(&targets[row, to + 4 * channel], &total, 4)


cdef inline void sum_pixels(
    WritableRowList targets,
    RowList sources,
    Taps taps,
    Py_ssize_t left,
    Py_ssize_t source_left,
    Py_ssize_t channels,
) noexcept nogil:
    # Local copies, which a store cannot change, stay in registers.
    cdef const uint8_t* source_starts[PIXEL_ROWS]
    cdef uint8_t* target_starts[PIXEL_ROWS]
    cdef int64_t[::1] firsts = taps.first, counts = taps.count
    cdef uint8_t[:, ::1] table = taps.weights
    cdef const float[::1] weights = const_view_as[float](row_of(table, left))
    cdef Py_ssize_t x, at, to, count, size = 4 * channels
    for x in range(<int>PIXEL_ROWS):
        source_starts[x], target_starts[x] = &sources[x, 0], &targets[x, 0]
    sources = listed_rows(source_starts, PIXEL_ROWS, sources.shape[1])
    targets = listed_writable_rows(target_starts, PIXEL_ROWS, targets.shape[1])
    for x in range(targets.shape[1] // size):
        at, to, count = (firsts[left + x] - source_left) * size, x * size, counts[left + x]
        weights = const_view_as[float](row_of(table, left + x))
        if at + (count - 1) * size + 16 > sources.shape[1] or to + 16 > targets.shape[1]:
            sum_samples(targets, to, sources, at, weights, count, channels)
        elif count == 2:
            sum_blocks(targets, to, sources, at, weights, 2, size)
        else:
            sum_blocks(targets, to, sources, at, weights, count, size)
