"""Pillow's box blur of bytes, along one axis. Three passes of it are Pillow's Gaussian.

A running sum cannot be vectorised along its line, so each 32-bit lane takes a line of its own: a
column, or a row of a transposed strip. A sample goes through all the passes while in a register.
"""

cimport cython
from libc.math cimport floor, fmaf, sqrt
from libc.stdint cimport uint8_t, uint32_t

from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, bit_and, bit_or, bit_xor, in_register, look_up_bytes, maximum, minimum,
    multiply, pick_below, prepare_table, shift_left, shift_right, splat, subtract, transpose, vec
)
from imgops._core.kernels.simd.memory cimport load_up_to, prefetch, store_up_to
from imgops._core.kernels.tiles cimport (
    CACHE_LINE, Kernel, Tile, allocate, allocate_rows, ceil_div, round_up
)
from imgops._core.kernels.views cimport borrow, const_borrow, from_item, row_of


cdef enum:
    GAUSSIAN_PASSES = 3
    STRIP_BYTES = 256  # of the columns that are gathered at a time: a few whole cache lines
    ROWS_AHEAD = 12  # to prefetch meanwhile


cdef struct BoxWeights:
    # A box is a flat core with a lighter sample at each end: `outer` over all, and `inner` on top.
    Py_ssize_t reach  # to those ends
    uint32_t inner, outer  # of 24 fractional bits


cdef struct Pass:
    vec total, newest, oldest  # the samples at the two ends of the box


cdef struct ChainEnds:  # the first pass's input and the last one's output
    vec read, written
    Py_ssize_t slot  # in the history


def radius_for_gaussian(float sigma, bint fused):
    """Of three boxes that have this deviation (Gwosdek and others, 2011), as Pillow rounds it."""
    cdef float one = 1, variance = sigma * sigma / GAUSSIAN_PASSES
    cdef float whole = floor((<float>sqrt(12.0 * variance + 1) - 1.0) / 2), thrice = 3 * variance
    cdef float excess = whole * (whole + one) - thrice
    if fused:
        excess = fmaf(whole, whole + one, -thrice)
    cdef float room = variance - (whole + one) * (whole + one)
    return <float>(whole + <float>((2 * whole + one) * excess) / <float>(6 * room))


