# The vertical pass of a resize: one row as the weighted sum of several.

from libc.stdint cimport uint8_t

from .simd cimport (
    VECTOR_BYTES,
    ByteSums,
    WeightPair,
    add_product,
    add_rows,
    byte_sums,
    byte_totals,
    load,
    load_part,
    prefetch,
    splat,
    store,
    store_part,
    vec,
)
from .tiles cimport CACHE_LINE


cdef enum:
    MOST_UPCOMING = 8


ctypedef fused work_t:  # bytes use Pillow's fixed point
    uint8_t
    float
    double


cdef struct RowTaps:
    uint8_t** rows  # for bytes, one more if `count` is odd
    const void* weights
    Py_ssize_t count


cdef struct Upcoming:  # source rows to fetch into the cache while these are summed
    const uint8_t* rows[MOST_UPCOMING]
    Py_ssize_t count, sample_bytes


cdef inline vec load_up_to(const uint8_t* source, Py_ssize_t count) noexcept nogil:
    return load(source) if count >= VECTOR_BYTES else load_part(source, max(count, 0))


cdef inline void store_up_to(uint8_t* target, vec samples, Py_ssize_t count) noexcept nogil:
    if count >= VECTOR_BYTES:
        store(target, samples)
    else:
        store_part(target, samples, max(count, 0))


cdef inline void sum_vectors(
    work_t* row, RowTaps taps, Py_ssize_t x, int vectors, Py_ssize_t count
) noexcept nogil:
    """Sum up to four vectors from byte x on, using `count` bytes of each."""
    cdef const work_t* weights = <const work_t*>taps.weights
    cdef ByteSums sums
    cdef vec totals[4]
    cdef Py_ssize_t tap, i
    if work_t is uint8_t:
        sums = byte_sums()
        for tap in range((taps.count + 1) >> 1):
            add_rows(
                &sums,
                load_up_to(taps.rows[2 * tap] + x, count),
                load_up_to(taps.rows[2 * tap + 1] + x, count),
                <const WeightPair*>taps.weights + tap,
            )
        totals[0] = byte_totals(&sums)
    else:
        for i in range(vectors):
            totals[i] = splat(0, 4)
        for tap in range(taps.count):
            if weights[tap] != 0:  # or it would spread a NaN or an infinity
                for i in range(vectors):
                    totals[i] = add_product(
                        totals[i],
                        load_up_to(taps.rows[tap] + x + i * VECTOR_BYTES, count),
                        weights + tap,
                        sizeof(work_t),
                    )
    for i in range(vectors):
        store_up_to(<uint8_t*>row + x + i * VECTOR_BYTES, totals[i], count)


cdef inline void sum_rows(
    work_t* row, RowTaps taps, Py_ssize_t row_bytes, const Upcoming* upcoming
) noexcept nogil:
    # Bytes keep six sums going in one vector; floats need four vectors to hide an addition's delay.
    cdef int vectors = 1 if work_t is uint8_t else 4
    cdef Py_ssize_t i, x = 0, fetched = 0
    while x + vectors * VECTOR_BYTES <= row_bytes:
        sum_vectors(row, taps, x, vectors, VECTOR_BYTES)
        x += vectors * VECTOR_BYTES
        while upcoming and fetched * sizeof(work_t) < <size_t>(x * upcoming.sample_bytes):
            for i in range(upcoming.count):
                prefetch(upcoming.rows[i] + fetched)
            fetched += CACHE_LINE
    while x < row_bytes:
        sum_vectors(row, taps, x, 1, row_bytes - x)
        x += VECTOR_BYTES
