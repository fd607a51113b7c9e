# Rows of weighted sums, over a window of any shape.
#
# Eight vectors of sums stay in registers while a group of taps goes by. The next row of sums then
# takes the same columns and the same group, most of whose samples are still in the first cache.

from libc.stdint cimport int16_t, uint8_t

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add_fused_product, add_reals, bit_and, equal_reals, in_register, multiply_reals,
    splat, splat_real, subtract_reals, vec
)
from imgops._core.kernels.simd.memory cimport load, prefetch, store
from imgops._core.kernels.tiles cimport CACHE_LINE
from imgops._core.kernels.views cimport (
    RowList, WritableRowList, borrow, const_borrow, from_byte, from_item
)
from imgops._core.kernels.watch cimport Watch

from .taps cimport DIFFERENCES, FOLDED, FUSED, OPPOSED, PLAIN, SumForm, Tap, Taps


ctypedef fused work_t:
    int16_t  # fixed point
    float
    double


cdef enum:
    VECTORS = 8
    FEW_TAPS = 4
    RUN_BYTES = 1024  # of each row that few taps sum before they go on to the next


cdef struct TapInputs:  # the chunks that a tap weights
    const uint8_t* near
    const uint8_t* opposite


cdef struct Upcoming:  # rows to prefetch, one with each row of sums
    const uint8_t** rows
    Py_ssize_t sample_bytes


cdef inline Py_ssize_t chunk_bytes() noexcept nogil:
    """Rows are summed, and must be readable, in whole chunks."""
    return VECTORS * VECTOR_BYTES


cdef inline TapInputs inputs_of(
    const Tap* tap, RowList rows, Py_ssize_t y, Py_ssize_t x, Py_ssize_t pixel_bytes, SumForm form
) noexcept nogil:
    cdef Py_ssize_t shift = tap.column * pixel_bytes
    cdef TapInputs inputs
    <void>&rows[y + tap.row, x + shift + chunk_bytes() - 1]
    inputs.near = inputs.opposite = &rows[y + tap.row, x + shift]
    if form != PLAIN and form != FUSED:
        <void>&rows[y - tap.row, x - shift + chunk_bytes() - 1]
        inputs.opposite = &rows[y - tap.row, x - shift]
    return inputs


cdef inline void add_tap(
    vec* sums,
    TapInputs inputs,
    const Tap* tap,
    const vec* doubled_centres,
    bint is_first,
    int vectors,
    SumForm form,
    work_t _,
) noexcept nogil:
    cdef int i, size = sizeof(work_t)
    cdef const uint8_t[::1] near = const_borrow(inputs.near, chunk_bytes())
    cdef const uint8_t[::1] opposite = const_borrow(inputs.opposite, chunk_bytes())
    cdef vec term, weight = splat(tap.fixed, 2)
    if work_t is not int16_t:
        weight = splat_real(tap.single if work_t is float else tap.weight, size)
    for i in range(vectors):
        term = load(near, i * VECTOR_BYTES)
        if form == FOLDED or form == DIFFERENCES:
            term = add_reals(term, load(opposite, i * VECTOR_BYTES), size)
        elif form == OPPOSED:
            term = subtract_reals(term, load(opposite, i * VECTOR_BYTES), size)
        if form == DIFFERENCES:
            term = subtract_reals(term, doubled_centres[i], size)
        if is_first:
            sums[i] = multiply_reals(term, weight, size)
        elif form == FUSED:
            sums[i] = add_fused_product(sums[i], term, tap.single)
        else:
            sums[i] = add_reals(sums[i], multiply_reals(term, weight, size), size)
        sums[i] = in_register(sums[i])


cdef inline vec doubled_if_finite(vec v, int size) noexcept nogil:
    """Or 0: an infinite centre is added once, and must not be subtracted as well."""
    cdef vec is_finite = equal_reals(subtract_reals(v, v, size), splat_real(0, size), size)
    return bit_and(add_reals(v, v, size), is_finite)


