# The vertical pass of a resize: one row as the weighted sum of several.

from libc.stdint cimport uint8_t

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, ByteSums, WeightPair, add_product, add_rows, byte_sums, byte_totals, splat, vec
)
from imgops._core.kernels.simd.memory cimport load_up_to, prefetch, store_up_to
from imgops._core.kernels.tiles cimport CACHE_LINE
from imgops._core.kernels.views cimport RowList, const_view_as
from imgops._core.kernels.watch cimport Watch


cdef enum:
    MANY_ROWS = 32  # a sum of more may read much of the picture, so it can be interrupted


ctypedef fused work_t:  # bytes use Pillow's fixed point, and take their rows in pairs
    uint8_t
    float
    double


cdef inline void sum_vectors(
    uint8_t[::1] target,
    RowList rows,
    const uint8_t[::1] weights,
    Py_ssize_t x,
    int vectors,
    Py_ssize_t count,
    work_t _,
) noexcept nogil:
    """Sum up to four vectors from byte x on, using `count` bytes of each."""
    cdef const work_t[::1] reals = const_view_as[work_t](weights)
    cdef ByteSums sums
    cdef vec totals[4]
    cdef Py_ssize_t tap, i
    if work_t is uint8_t:
        sums = byte_sums()
        for tap in range(rows.shape[0] >> 1):
            add_rows(
                &sums,
                load_up_to(rows[2 * tap], x, count),
                load_up_to(rows[2 * tap + 1], x, count),
                <const WeightPair*>&weights[tap * sizeof(WeightPair)],
            )
        totals[0] = byte_totals(&sums)
    else:
        for i in range(vectors):
            totals[i] = splat(0, 4)
        for tap in range(rows.shape[0]):
            if reals[tap] != 0:  # or it would spread a NaN or an infinity
                for i in range(vectors):
                    totals[i] = add_product(
                        totals[i],
                        load_up_to(rows[tap], x + i * VECTOR_BYTES, count),
                        &reals[tap],
                        sizeof(work_t),
                    )
    for i in range(vectors):
        store_up_to(target, x + i * VECTOR_BYTES, totals[i], count)


cdef inline void sum_rows(
    uint8_t[::1] target,
    RowList rows,
    const uint8_t[::1] weights,
    RowList upcoming,
    Py_ssize_t upcoming_sample_bytes,
    Watch watch,
    work_t work,
) noexcept nogil:
    """Meanwhile, fetch the upcoming rows of the source into the cache."""
    # Bytes keep six sums going in one vector; floats need four vectors to hide an addition's delay.
    cdef int vectors = 1 if work_t is uint8_t else 4
    cdef Py_ssize_t i, x = 0, fetched = 0
    while x + vectors * VECTOR_BYTES <= target.shape[0]:
        if rows.shape[0] > MANY_ROWS and watch.interrupted(rows.shape[0] * VECTOR_BYTES):
            return
        sum_vectors(target, rows, weights, x, vectors, VECTOR_BYTES, work)
        x += vectors * VECTOR_BYTES
        while upcoming.shape[0] and fetched * sizeof(work_t) < <size_t>(x * upcoming_sample_bytes):
            for i in range(upcoming.shape[0]):
                prefetch(upcoming[i], fetched)
            fetched += CACHE_LINE
    while x < target.shape[0]:
        sum_vectors(target, rows, weights, x, 1, target.shape[0] - x, work)
        x += VECTOR_BYTES