@cython.final
cdef class BoxBlur(Kernel):
    """`sharpening` is None, or the original picture, a percentage and a threshold.

    It makes the vertical blur into an unsharp mask. The source may be the target.
    """

    cdef Raster source, original
    cdef WritableRaster target
    cdef BoxWeights box
    cdef bint is_vertical, is_gaussian, softens
    cdef Py_ssize_t bands
    cdef vec[:, ::1] lines
    cdef vec[::1] history
    cdef uint8_t changes[256]  # for each difference from the blurred picture

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        float radius,
        bint is_vertical,
        bint is_gaussian,
        sharpening,
    ):
        cdef uint32_t core = <uint32_t>(<float>(1 << 24) / <float>(radius * 2 + 1))
        cdef uint32_t end = <uint32_t>((1 << 24) - (2 * <uint32_t>radius + 1) * core) // 2
        cdef Py_ssize_t lanes = VECTOR_BYTES // 4, difference, percent, threshold
        self.source, self.target = source, target
        self.is_vertical, self.is_gaussian = is_vertical, is_gaussian
        self.box = BoxWeights(<Py_ssize_t>radius + 1, core - end, end)
        self.bands = 3 if source.bands == 3 else 4
        cdef Py_ssize_t length = source.height if is_vertical else source.width + lanes
        cdef Py_ssize_t strip_bytes = min(STRIP_BYTES, source.width * source.pixel_bytes)
        cdef Py_ssize_t count = ceil_div(strip_bytes, VECTOR_BYTES) if is_vertical else 1
        self.lines = allocate_rows[vec](self, count, round_up(length, 8) + 5)  # apart in the cache
        self.history = allocate[vec](self, GAUSSIAN_PASSES * 2 * self.box.reach)
        if sharpening is not None:
            self.original, percent, threshold = sharpening
            self.softens = percent < 0
            for difference in range(256):
                self.changes[difference] = min(
                    difference * abs(percent) // 100 if difference > threshold else 0, 255
                )
            prepare_table(self.changes)
        if is_vertical:
            self.cover(target, STRIP_BYTES // source.pixel_bytes, source.height)
        else:
            self.cover(target, source.width, lanes)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.is_vertical:
            self.blur_columns(tile)
        else:
            self.blur_rows(tile)
        self.watch.interrupted(self.lines.shape[0] * self.lines.shape[1] * VECTOR_BYTES)

    cdef void blur_columns(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, i, x, count = tile.width * self.source.pixel_bytes
        cdef Py_ssize_t vectors = ceil_div(count, VECTOR_BYTES)
        cdef vec[:, ::1] lines = self.lines
        cdef const uint8_t[::1] row = self.source.row(0, 0, 0, 1)
        cdef uint8_t[::1] results = self.target.writable_row(0, 0, 0, 1)
        cdef bint sharpens = self.original is not None
        cdef vec pixels
        for y in range(tile.height):
            row = row_of_strip(self.source, tile, y)
            for i in range(vectors):
                lines[i, y] = load_up_to(row, i * VECTOR_BYTES, count - i * VECTOR_BYTES)
        for i in range(vectors):
            self.blur_bands(i, tile.height)
        for y in range(tile.height):
            results = self.target.writable_row(0, y, tile.left, tile.width)
            if sharpens:
                row = row_of_strip(self.original, tile, y)
            for i in range(vectors):
                x, pixels = i * VECTOR_BYTES, self.finished(lines[i, y])
                if sharpens:
                    pixels = self.sharpened(load_up_to(row, x, count - x), pixels)
                store_up_to(results, x, pixels, count - x)

    cdef void blur_rows(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, x, block, lanes = VECTOR_BYTES // 4, width = tile.width
        cdef Py_ssize_t row_bytes = width * self.source.pixel_bytes, last = self.source.height - 1
        cdef vec[::1] line = row_of(self.lines, 0)
        cdef vec square[16]
        cdef const uint8_t* sources[16]
        cdef uint8_t* targets[16]
        for y in range(lanes):  # past the picture's end, the last row is done again
            sources[y] = &self.source.row(0, min(tile.top + y, last), 0, width)[0]
            targets[y] = &self.target.writable_row(0, min(tile.top + y, last), 0, width)[0]
        for block in range(ceil_div(row_bytes, VECTOR_BYTES)):
            x = block * VECTOR_BYTES
            for y in range(lanes):
                square[y] = load_up_to(const_borrow(sources[y], row_bytes), x, row_bytes - x)
            transpose(square, 4)
            for y in range(lanes):
                line[block * lanes + y] = square[y]
        if self.source.pixel_bytes == 4:
            self.blur_bands(0, width)
        elif self.is_gaussian:
            blur_line(line, width, True, self.box, GAUSSIAN_PASSES, self.history)
        else:
            blur_line(line, width, True, self.box, 1, self.history)
        for block in range(ceil_div(row_bytes, VECTOR_BYTES)):
            x = block * VECTOR_BYTES
            for y in range(lanes):
                square[y] = self.finished(line[block * lanes + y])
            transpose(square, 4)
            for y in range(lanes):
                store_up_to(borrow(targets[y], row_bytes), x, square[y], row_bytes - x)

    cdef void blur_bands(self, Py_ssize_t number, Py_ssize_t length) noexcept nogil:
        cdef vec[::1] line = row_of(self.lines, number)
        cdef int _band
        for _band in range(self.bands):
            if self.is_gaussian:
                blur_line(line, length, False, self.box, GAUSSIAN_PASSES, self.history)
            else:
                blur_line(line, length, False, self.box, 1, self.history)

    cdef inline vec finished(self, vec pixels) noexcept nogil:
        """Each band that is blurred goes from the bottom byte to the top. An unused one is left."""
        return bit_or(shift_right(pixels, 8), shift_left(pixels, 24)) if self.bands == 3 else pixels

    cdef inline vec sharpened(self, vec own, vec blurred) noexcept nogil:
        cdef vec distance = subtract(maximum(own, blurred, 1), minimum(own, blurred, 1), 1)
        cdef vec change = look_up_bytes(distance, self.changes)
        cdef vec raised = add(own, minimum(change, bit_xor(own, splat(255, 1)), 1), 1)
        cdef vec lowered = subtract(own, minimum(change, own, 1), 1)
        if self.softens:
            return pick_below(own, blurred, raised, lowered, 1)
        return pick_below(own, blurred, lowered, raised, 1)


cdef inline const uint8_t[::1] row_of_strip(Raster raster, Tile tile, Py_ssize_t y) noexcept nogil:
    cdef const uint8_t[::1] upcoming = raster.row(
        0, min(y + ROWS_AHEAD, tile.height - 1), tile.left, tile.width
    )
    cdef Py_ssize_t line
    for line in range(STRIP_BYTES // CACHE_LINE + 1):
        prefetch(upcoming, line * CACHE_LINE)
    return raster.row(0, y, tile.left, tile.width)


cdef inline void blur_line(
    vec[::1] line, Py_ssize_t length, bint is_grey, BoxWeights box, int passes, vec[::1] history
) noexcept nogil:
    """Blur the bottom byte of each lane, or with `is_grey` all four as neighbouring samples.

    Each pass lags behind the one before, and `history` holds the samples that are in its box.
    """
    cdef Py_ssize_t step, start = passes * (box.reach + 1), middle = max(length, start)
    cdef Pass[GAUSSIAN_PASSES] states
    cdef ChainEnds ends
    cdef int number
    ends.read = ends.written = line[0]
    ends.slot = 0
    for number in range(passes):
        states[number].total = states[number].newest = states[number].oldest = line[0]
    for step in range(start):
        take_step(line, length, is_grey, box, passes, history, states, &ends, step, True)
    for step in range(start, middle):
        take_step(line, length, is_grey, box, passes, history, states, &ends, step, False)
    for step in range(middle, start + (round_up(length, 4) if is_grey else length)):
        take_step(line, length, is_grey, box, passes, history, states, &ends, step, True)


cdef inline void take_step(
    vec[::1] line,
    Py_ssize_t length,
    bint is_grey,
    BoxWeights box,
    int passes,
    vec[::1] history,
    Pass* states,
    ChainEnds* ends,
    Py_ssize_t step,
    bint is_near_edge,
) noexcept nogil:
    cdef Py_ssize_t lag = box.reach + 1, x = step - passes * lag
    cdef int number
    cdef vec sample
    if not is_near_edge or x >= 0:
        ends.written = bit_or(
            shift_right(ends.written if is_grey else line[x], 8),
            bit_and(states[passes - 1].total, splat(0xFF000000U, 4)),
        )
        line[x >> 2 if is_grey else x] = ends.written
    for number in range(passes - 1, -1, -1):
        x = step - number * lag
        if is_near_edge and x >= length:
            sample = states[number].newest
        elif number:
            sample = shift_right(states[number - 1].total, 24)
        else:
            if is_grey and x & 3:
                ends.read = shift_right(ends.read, 8)
            else:
                ends.read = line[x >> 2 if is_grey else x]
            sample = bit_and(ends.read, splat(0xFF, 4))
        if is_near_edge and x == 0:
            start_pass(&states[number], box, sample, from_item(history, number), passes)
        slide(&states[number], box, sample, &history[ends.slot * passes + number])
    ends.slot = ends.slot + 1 if ends.slot + 1 < 2 * box.reach else 0


cdef inline void start_pass(
    Pass* state, BoxWeights box, vec sample, vec[::1] history, int passes
) noexcept nogil:
    """The first sample stands for all those before it."""
    cdef Py_ssize_t i, width = 2 * box.reach
    cdef vec weight = splat((width - 1) * box.inner + (width + 1) * box.outer, 4)
    for i in range(width):
        history[i * passes] = sample
    state.newest = state.oldest = sample
    state.total = add(multiply(sample, weight, 4), splat(1 << 23, 4), 4)


cdef inline void slide(Pass* state, BoxWeights box, vec sample, vec* remembered) noexcept nogil:
    cdef vec dropped = remembered[0]
    cdef vec core = multiply(subtract(state.newest, dropped, 4), splat(box.inner, 4), 4)
    cdef vec whole = multiply(subtract(sample, state.oldest, 4), splat(box.outer, 4), 4)
    remembered[0] = sample
    state.total = in_register(add(state.total, add(core, whole, 4), 4))
    state.newest, state.oldest = sample, dropped
