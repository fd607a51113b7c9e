"""Pillow's box blur of bytes, along one axis. Three passes of it are Pillow's Gaussian.

A running sum cannot be vectorised along its line, so each 32-bit lane takes a line of its own: a
column, or a row of a transposed strip. A sample goes through all the passes while in a register.
"""

cimport cython
from libc.math cimport floor, fmaf, sqrt
from libc.stdint cimport uint8_t, uint32_t

from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, bit_and, bit_or, bit_xor, look_up_bytes, maximum, minimum, multiply,
    pick_below, prepare_table, shift_left, shift_right, splat, subtract, transpose, vec
)
from imgops._core.kernels.simd.memory cimport load_up_to, prefetch, store_up_to
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, ceil_div
from imgops._core.kernels.views cimport borrow, const_borrow


cdef enum:
    GAUSSIAN_PASSES = 3


cdef struct Box:
    # A box is a flat core with a lighter sample at each end: `outer` over all, and `inner` on top.
    Py_ssize_t reach  # to those ends
    uint32_t inner, outer  # of 24 fractional bits


cdef struct Pass:
    vec total, newest, oldest  # the samples at the two ends of the box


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
    cdef Box box
    cdef bint is_vertical, is_gaussian, softens
    cdef Py_ssize_t bands
    cdef vec[::1] line, history
    cdef const uint8_t** upcoming  # for each item of the line, something to prefetch for each band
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
        self.box = Box(<Py_ssize_t>radius + 1, core - end, end)
        self.bands = 3 if source.bands == 3 else 4
        cdef Py_ssize_t length = source.height if is_vertical else source.width + lanes
        self.line = allocate[vec](self, length)
        self.upcoming = <const uint8_t**>self.reserve(4 * length * sizeof(uint8_t*))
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
            self.cover(target, VECTOR_BYTES // source.pixel_bytes, source.height)
        else:
            self.cover(target, source.width, lanes)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.is_vertical:
            self.blur_columns(tile)
        else:
            self.blur_rows(tile)
        self.watch.interrupted(self.line.shape[0] * VECTOR_BYTES)

    cdef void blur_columns(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, count = tile.width * self.source.pixel_bytes
        cdef vec[::1] line = self.line
        cdef const uint8_t[::1] row = self.source.row(0, 0, 0, 1)
        cdef vec pixels
        for y in range(tile.height):
            row = self.source.row(0, y, tile.left, tile.width)
            line[y] = load_up_to(row, 0, count)
            self.upcoming[4 * y] = &row[0] + 2 * VECTOR_BYTES - 1
            self.upcoming[4 * y + 1] = self.upcoming[4 * y + 2] = self.upcoming[4 * y + 3] = &row[0]
            if self.original is not None:
                self.upcoming[4 * y + 1] = &self.original.row(0, y, tile.left, tile.width)[count - 1]
        self.blur_bands(tile.height)
        for y in range(tile.height):
            pixels = self.finished(line[y])
            if self.original is not None:
                pixels = self.sharpened(
                    load_up_to(self.original.row(0, y, tile.left, tile.width), 0, count), pixels
                )
            store_up_to(self.target.writable_row(0, y, tile.left, tile.width), 0, pixels, count)

    cdef void blur_rows(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, x, block, lanes = VECTOR_BYTES // 4, width = tile.width
        cdef Py_ssize_t row_bytes = width * self.source.pixel_bytes, last = self.source.height - 1
        cdef vec[::1] line = self.line
        cdef vec square[16]
        cdef const uint8_t* sources[16]
        cdef const uint8_t* nexts[16]
        cdef uint8_t* targets[16]
        for y in range(lanes):  # past the picture's end, the last row is done again
            sources[y] = &self.source.row(0, min(tile.top + y, last), 0, width)[0]
            nexts[y] = &self.source.row(0, min(tile.top + lanes + y, last), 0, width)[0]
            targets[y] = &self.target.writable_row(0, min(tile.top + y, last), 0, width)[0]
        for block in range(ceil_div(row_bytes, VECTOR_BYTES)):
            x = block * VECTOR_BYTES
            for y in range(lanes):
                square[y] = load_up_to(const_borrow(sources[y], row_bytes), x, row_bytes - x)
            transpose(square, 4)
            for y in range(lanes):
                line[block * lanes + y] = square[y]
                self.upcoming[4 * (block * lanes + y)] = nexts[y] + x
                self.upcoming[4 * (block * lanes + y) + 1] = targets[y] + x
                self.upcoming[4 * (block * lanes + y) + 2] = targets[y] + x
                self.upcoming[4 * (block * lanes + y) + 3] = targets[y] + x
        if self.source.pixel_bytes == 4:
            self.blur_bands(width)
        elif self.is_gaussian:
            blur_line(self.line, width, 0, True, self.box, GAUSSIAN_PASSES, self.history, self.upcoming)
        else:
            blur_line(self.line, width, 0, True, self.box, 1, self.history, self.upcoming)
        for block in range(ceil_div(row_bytes, VECTOR_BYTES)):
            x = block * VECTOR_BYTES
            for y in range(lanes):
                square[y] = self.finished(line[block * lanes + y])
            transpose(square, 4)
            for y in range(lanes):
                store_up_to(borrow(targets[y], row_bytes), x, square[y], row_bytes - x)

    cdef void blur_bands(self, Py_ssize_t length) noexcept nogil:
        cdef int band
        for band in range(self.bands):
            if self.is_gaussian:
                blur_line(self.line, length, band, False, self.box, GAUSSIAN_PASSES, self.history, self.upcoming)
            else:
                blur_line(self.line, length, band, False, self.box, 1, self.history, self.upcoming)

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


cdef inline void blur_line(
    vec[::1] line,
    Py_ssize_t length,
    int band,
    bint is_grey,
    Box box,
    int passes,
    vec[::1] history,
    const uint8_t** upcoming,
) noexcept nogil:
    """Blur the bottom byte of each lane, or with `is_grey` all four as neighbouring samples.

    Each pass lags behind the one before, and `history` holds the samples that are in its box.
    """
    cdef Py_ssize_t step, x, i, slot = 0, lag = box.reach + 1, span = 2 * box.reach
    cdef int number
    cdef Pass[GAUSSIAN_PASSES] states
    cdef Pass* state
    cdef vec sample, dropped, read = line[0], written = read
    cdef vec inner = splat(box.inner, 4), outer = splat(box.outer, 4)
    for number in range(passes):
        states[number].total = states[number].newest = states[number].oldest = read
    for step in range(passes * lag + (length + 3) // 4 * 4 if is_grey else passes * lag + length):
        x = step - passes * lag
        if x >= 0:
            written = bit_or(
                shift_right(written if is_grey else line[x], 8),
                bit_and(states[passes - 1].total, splat(0xFF000000U, 4)),
            )
            line[x >> 2 if is_grey else x] = written
        for number in range(passes - 1, -1, -1):
            state, x = &states[number], step - number * lag
            if x >= length:
                sample = state.newest
            elif number:
                sample = shift_right(states[number - 1].total, 24)
            else:
                read = shift_right(read, 8) if is_grey and x & 3 else line[x >> 2 if is_grey else x]
                sample = bit_and(read, splat(0xFF, 4))
                prefetch(const_borrow(upcoming[x if is_grey else 4 * x + band], 1), 0)
            if x == 0:  # the first sample stands for all those before it
                for i in range(span):
                    history[i * passes + number] = sample
                state.newest = state.oldest = sample
                state.total = add(
                    multiply(sample, splat((span - 1) * box.inner + (span + 1) * box.outer, 4), 4),
                    splat(1 << 23, 4),
                    4,
                )
            dropped = history[slot * passes + number]
            history[slot * passes + number] = sample
            state.total = add(
                state.total,
                add(
                    multiply(subtract(state.newest, dropped, 4), inner, 4),
                    multiply(subtract(sample, state.oldest, 4), outer, 4),
                    4,
                ),
                4,
            )
            state.newest, state.oldest = sample, dropped
        slot = slot + 1 if slot + 1 < span else 0