cdef inline void add_group(
    uint8_t[::1] totals,
    RowList rows,
    Py_ssize_t y,
    Py_ssize_t x,
    Py_ssize_t pixel_bytes,
    const Tap* taps,
    Py_ssize_t count,
    const vec* first,
    SumForm form,
    work_t work,
) noexcept nogil:
    """Add some taps to a chunk of totals, or start those if there is a `first`.

    In float32 they are summed alone, so that rounding errors stay small. The others have no need,
    and make one chain of all the taps, as SciPy does.
    """
    cdef int i, size = sizeof(work_t)
    cdef bint sums_alone = work_t is float
    cdef Py_ssize_t tap
    cdef const uint8_t[::1] centres = const_borrow(&rows[y, x], chunk_bytes())
    cdef vec sums[VECTORS]
    cdef vec doubled[VECTORS]
    for i in range(VECTORS):
        sums[i] = splat_real(0, size)
        if form == DIFFERENCES:
            doubled[i] = doubled_if_finite(load(centres, i * VECTOR_BYTES), size)
    # Addresses are found a tap ahead, or the vector units would wait for them.
    cdef TapInputs inputs, upcoming = inputs_of(taps, rows, y, x, pixel_bytes, form)
    if not sums_alone:
        add_start(sums, totals, centres, first, VECTORS, form, size)
    elif count:
        inputs, upcoming = upcoming, inputs_of(&taps[1], rows, y, x, pixel_bytes, form)
        add_tap(sums, inputs, taps, doubled, True, VECTORS, form, work)
    for tap in range(sums_alone, count):
        inputs, upcoming = upcoming, inputs_of(&taps[tap + 1], rows, y, x, pixel_bytes, form)
        add_tap(sums, inputs, &taps[tap], doubled, False, VECTORS, form, work)
    if sums_alone:
        add_start(sums, totals, centres, first, VECTORS, form, size)
    for i in range(VECTORS):
        store(totals, i * VECTOR_BYTES, sums[i])


cdef inline void add_start(
    vec* sums,
    const uint8_t[::1] totals,
    const uint8_t[::1] centres,
    const vec* first,
    int vectors,
    SumForm form,
    int size,
) noexcept nogil:
    """Add what comes before a group of taps."""
    cdef int i
    cdef vec start
    if not first:
        for i in range(vectors):
            start = load(totals, i * VECTOR_BYTES)
            sums[i] = add_reals(start, sums[i], size) if size == 4 else start
        return
    for i in range(vectors):
        start = first[0] if form == PLAIN or form == FUSED else load(centres, i * VECTOR_BYTES)
        if form == FOLDED or form == OPPOSED:
            start = multiply_reals(start, first[0], size)
        sums[i] = add_reals(start, sums[i], size) if size == 4 else start


cdef inline void sum_few_taps(
    uint8_t[::1] totals,
    RowList rows,
    Py_ssize_t y,
    Py_ssize_t x,
    Py_ssize_t pixel_bytes,
    const Tap* listed,
    int count,
    vec first,
    SumForm form,
    work_t work,
) noexcept nogil:
    """The same sums as a group's. All the addresses and weights stay in registers along the run."""
    cdef int tap, size = sizeof(work_t)
    cdef bint sums_alone = work_t is float
    cdef Tap taps[FEW_TAPS]
    cdef TapInputs starts[FEW_TAPS]
    cdef const uint8_t[::1] centres = const_borrow(&rows[y, x], totals.shape[0])
    cdef vec total, doubled
    cdef Py_ssize_t at = 0, last_chunk = x + totals.shape[0] - chunk_bytes()
    for tap in range(count):
        taps[tap], starts[tap] = listed[tap], inputs_of(&listed[tap], rows, y, x, pixel_bytes, form)
        <void>inputs_of(&listed[tap], rows, y, last_chunk, pixel_bytes, form)
    while at < totals.shape[0]:
        total = splat_real(0, size)
        if form == DIFFERENCES:
            doubled = doubled_if_finite(load(centres, at), size)
        if not sums_alone:
            add_start(&total, totals, from_byte(centres, at), &first, 1, form, size)
        for tap in range(count):
            add_tap(
                &total, TapInputs(starts[tap].near + at, starts[tap].opposite + at), &taps[tap],
                &doubled, sums_alone and not tap, 1, form, work,
            )
        if sums_alone:
            add_start(&total, totals, from_byte(centres, at), &first, 1, form, size)
        store(totals, at, total)
        at += VECTOR_BYTES


