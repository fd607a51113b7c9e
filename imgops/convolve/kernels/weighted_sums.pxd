# Rows of weighted sums, over a window of any shape.
#
# Eight vectors of sums stay in registers while a group of taps goes by. The next row of sums then
# takes the same columns and the same group, most of whose samples are still in the first cache.

from libc.stdint cimport uint8_t

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add_fused_product, add_reals, bit_and, equal_reals, multiply_reals, splat_real,
    subtract_reals, vec
)
from imgops._core.kernels.simd.memory cimport load, prefetch, store
from imgops._core.kernels.srgb cimport real_t
from imgops._core.kernels.tiles cimport CACHE_LINE
from imgops._core.kernels.views cimport RowList, WritableRowList, const_borrow
from imgops._core.kernels.watch cimport Watch

from .taps cimport DIFFERENCES, FOLDED, FUSED, OPPOSED, PLAIN, Form, Tap, Taps


cdef enum:
    VECTORS = 8


cdef struct Upcoming:  # rows to prefetch, one with each row of sums
    const uint8_t** rows
    Py_ssize_t sample_bytes


cdef inline Py_ssize_t chunk_bytes() noexcept nogil:
    """Rows are summed, and must be readable, in whole chunks."""
    return VECTORS * VECTOR_BYTES


cdef inline void add_tap(
    vec* sums,
    RowList rows,
    Py_ssize_t y,
    Py_ssize_t x,
    Py_ssize_t pixel_bytes,
    const Tap* tap,
    const vec* doubled_centres,
    bint is_first,
    Form form,
    real_t _,
) noexcept nogil:
    cdef int i, size = sizeof(real_t)
    cdef vec term, weight = splat_real(tap.single if real_t is float else tap.weight, size)
    cdef Py_ssize_t shift = tap.column * pixel_bytes
    for i in range(VECTORS):
        term = load(rows[y + tap.row], x + shift + i * VECTOR_BYTES)
        if form == FOLDED or form == DIFFERENCES:
            term = add_reals(term, load(rows[y - tap.row], x - shift + i * VECTOR_BYTES), size)
        elif form == OPPOSED:
            term = subtract_reals(term, load(rows[y - tap.row], x - shift + i * VECTOR_BYTES), size)
        if form == DIFFERENCES:
            term = subtract_reals(term, doubled_centres[i], size)
        if is_first:
            sums[i] = multiply_reals(term, weight, size)
        elif form == FUSED:
            sums[i] = add_fused_product(sums[i], term, tap.single)
        else:
            sums[i] = add_reals(sums[i], multiply_reals(term, weight, size), size)


cdef inline vec doubled_if_finite(vec v, int size) noexcept nogil:
    """Or 0: an infinite centre is added once, and must not be subtracted as well."""
    cdef vec is_finite = equal_reals(subtract_reals(v, v, size), splat_real(0, size), size)
    return bit_and(add_reals(v, v, size), is_finite)


cdef inline void add_group(
    uint8_t[::1] totals,
    Py_ssize_t to,
    RowList rows,
    Py_ssize_t y,
    Py_ssize_t x,
    Py_ssize_t pixel_bytes,
    const Tap* taps,
    Py_ssize_t count,
    const vec* first,
    Form form,
    real_t work,
) noexcept nogil:
    """Add some taps to a chunk of totals, or start those if there is a `first`.

    In float32 they are summed alone, so that rounding errors stay small. float64 has no need, and
    makes one chain of all the taps, as SciPy does.
    """
    cdef int i, size = sizeof(real_t)
    cdef bint sums_alone = real_t is float
    cdef Py_ssize_t tap
    cdef vec sums[VECTORS]
    cdef vec doubled[VECTORS]
    for i in range(VECTORS):
        sums[i] = splat_real(0, size)
        if form == DIFFERENCES:
            doubled[i] = doubled_if_finite(load(rows[y], x + i * VECTOR_BYTES), size)
    if not sums_alone:
        add_start(sums, totals, to, rows[y], x, first, form, size)
    elif count:
        add_tap(sums, rows, y, x, pixel_bytes, taps, doubled, True, form, work)
    for tap in range(sums_alone, count):
        add_tap(sums, rows, y, x, pixel_bytes, &taps[tap], doubled, False, form, work)
    if sums_alone:
        add_start(sums, totals, to, rows[y], x, first, form, size)
    for i in range(VECTORS):
        store(totals, to + i * VECTOR_BYTES, sums[i])


