"""A wide Gaussian of bytes, computed in only one of every few rows.

Its result is so smooth that a cubic through four such rows gives those between them.
"""

from imgops._core.kernels.borders cimport border_index
from imgops._core.kernels.float_rows cimport store_integers
from imgops._core.kernels.simd cimport VECTOR_BYTES, add_product, add_reals, vec
from imgops._core.kernels.simd.memory cimport load, load_bytes_as_floats, store
from imgops._core.kernels.tiles cimport allocate_rows, ceil_div, even_part, round_up
from imgops._core.kernels.views cimport (
    bytes_of, clear, const_borrow, listed_rows, listed_writable_rows, row_of
)

from .taps cimport FOLDED, Taps
from .weighted_sums cimport Upcoming, chunk_bytes, sum_in_form

include "real_rows.pxi"


cdef enum:
    KNOTS = 4  # the computed rows that a cubic goes through
    TOGETHER = 4  # taps, of two rows each
    WIDEST_PANEL = 8192


@cython.final
cdef class WideGaussian(RealKernel):
    """The taps are FOLDED. Rows 0, `step`, 2 * `step` and so on are computed, whatever the tile."""

    cdef Taps across, down
    cdef Py_ssize_t step
    cdef uint8_t[::1] fill_row
    cdef float[::1] padded, between
    cdef float[:, ::1] knots

    def __init__(self, job, Taps across not None, Taps down not None, Py_ssize_t step):
        self.describe(job, sizeof(float))
        self.across, self.down, self.step = across, down, step
        cdef Py_ssize_t panel = even_part(self.source.width, WIDEST_PANEL)
        cdef Py_ssize_t length = round_up(panel * self.channels, chunk_bytes() // sizeof(float))
        self.prepare_rows(1, 1)
        self.padded = allocate[float](self, length + 2 * across.reach_across * self.channels)
        self.fill_row = allocate[uint8_t](self, self.padded.shape[0])
        self.fill_row[:] = <uint8_t>self.border.fill
        self.between = allocate[float](self, length)
        self.knots = allocate_rows[float](self, KNOTS, length)
        clear(self.padded)  # the ends of chunks are summed too, and subnormals would be slow
        self.cover(self.target, panel)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, ready = tile.top // self.step - 1
        for y in range(tile.top, tile.top + tile.height):
            while ready <= y // self.step + 2:
                self.blur_row(self.knot(ready), tile, ready * self.step)
                ready += 1
            if self.watch.interrupted(tile.width * self.channels):
                return
            self.interpolate(self.target.writable_row(tile.plane, y, tile.left, tile.width), y)

    cdef inline float[::1] knot(self, Py_ssize_t number) noexcept nogil:
        return row_of(self.knots, number & KNOTS - 1)

    cdef void blur_row(self, float[::1] row, Tile tile, Py_ssize_t y) noexcept nogil:
        cdef Py_ssize_t width = self.source.width, reach = self.across.reach_across
        cdef Extent extent = extent_under(tile.left, tile.width, reach, width, self.border.mode)
        cdef Py_ssize_t at, x = extent.read_from, pixel_bytes = self.channels * sizeof(float)
        cdef Stretch stretch
        while x < extent.read_to:
            stretch = next_stretch(x, extent.read_to, width, self.border.mode)
            at = (x - extent.start) * self.channels
            self.sum_down(self.padded[at:at + stretch.count * self.channels], tile, y, stretch)
            x += stretch.count
        pad_row(self.padded, extent, view_as[float](self.fill_pixel), width, self.border.mode)
        cdef uint8_t* target = &bytes_of(row)[0]
        cdef const uint8_t* source = &bytes_of(self.padded)[0]
        sum_in_form(
            listed_writable_rows(&target, 1, round_up(tile.width * pixel_bytes, chunk_bytes())),
            listed_rows(&source, 1, self.padded.shape[0] * sizeof(float)),
            reach * pixel_bytes, pixel_bytes, self.across, Upcoming(NULL, 0), Upcoming(NULL, 0),
            self.watch, FOLDED, <float>0,
        )

    cdef inline const uint8_t* source_row(
        self, Tile tile, Py_ssize_t y, Stretch stretch
    ) noexcept nogil:
        y = border_index(y, self.source.height, self.border.mode)
        if y == FILL:
            return &self.fill_row[0]
        return &self.source.row(tile.plane, y, stretch.first, stretch.count)[0]

    cdef void sum_down(
        self, float[::1] sums, Tile tile, Py_ssize_t y, Stretch stretch
    ) noexcept nogil:
        cdef Py_ssize_t group, tap, i, x, length = sums.shape[0]
        cdef const uint8_t[::1] centre = const_borrow(self.source_row(tile, y, stretch), length)
        cdef const uint8_t* rows[2 * TOGETHER]
        cdef float weights[TOGETHER]
        cdef float first = self.down.first
        for x in range(length):
            sums[x] = first * centre[x]
        for group in range(ceil_div(self.down.count, TOGETHER)):
            if self.watch.interrupted(length * TOGETHER):
                return
            for i in range(<int>TOGETHER):
                tap = min(group * TOGETHER + i, self.down.count)  # that one is empty
                weights[i] = self.down.taps[tap].single
                rows[2 * i] = self.source_row(tile, y + self.down.taps[tap].row, stretch)
                rows[2 * i + 1] = self.source_row(tile, y - self.down.taps[tap].row, stretch)
            add_taps(sums, rows, weights)

    cdef void interpolate(self, uint8_t[::1] row, Py_ssize_t y) noexcept nogil:
        """By Lagrange's formula."""
        cdef Py_ssize_t x, number = y // self.step
        cdef float t = <float>(y - number * self.step) / self.step
        cdef float[::1] values = self.between
        cdef float[::1] a = self.knot(number - 1), b = self.knot(number)
        cdef float[::1] c = self.knot(number + 1), d = self.knot(number + 2)
        cdef float outer = t * (t - 1) / 6, inner = (t + 1) * (t - 2) / 2
        cdef float of_a = outer * (2 - t), of_b = inner * (t - 1)
        cdef float of_c = inner * -t, of_d = outer * (t + 1)
        for x in range(row.shape[0]):
            values[x] = of_a * a[x] + of_b * b[x] + of_c * c[x] + of_d * d[x]
        store_integers(row, self.target, values, <float>1, False)


cdef inline void add_taps(
    float[::1] sums, const uint8_t** rows, const float* weights
) noexcept nogil:
    cdef Py_ssize_t i, x, done = 0, length = sums.shape[0]
    cdef vec total, pair
    while done + VECTOR_BYTES // 4 <= length:
        total = load(sums, done)
        for i in range(<int>TOGETHER):
            pair = add_reals(
                load_bytes_as_floats(const_borrow(rows[2 * i], length), done),
                load_bytes_as_floats(const_borrow(rows[2 * i + 1], length), done),
                4,
            )
            total = add_product(total, pair, &weights[i], 4)
        store(sums, done, total)
        done += VECTOR_BYTES // 4
    for x in range(done, length):
        for i in range(<int>TOGETHER):
            sums[x] += weights[i] * <float>(rows[2 * i][x] + rows[2 * i + 1][x])