cdef inline void sum_run(
    uint8_t[::1] totals,
    RowList rows,
    Py_ssize_t y,
    Py_ssize_t x,
    Py_ssize_t pixel_bytes,
    Taps taps,
    vec first,
    SumForm form,
    work_t work,
) noexcept nogil:
    if taps.count == 1:
        sum_few_taps(totals, rows, y, x, pixel_bytes, taps.taps, 1, first, form, work)
    elif taps.count == 2:
        sum_few_taps(totals, rows, y, x, pixel_bytes, taps.taps, 2, first, form, work)
    elif taps.count == 3:
        sum_few_taps(totals, rows, y, x, pixel_bytes, taps.taps, 3, first, form, work)
    else:
        sum_few_taps(totals, rows, y, x, pixel_bytes, taps.taps, 4, first, form, work)


cdef inline void fetch(Upcoming upcoming, Py_ssize_t y, Py_ssize_t x, work_t _) noexcept nogil:
    cdef Py_ssize_t line, start = x // sizeof(work_t) * upcoming.sample_bytes
    cdef Py_ssize_t length = chunk_bytes() // sizeof(work_t) * upcoming.sample_bytes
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
    SumForm form,
    work_t work,
) noexcept nogil:
    cdef Py_ssize_t y, tap, x = 0, count = taps.count, group = taps.group, top = taps.reach_down
    cdef const Tap* listed = taps.taps
    cdef vec first = splat(taps.fixed_first, 2)
    if work_t is not int16_t:
        first = splat_real(taps.first, sizeof(work_t))
    cdef Py_ssize_t chunk, run
    while x < targets.shape[1] and 0 < count <= FEW_TAPS and form != FUSED:
        run = min(targets.shape[1] - x, <Py_ssize_t>RUN_BYTES)
        if watch.interrupted(targets.shape[0] * run):
            return
        for y in range(targets.shape[0]):
            for chunk in range(run // chunk_bytes() if reads.rows else 0):
                fetch(reads, y, x + chunk * chunk_bytes(), work)
                fetch(writes, y, x + chunk * chunk_bytes(), work)
            sum_run(
                borrow(&targets[y, x], run), rows, top + y, origin + x, pixel_bytes, taps, first,
                form, work,
            )
        x += run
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
                    from_item(targets[y], x), rows, top + y, origin + x, pixel_bytes,
                    &listed[tap], min(group, count - tap), NULL if tap else &first, form, work,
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
    work_t work,
) noexcept nogil:
    """The first window is centred on byte `origin` of the row that is `reach_down` from the top."""
    if taps.form == FOLDED:
        sum_in_form(targets, rows, origin, pixel_bytes, taps, reads, writes, watch, FOLDED, work)
    elif work_t is not int16_t and taps.form == DIFFERENCES:
        sum_in_form(
            targets, rows, origin, pixel_bytes, taps, reads, writes, watch, DIFFERENCES, work
        )
    elif work_t is float and taps.form == FUSED:
        sum_in_form(targets, rows, origin, pixel_bytes, taps, reads, writes, watch, FUSED, work)
    elif work_t is double and taps.form == OPPOSED:
        sum_in_form(targets, rows, origin, pixel_bytes, taps, reads, writes, watch, OPPOSED, work)
    else:
        sum_in_form(targets, rows, origin, pixel_bytes, taps, reads, writes, watch, PLAIN, work)
