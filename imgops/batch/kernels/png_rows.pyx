"""PNG's row filters (PNG specification, section 9), without the GIL.

A filtered row starts with a byte that names its filter, which predicts each byte from the bytes of
the pixels to its left, above it, and in the corner between those.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, bit_and, bit_xor, maximum, minimum, pair_products, pick_below, shift_right,
    splat, subtract, vec
)
from imgops._core.kernels.simd.memory cimport load, load_up_to, store, store_up_to
from imgops._core.kernels.tiles cimport Scratch, allocate_rows, ceil_div
from imgops._core.kernels.views cimport borrow, clear, const_borrow, copy, row_of


cdef enum Filter:
    NONE
    SUB
    UP
    AVERAGE
    PAETH


cdef enum:
    FILTERS = 5
    LANES = 64  # rows that are unfiltered together
    STEPS = 48  # pixels of each that are staged at once
    MARGIN = 64  # bytes before the staged lanes. They end with a pixel of the row above.


cdef struct Around:
    vec left, above, corner


cdef inline vec excess(vec a, vec b) noexcept nogil:
    return subtract(maximum(a, b, 1), b, 1)


cdef inline vec paeth(Around near) noexcept nogil:
    """The neighbour nearest to left + above - corner, found without leaving the range of a byte.

    That is the higher of the two if the corner lies in the lowest third of the way between them or
    below, the lower if it lies in the highest third or above, and otherwise the corner.
    """
    cdef vec low = minimum(near.left, near.above, 1), high = maximum(near.left, near.above, 1)
    cdef vec over = excess(near.corner, low), under = excess(high, near.corner)
    cdef vec rest = pick_below(excess(over, under), under, near.corner, low, 1)
    return pick_below(excess(under, over), over, rest, high, 1)


cdef inline vec predicted(int filter, Around near) noexcept nogil:
    cdef vec halved = bit_and(shift_right(bit_xor(near.left, near.above), 1), splat(0x7F, 1))
    if filter == AVERAGE:
        return add(bit_and(near.left, near.above), halved, 1)
    if filter == PAETH:
        return paeth(near)
    return near.left if filter == SUB else near.above if filter == UP else splat(0, 1)


cdef inline Around around(
    const uint8_t[::1] row, const uint8_t[::1] above, Py_ssize_t x, Py_ssize_t pixel_bytes
) noexcept nogil:
    cdef Py_ssize_t count = row.shape[0] - x
    cdef Around near
    near.above = load_up_to(above, x, count)
    near.left = near.corner = splat(0, 1)
    if x:
        near.left = load_up_to(row, x - pixel_bytes, count)
        near.corner = load_up_to(above, x - pixel_bytes, count)
    return near


cdef inline int best_filter(
    const uint8_t[::1] row, const uint8_t[::1] above, Py_ssize_t pixel_bytes
) noexcept nogil:
    """The one that leaves the least sum of magnitudes, as the specification suggests."""
    cdef vec sums[FILTERS]
    cdef uint32_t lanes[16]
    cdef uint64_t total, least = 0
    cdef vec bytes, residues, low_bytes = splat(0xFF, 2)
    cdef Around near
    cdef Py_ssize_t i, x = pixel_bytes
    cdef int filter, best = NONE
    for filter in range(FILTERS):
        sums[filter] = splat(0, 4)
    while x < row.shape[0]:
        bytes, near = load_up_to(row, x, row.shape[0] - x), around(row, above, x, pixel_bytes)
        for filter in range(FILTERS):
            residues = subtract(bytes, predicted(filter, near), 1)
            residues = minimum(residues, subtract(splat(0, 1), residues, 1), 1)
            residues = add(
                bit_and(residues, low_bytes), bit_and(shift_right(residues, 8), low_bytes), 2
            )
            sums[filter] = add(sums[filter], pair_products(residues, splat(1, 2)), 4)
        x += VECTOR_BYTES
    for filter in range(FILTERS):
        store(borrow(&lanes[0], VECTOR_BYTES // 4), 0, sums[filter])
        total = 0
        for i in range(VECTOR_BYTES // 4):
            total += lanes[i]
        if filter == NONE or total < least:
            best, least = filter, total
    return best


cdef inline void filter_row(
    uint8_t[::1] filtered, const uint8_t[::1] row, const uint8_t[::1] above, Py_ssize_t pixel_bytes
) noexcept nogil:
    cdef int filter = best_filter(row, above, pixel_bytes)
    cdef Py_ssize_t count, x = 0
    cdef vec prediction
    filtered[0] = filter
    while x < row.shape[0]:
        count, prediction = row.shape[0] - x, predicted(filter, around(row, above, x, pixel_bytes))
        store_up_to(filtered, 1 + x, subtract(load_up_to(row, x, count), prediction, 1), count)
        x += VECTOR_BYTES if x else pixel_bytes  # the first pixel has nothing to its left


def filter_rows(
    uint8_t[:, ::1] filtered not None,
    const uint8_t[:, ::1] rows not None,
    const uint8_t[::1] above not None,
    Py_ssize_t pixel_bytes,
):
    """Choose a filter for each row. `above` is the row before the first."""
    cdef Py_ssize_t y
    with nogil:
        for y in range(rows.shape[0]):
            filter_row(
                row_of(filtered, y), row_at(rows, above, y), row_at(rows, above, y - 1), pixel_bytes
            )


cdef inline const uint8_t[::1] row_at(
    const uint8_t[:, ::1] rows, const uint8_t[::1] above, Py_ssize_t y
) noexcept nogil:
    return const_borrow(&rows[y, 0] if y >= 0 else &above[0], above.shape[0])


# Three filters need the pixel to the left, so a row can only be unfiltered one pixel at a time. But
# a row need only stay one pixel behind the row above it. So many rows advance together, each in a
# lane of the vectors:
#
#                 step  0 1 2 3 4
#     the row above     1 2 3 4 5      Each number is a pixel's column. Pixel 2 of row 1 has its
#     row 0             0 1 2 3 4      left neighbour one step back in its own lane, the pixel above
#     row 1             . 0 1 2 3      one step back in the lane before, and the corner two steps
#     row 2             . . 0 1 2      back in that lane.


cdef struct Pixel:
    Py_ssize_t bytes, lane_bytes


cdef inline void move_pixels(
    uint8_t* target,
    Py_ssize_t target_step,
    const uint8_t* source,
    Py_ssize_t source_step,
    Py_ssize_t count,
    Pixel pixel,
) noexcept nogil:
    """Each pixel but the last moves as a whole lane, and the next covers the excess."""
    cdef Py_ssize_t i
    for i in range(count - 1):
        memcpy(target + i * target_step, source + i * source_step, pixel.lane_bytes)
    memcpy(target + (count - 1) * target_step, source + (count - 1) * source_step, pixel.bytes)


cdef inline void stage(
    uint8_t[:, ::1] staged, Py_ssize_t lane, const uint8_t[::1] row, Py_ssize_t step, Pixel pixel
) noexcept nogil:
    """Put a row's pixels in a lane, from this step on. The first two staged steps are past ones."""
    cdef Py_ssize_t first = max(step - lane, 0)
    cdef Py_ssize_t stop = min(step - lane + STEPS, row.shape[0] // pixel.bytes)
    if first < stop:
        move_pixels(
            &staged[2 + first + lane - step, MARGIN + lane * pixel.lane_bytes], staged.shape[1],
            &row[first * pixel.bytes], pixel.bytes, stop - first, pixel,
        )


cdef inline void unstage(
    uint8_t[::1] row, uint8_t[:, ::1] staged, Py_ssize_t lane, Py_ssize_t step, Pixel pixel
) noexcept nogil:
    cdef Py_ssize_t first = max(step - lane, 0)
    cdef Py_ssize_t stop = min(step - lane + STEPS, row.shape[0] // pixel.bytes)
    if first < stop:
        move_pixels(
            &row[first * pixel.bytes], pixel.bytes,
            &staged[2 + first + lane - step, MARGIN + lane * pixel.lane_bytes], staged.shape[1],
            stop - first, pixel,
        )


cdef inline void advance(
    uint8_t[:, ::1] staged, const uint8_t[::1] filters, Py_ssize_t lane_bytes
) noexcept nogil:
    """Take all the staged steps. `filters` names that of each byte."""
    cdef Py_ssize_t step, i, x
    cdef Around near
    cdef vec chosen, prediction
    cdef int filter
    for step in range(2, 2 + STEPS):
        for i in range(ceil_div(filters.shape[0], VECTOR_BYTES)):
            x = MARGIN + i * VECTOR_BYTES
            near.left = load(row_of(staged, step - 1), x)
            near.above = load(row_of(staged, step - 1), x - lane_bytes)
            near.corner = load(row_of(staged, step - 2), x - lane_bytes)
            chosen, prediction = load(const_borrow(&filters[0], 8 * LANES), x - MARGIN), splat(0, 1)
            for filter in range(SUB, FILTERS):
                prediction = pick_below(
                    chosen, splat(filter, 1), prediction, predicted(filter, near), 1
                )
            store(row_of(staged, step), x, add(load(row_of(staged, step), x), prediction, 1))


cdef inline void unfilter_together(
    uint8_t[:, ::1] rows,
    const uint8_t[:, ::1] filtered,
    const uint8_t[::1] above,
    uint8_t[:, ::1] staged,
    Pixel pixel,
) noexcept nogil:
    cdef uint8_t filters[8 * LANES]
    cdef Py_ssize_t i, lane, step, lanes = rows.shape[0], length = rows.shape[1]
    cdef Py_ssize_t past_bytes = 2 * staged.shape[1]
    for i in range(8 * LANES):
        filters[i] = filtered[min(i // pixel.lane_bytes, lanes - 1), 0]
    clear(borrow(&staged[0, 0], past_bytes))
    memcpy(&staged[1, MARGIN - pixel.lane_bytes], &above[0], pixel.bytes)
    for i in range(ceil_div(length // pixel.bytes + lanes - 1, STEPS)):
        step = i * STEPS
        if step < lanes:  # some rows have not begun
            clear(borrow(&staged[2, 0], STEPS * staged.shape[1]))
        stage(staged, -1, above, step, pixel)
        for lane in range(lanes):
            stage(staged, lane, const_borrow(&filtered[lane, 1], length), step, pixel)
        advance(staged, const_borrow(&filters[0], lanes * pixel.lane_bytes), pixel.lane_bytes)
        for lane in range(lanes):
            unstage(row_of(rows, lane), staged, lane, step, pixel)
        copy(borrow(&staged[0, 0], past_bytes), const_borrow(&staged[STEPS, 0], past_bytes))


cdef void unfilter_group(
    uint8_t[:, ::1] rows,
    const uint8_t[:, ::1] filtered,
    const uint8_t[::1] above,
    uint8_t[:, ::1] staged,
    Py_ssize_t pixel_bytes,
) noexcept nogil:
    """Each of PNG's sizes of pixel gets its own copy."""
    if pixel_bytes == 1:
        unfilter_together(rows, filtered, above, staged, Pixel(1, 1))
    elif pixel_bytes == 2:
        unfilter_together(rows, filtered, above, staged, Pixel(2, 2))
    elif pixel_bytes == 3:
        unfilter_together(rows, filtered, above, staged, Pixel(3, 4))
    elif pixel_bytes == 4:
        unfilter_together(rows, filtered, above, staged, Pixel(4, 4))
    elif pixel_bytes == 6:
        unfilter_together(rows, filtered, above, staged, Pixel(6, 8))
    else:
        unfilter_together(rows, filtered, above, staged, Pixel(8, 8))


cdef inline bint looks_left(uint8_t filter) noexcept nogil:
    return filter != NONE and filter != UP


def unfilter_rows(
    uint8_t[:, ::1] rows not None,
    const uint8_t[:, ::1] filtered not None,
    const uint8_t[::1] above not None,
    Py_ssize_t pixel_bytes,
):
    """Return False if a row names no filter. `above` is the row before the first."""
    cdef Py_ssize_t y, stop, height = rows.shape[0]
    for y in range(height):
        if filtered[y, 0] >= FILTERS:
            return False
    cdef Scratch scratch = Scratch()
    cdef Py_ssize_t lane_bytes = pixel_bytes + pixel_bytes // 3 * (pixel_bytes % 3 == 0)
    cdef uint8_t[:, ::1] staged = allocate_rows[uint8_t](
        scratch, 2 + STEPS, MARGIN + LANES * lane_bytes
    )
    cdef const uint8_t[::1] before = above
    with nogil:
        y = 0
        while y < height:
            stop = y + 1
            if looks_left(filtered[y, 0]):
                stop = min(y + LANES, height)
                while not looks_left(filtered[stop - 1, 0]):
                    stop -= 1
                unfilter_group(rows[y:stop], filtered[y:stop], before, staged, pixel_bytes)
            else:
                unfilter_alone(rows[y], filtered[y], before)
            y, before = stop, row_of(rows, stop - 1)
    return True


cdef inline void unfilter_alone(
    uint8_t[::1] row, const uint8_t[::1] filtered, const uint8_t[::1] above
) noexcept nogil:
    cdef uint8_t mask = 0xFF if filtered[0] == UP else 0
    cdef Py_ssize_t x
    for x in range(row.shape[0]):
        row[x] = filtered[1 + x] + (above[x] & mask)