cdef inline void add_start(
    vec* sums,
    const uint8_t[::1] totals,
    Py_ssize_t to,
    const uint8_t[::1] centres,
    Py_ssize_t x,
    const vec* first,
    Form form,
    int size,
) noexcept nogil:
    """Add what comes before a group of taps."""
    cdef int i
    cdef vec start
    if not first:
        for i in range(VECTORS):
            start = load(totals, to + i * VECTOR_BYTES)
            sums[i] = add_reals(start, sums[i], size) if size == 4 else start
        return
    for i in range(VECTORS):
        start = first[0] if form == PLAIN or form == FUSED else load(centres, x + i * VECTOR_BYTES)
        if form == FOLDED or form == OPPOSED:
            start = multiply_reals(start, first[0], size)
        sums[i] = add_reals(start, sums[i], size) if size == 4 else start


cdef inline void fetch(Upcoming upcoming, Py_ssize_t y, Py_ssize_t x, real_t _) noexcept nogil:
    cdef Py_ssize_t line, start = x // sizeof(real_t) * upcoming.sample_bytes
    cdef Py_ssize_t length = chunk_bytes() // sizeof(real_t) * upcoming.sample_bytes
    line = 0
    while line < length:
        prefetch(const_borrow(upcoming.rows[y], 1), start + line)
        line += CACHE_LINE


cdef inline void sum_in_form(
    WritableRowList targets,
    RowList rows,
    Py_ssize_t origin,
    Py_ssize_t pixel_bytes,
    Taps taps,
    Upcoming reads,
    Upcoming writes,
    Watch watch,
    Form form,
    real_t work,
) noexcept nogil:
    cdef Py_ssize_t y, tap, x = 0, count = taps.count, group = taps.group, top = taps.reach_down
    cdef const Tap* listed = taps.taps
    cdef vec first = splat_real(taps.first, sizeof(real_t))
    while x < targets.shape[1]:
        if watch.interrupted(count * targets.shape[0] * VECTORS):
            return
        tap = 0
        while tap < max(count, 1):
            for y in range(targets.shape[0]):
                if not tap and reads.rows:
                    fetch(reads, y, x, work)
                    fetch(writes, y, x, work)
                add_group(
                    targets[y], x, rows, top + y, origin + x, pixel_bytes, &listed[tap],
                    min(group, count - tap), NULL if tap else &first, form, work,
                )
            tap += group
        x += chunk_bytes()


cdef inline void sum_windows(
    WritableRowList targets,
    RowList rows,
    Py_ssize_t origin,
    Py_ssize_t pixel_bytes,
    Taps taps,
    Upcoming reads,
    Upcoming writes,
    Watch watch,
    real_t work,
) noexcept nogil:
    """The first window is centred on byte `origin` of the row that is `reach_down` from the top."""
    if taps.form == FOLDED:
        sum_in_form(targets, rows, origin, pixel_bytes, taps, reads, writes, watch, FOLDED, work)
    elif taps.form == DIFFERENCES:
        sum_in_form(
            targets, rows, origin, pixel_bytes, taps, reads, writes, watch, DIFFERENCES, work
        )
    elif real_t is float and taps.form == FUSED:
        sum_in_form(targets, rows, origin, pixel_bytes, taps, reads, writes, watch, FUSED, work)
    elif real_t is double and taps.form == OPPOSED:
        sum_in_form(targets, rows, origin, pixel_bytes, taps, reads, writes, watch, OPPOSED, work)
    else:
        sum_in_form(targets, rows, origin, pixel_bytes, taps, reads, writes, watch, PLAIN, work)
