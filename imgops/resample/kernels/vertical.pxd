# The vertical pass of a resize: one row as the weighted sum of several.

from libc.stdint cimport int16_t, uint8_t, uint64_t
from libc.string cimport memcpy

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, ByteSums, WeightPair, add_product, add_rows, byte_sums, byte_totals, splat, vec
)
from imgops._core.kernels.simd.memory cimport load_up_to, prefetch, store, store_up_to
from imgops._core.kernels.tiles cimport CACHE_LINE, ceil_div
from imgops._core.kernels.views cimport RowList, const_borrow, const_view_as, listed_rows
from imgops._core.kernels.watch cimport Watch

from .words cimport round_words


cdef enum:
    FEW_ROWS = 4
    MANY_ROWS = 32  # a sum of more may read much of the picture, so it can be interrupted


ctypedef fused work_t:  # bytes use Pillow's fixed point, and take their rows in pairs
    uint8_t
    int16_t  # words.pxd
    float
    double


cdef inline Py_ssize_t weight_bytes(work_t _) noexcept nogil:
    return 8 if work_t is double else 4


cdef inline bint counts_at_all(const work_t[::1] weights, Py_ssize_t tap) noexcept nogil:
    """A weight of 0 must not spread a NaN or an infinity. Its bits are the quicker to test."""
    cdef uint64_t bits = 0
    memcpy(&bits, &weights[tap], sizeof(work_t))
    return work_t is int16_t or bits << (65 - 8 * sizeof(work_t)) != 0


cdef inline void sum_vectors(
    uint8_t[::1] target,
    RowList rows,
    const uint8_t[::1] weights,
    Py_ssize_t x,
    int vectors,
    Py_ssize_t count,
    bint has_zeros,
    work_t _,
) noexcept nogil:
    """Sum up to four vectors from byte x on, using `count` bytes of each. Words give bytes."""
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
            if not has_zeros or counts_at_all(reals, tap):
                for i in range(vectors):
                    totals[i] = add_product(
                        totals[i],
                        load_up_to(rows[tap], x + i * VECTOR_BYTES, count),
                        &weights[tap * weight_bytes(_)],
                        sizeof(work_t),
                    )
    if work_t is not int16_t:
        for i in range(vectors):
            store_up_to(target, x + i * VECTOR_BYTES, totals[i], count)
    elif vectors == 1:
        store_up_to(target, x >> 1, round_words(totals[0], totals[0]), count >> 1)
    else:
        for i in range(vectors // 2):
            store(target, x // 2 + i * VECTOR_BYTES, round_words(totals[2 * i], totals[2 * i + 1]))


cdef inline void sum_long_rows(
    uint8_t[::1] target,
    RowList rows,
    const uint8_t[::1] weights,
    RowList upcoming,
    Py_ssize_t upcoming_sample_bytes,
    bint has_zeros,
    Watch watch,
    work_t work,
) noexcept nogil:
    """The last step overlaps the one before."""
    cdef Py_ssize_t i, x = 0, fetched = 0, step = step_bytes(work)
    while x < rows.shape[1]:
        if rows.shape[0] > MANY_ROWS and watch.interrupted(rows.shape[0] * VECTOR_BYTES):
            return
        x = min(x, rows.shape[1] - step)
        sum_vectors(target, rows, weights, x, step // VECTOR_BYTES, VECTOR_BYTES, has_zeros, work)
        x += step
        if upcoming.shape[0] and fetched * sizeof(work_t) < <size_t>(x * upcoming_sample_bytes):
            for i in range(upcoming.shape[0]):
                prefetch_lines(upcoming[i], fetched, step)
            fetched += max(step, <Py_ssize_t>CACHE_LINE)


cdef inline void prefetch_lines(
    const uint8_t[::1] row, Py_ssize_t start, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(ceil_div(length, CACHE_LINE)):
        prefetch(row, start + line * CACHE_LINE)


cdef inline Py_ssize_t step_bytes(work_t _) noexcept nogil:
    """Bytes keep six sums going in one vector; others need four to hide an addition's delay."""
    return VECTOR_BYTES * (1 if work_t is uint8_t else 4)


cdef inline void sum_few_rows(
    uint8_t[::1] target,
    RowList rows,
    const uint8_t[::1] weights,
    RowList upcoming,
    Py_ssize_t upcoming_sample_bytes,
    int count,
    Watch watch,
    work_t work,
) noexcept nogil:
    """Local copies, which a store cannot change, stay in registers."""
    cdef const uint8_t* starts[FEW_ROWS]
    cdef work_t room[4 * FEW_ROWS]
    cdef Py_ssize_t i, length = count * weight_bytes(work)
    for i in range(count):
        starts[i] = &rows[i, 0]
    <void>&weights[length - 1]
    memcpy(room, &weights[0], length)
    sum_long_rows(
        target, listed_rows(starts, count, rows.shape[1]), const_borrow(<uint8_t*>room, length),
        upcoming, upcoming_sample_bytes, False, watch, work,
    )


cdef inline void sum_rows(
    uint8_t[::1] target,
    RowList rows,
    const uint8_t[::1] weights,
    RowList upcoming,
    Py_ssize_t upcoming_sample_bytes,
    Watch watch,
    work_t work,
) noexcept nogil:
    """Meanwhile, fetch the upcoming rows into the cache."""
    cdef Py_ssize_t i, x, count = rows.shape[0]
    cdef bint has_zeros = False
    for i in range(0 if work_t is uint8_t or count > FEW_ROWS else count):
        has_zeros |= not counts_at_all(const_view_as[work_t](weights), i)
    if rows.shape[1] < step_bytes(work):
        for i in range(ceil_div(rows.shape[1], VECTOR_BYTES)):
            x = i * VECTOR_BYTES
            sum_vectors(
                target, rows, weights, x, 1, min(rows.shape[1] - x, VECTOR_BYTES), True, work
            )
    elif count == 2 and not has_zeros:
        sum_few_rows(target, rows, weights, upcoming, upcoming_sample_bytes, 2, watch, work)
    elif count == 4 and not has_zeros:
        sum_few_rows(target, rows, weights, upcoming, upcoming_sample_bytes, 4, watch, work)
    else:
        sum_long_rows(target, rows, weights, upcoming, upcoming_sample_bytes, True, watch, work)
