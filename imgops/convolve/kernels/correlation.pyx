"""Weighted sums over a window, in floats or fixed point: a Gaussian, a sharpening or any weights.

Each source row is converted, padded, summed across if the weights are separable, and kept in a
ring. A few rows of results at a time are then summed from the ring.
"""

from imgops._core.kernels.borders cimport WRAP, border_index
from imgops._core.kernels.finite cimport magnitude, saturated
from imgops._core.kernels.float_rows cimport store_integers
from imgops._core.kernels.simd cimport count_bits
from imgops._core.kernels.tiles cimport (
    AUTOMATIC, CACHE_LINE, allocate_rows, ceil_div, even_part, round_up
)
from imgops._core.kernels.views cimport clear, listed_rows, listed_writable_rows, row_of
from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport fmaf
from libc.stdint cimport int64_t, uint16_t, uint32_t

from .taps cimport AS_PILLOW, AS_SCIPY, FUSED, StoreMode, Tap, Taps
from .weighted_sums cimport Upcoming, chunk_bytes, sum_windows

include "real_rows.pxi"


cdef enum:
    MOST_ROWS = 8  # of results at a time
    RING_BYTES = 256 << 10  # within the second cache; wider pictures are cut into panels
    NO_ROW = -2


@cython.final
cdef class Correlation(RealKernel):
    """`across` may be None. `sharpening` is None, or an amount and a threshold.

    The source may be the target if the window is one row, or one column that does not wrap.
    """

    cdef Taps across, window, tie_breaker
    cdef double gain, amount, threshold
    cdef int bias, divisor
    cdef bint sharpens
    cdef StoreMode store_mode
    cdef Py_ssize_t reach, pixel_bytes, block  # to each side; of floats; rows of results at a time
    cdef Py_ssize_t length  # the rows under a block's windows
    cdef uint8_t[::1] padded
    cdef uint8_t[:, ::1] ring, sums  # the ring's last row is for a constant border
    cdef int64_t[::1] held  # which row each of the ring's holds
    cdef const uint8_t** listed  # twice over, so that any run of rows is contiguous

    def __init__(
        self,
        job,
        Taps across,
        Taps window not None,
        arithmetic,
        sharpening,
        StoreMode store_mode,
    ):
        work_bytes, scale, self.gain, self.bias, self.divisor, self.tie_breaker = arithmetic
        self.describe(job, work_bytes)
        self.across, self.window, self.store_mode = across, window, store_mode
        self.sharpens = sharpening is not None
        self.amount, self.threshold = sharpening or (0, 0)
        self.reach = (window if across is None else across).reach_across
        self.pixel_bytes = self.channels * self.work_bytes
        self.block = min(MOST_ROWS, self.source.height)
        self.length = self.block + 2 * window.reach_down

        cdef Py_ssize_t rows = min(self.length, self.source.height)
        cdef bint in_place = self.source is self.target
        cdef Py_ssize_t panel = self.panel_width(rows + self.block)
        if in_place and self.reach:
            panel = self.source.width
        cdef Py_ssize_t row_bytes = round_up(panel * self.pixel_bytes, chunk_bytes())
        cdef Py_ssize_t padded_bytes = row_bytes + 2 * self.reach * self.pixel_bytes + CACHE_LINE
        self.prepare_rows(panel + 2 * self.reach, scale)
        self.padded = row_of(self.allocate_cleared(1, padded_bytes), 0)
        self.ring = self.allocate_cleared(rows + 1, padded_bytes if across is None else row_bytes)
        self.sums = self.allocate_cleared(self.block, row_bytes)
        self.held = allocate[int64_t](self, rows + 1)
        self.listed = <const uint8_t**>self.reserve(2 * self.length * sizeof(uint8_t*))
        self.cover(
            self.target, panel, self.source.height if in_place and window.reach_down else AUTOMATIC
        )

    cdef Py_ssize_t panel_width(self, Py_ssize_t rows):
        """Whole chunks, if it is not the picture's."""
        cdef Py_ssize_t step = max(chunk_bytes() // (self.pixel_bytes & -self.pixel_bytes), 1)
        cdef Py_ssize_t widest = RING_BYTES // (rows * self.pixel_bytes)
        return min(round_up(even_part(self.source.width, widest), step), self.source.width)

    cdef uint8_t[:, ::1] allocate_cleared(self, Py_ssize_t count, Py_ssize_t length):
        # An odd number of cache lines keeps the rows from competing for the same cache sets.
        cdef uint8_t[:, ::1] rows = allocate_rows[uint8_t](
            self, count, (ceil_div(length, CACHE_LINE) | 1) * CACHE_LINE
        )
        cdef Py_ssize_t y
        for y in range(count):  # the ends of chunks are summed too, and subnormals would be slow
            clear(row_of(rows, y))
        return rows

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.work_bytes == 2:
            self.fill_as(tile, <int16_t>0)
        elif self.work_bytes == 4:
            self.fill_as(tile, <float>0)
        else:
            self.fill_as(tile, <double>0)

    cdef void fill_as(self, Tile tile, work_t work) noexcept nogil:
        cdef Py_ssize_t i, count, slot = 0, reach = self.window.reach_down
        cdef Py_ssize_t y = tile.top, ready = y - reach, height = self.source.height
        cdef Extent extent = extent_under(
            tile.left, tile.width, self.reach, self.source.width, self.border.mode
        )
        # Converted samples are stored from the start of a cache line.
        cdef Py_ssize_t start = (
            (extent.start - extent.read_from) * self.pixel_bytes & CACHE_LINE - 1
        )
        cdef uint8_t* sums[MOST_ROWS]
        cdef const uint8_t* reads[MOST_ROWS]
        cdef const uint8_t* writes[MOST_ROWS]
        self.held[:] = NO_ROW
        while y < tile.top + tile.height:
            count = min(self.block, tile.top + tile.height - y)
            while ready < y + count + reach:
                if self.watch.interrupted(self.padded.shape[0]):
                    return
                self.listed[slot] = self.ring_row(tile, ready, extent, start, work)
                self.listed[slot + self.length] = self.listed[slot]
                slot = slot + 1 if slot + 1 < self.length else 0
                ready += 1
            for i in range(count):
                sums[i] = &self.sums[i, 0]
                reads[i] = &self.source.row(tile.plane, min(ready + i, height - 1), tile.left, 1)[0]
                writes[i] = &self.target.row(tile.plane, y + i, tile.left, 1)[0]
            self.sum_rows(
                sums,
                count,
                tile.width,
                &self.listed[slot + self.block - count],
                self.ring.shape[1],
                start + self.reach * self.pixel_bytes if self.across is None else 0,
                self.window,
                Upcoming(&reads[0], self.source.pixel_bytes // self.channels),
                Upcoming(&writes[0], self.target.pixel_bytes // self.channels),
                work,
            )
            for i in range(count):
                self.finish_row(tile, y + i, i, work)
            y += count

    cdef inline const uint8_t* ring_row(
        self, Tile tile, Py_ssize_t y, Extent extent, Py_ssize_t start, work_t work
    ) noexcept nogil:
        """Row y, which may lie beyond an edge. Such a row is usually one that the ring holds."""
        cdef Py_ssize_t source_y = border_index(y, self.source.height, self.border.mode)
        cdef Py_ssize_t slots = self.held.shape[0] - 1, key = source_y
        if self.border.mode == WRAP and slots < self.source.height:
            key = y + slots
        cdef Py_ssize_t slot = slots if key == FILL else <unsigned>key % <unsigned>slots
        cdef uint8_t* row = &self.ring[slot, 0]
        if self.held[slot] == key:
            return row
        self.held[slot] = key
        cdef uint8_t[::1] room = row_of(self.ring, slot) if self.across is None else self.padded
        cdef work_t[::1] values = view_as[work_t](room[start:])
        cdef const uint8_t* padded = &room[0]
        read_row(self, values, tile.plane, source_y, extent)
        pad_row(
            values, extent, view_as[work_t](self.fill_pixel), self.source.width, self.border.mode
        )
        if self.across is not None:
            self.sum_rows(
                &row, 1, tile.width, &padded, room.shape[0], start + self.reach * self.pixel_bytes,
                self.across, Upcoming(NULL, 0), Upcoming(NULL, 0), work,
            )
        return row

    cdef void sum_rows(
        self,
        uint8_t** targets,
        Py_ssize_t count,
        Py_ssize_t width,
        const uint8_t** rows,
        Py_ssize_t row_bytes,
        Py_ssize_t origin,
        Taps taps,
        Upcoming reads,
        Upcoming writes,
        work_t work,
    ) noexcept nogil:
        sum_windows(
            listed_writable_rows(targets, count, round_up(width * self.pixel_bytes, chunk_bytes())),
            listed_rows(rows, count + 2 * taps.reach_down, row_bytes),
            origin, self.pixel_bytes, taps, reads, writes, self.watch, work,
        )

    cdef void finish_row(self, Tile tile, Py_ssize_t y, Py_ssize_t slot, work_t _) noexcept nogil:
        cdef work_t[::1] values = borrow(<work_t*>&self.sums[slot, 0], tile.width * self.channels)
        cdef uint8_t[::1] row = self.target.writable_row(tile.plane, y, tile.left, tile.width)
        if work_t is int16_t:
            divide(row, values, self.bias, self.divisor)
            if self.tie_breaker is not None:
                self.break_ties(tile, y, row, values)
        elif not self.is_last:
            copy(view_as[work_t](row), values)
        elif self.store_mode == AS_SCIPY:
            cast_row(self, tile, y, values)
        elif self.store_mode == AS_PILLOW:
            store_integers(row, self.target, values, <work_t>1, True)
        elif self.omits_nan:
            write_quotients(self, tile, y, values)
        elif self.sharpens:
            self.sharpen(tile, y, values)
            write_row(self, tile, y, values, <work_t>1)
        else:
            write_row(self, tile, y, values, restore_row(self, values, <work_t>self.gain))
        if self.store_mode == AS_PILLOW:
            self.copy_edges(tile, y, row)

    cdef inline void sharpen(self, Tile tile, Py_ssize_t y, real_t[::1] values) noexcept nogil:
        """Turn the blurred values into the result."""
        cdef real_t[::1] own = view_as[real_t](self.padded)
        cdef real_t gain = self.gain, amount = self.amount, threshold = self.threshold, difference
        cdef real_t limit = FLT_MAX if real_t is float else DBL_MAX, result
        cdef real_t quarter = 0.25  # a whole difference can overflow where the result does not
        cdef Py_ssize_t i, x, last = self.channels - 1
        widen(own, self.source.row(tile.plane, y, tile.left, tile.width), self.source)
        if self.has_alpha:
            for x in range(tile.width):
                unpremultiply_pixel(values, own, x * self.channels, last)
            gain = 1
        for i in range(values.shape[0]):
            difference = own[i] * quarter - values[i] * (gain * quarter)
            result = saturated((own[i] * quarter + amount * difference) / quarter, values[i], limit)
            values[i] = result if magnitude(difference) > threshold * quarter else own[i]

    cdef inline void break_ties(
        self, Tile tile, Py_ssize_t y, uint8_t[::1] row, const int16_t[::1] sums
    ) noexcept nogil:
        """Where a sum lies half way, Pillow's rounding errors decide. Its edges are only copied."""
        cdef uint8_t[::1] is_tie = self.padded
        cdef int16_t bias = self.bias, divisor = self.divisor
        cdef Py_ssize_t i, x, start = tile.left * self.channels
        cdef Py_ssize_t margin = self.reach * self.channels
        cdef Py_ssize_t stop = self.source.width * self.channels - margin
        cdef uint64_t ties
        if not self.reach <= y < self.source.height - self.reach:
            return
        for i in range(row.shape[0]):
            is_tie[i] = <int16_t>(sums[i] + bias) == <int16_t>(row[i] * divisor)
        clear(is_tie[row.shape[0]:row.shape[0] + 8])
        for i in range(ceil_div(row.shape[0], 8)):
            ties = view_as[uint64_t](is_tie)[i]
            while ties:
                x = 8 * i + (count_bits(~ties & ties - 1) >> 3)
                if margin <= start + x < stop and self.reach == 2:
                    row[x] = sum_as_pillow(self.source, self.tie_breaker, y, start + x, 5)
                elif margin <= start + x < stop:
                    row[x] = sum_as_pillow(self.source, self.tie_breaker, y, start + x, 3)
                ties &= ties - 1

    cdef inline void copy_edges(self, Tile tile, Py_ssize_t y, uint8_t[::1] row) noexcept nogil:
        cdef const uint8_t[::1] own = self.source.row(tile.plane, y, tile.left, tile.width)
        cdef Py_ssize_t first = max(self.reach - tile.left, 0) * self.channels
        cdef Py_ssize_t stop = max(self.source.width - self.reach - tile.left, 0) * self.channels
        copy(row, own[:first] if self.reach <= y < self.source.height - self.reach else own)
        copy(row[stop:], own[stop:])


cdef inline uint8_t sum_as_pillow(
    Raster source, Taps taps, Py_ssize_t y, Py_ssize_t at, int side
) noexcept nogil:
    """Of the window round one sample. Each group of taps is a row, and is added up alone."""
    cdef float sample, part, total = taps.first
    cdef const uint8_t[::1] row = source.row(0, y, 0, source.width)
    cdef const Tap* tap = taps.taps
    cdef Py_ssize_t i, _group
    for _group in range(side):
        row, part = source.row(0, y + tap.row, 0, source.width), 0
        for i in range(side):
            sample = row[at + tap[i].column * source.channels]
            if taps.form == FUSED:
                part = fmaf(sample, tap[i].single, part)
            else:
                part += sample * tap[i].single
        total += part
        tap += side
    return <uint8_t>min(max(total, 0), 255)


cdef inline void divide(
    uint8_t[::1] row, const int16_t[::1] sums, int16_t bias, int divisor
) noexcept nogil:
    """(sum + bias) // divisor, clamped. A reciprocal of 16 bits is exact for a divisor to 128."""
    cdef uint16_t spread = 256
    while spread * divisor > 256:
        spread >>= 1
    cdef uint16_t dividend, reciprocal = ceil_div(1 << 23, spread * divisor)
    cdef int16_t total, largest = 256 * divisor - 1
    cdef Py_ssize_t i
    for i in range(row.shape[0]):
        total = sums[i] + bias
        dividend = min(max(total, <int16_t>0), largest) * spread
        row[i] = <uint16_t>(<uint32_t>dividend * reciprocal >> 16) >> 7


cdef inline void unpremultiply_pixel(
    real_t[::1] blurred, const real_t[::1] own, Py_ssize_t at, Py_ssize_t last
) noexcept nogil:
    """Unpremultiply a pixel. Its alpha, and a colour that is hidden, then differ by nothing."""
    cdef Py_ssize_t i
    cdef real_t weight = blurred[at + last], limit = FLT_MAX if real_t is float else DBL_MAX
    cdef bint shows = own[at + last] != 0 and weight != 0
    for i in range(at, at + last):
        blurred[i] = saturated(blurred[i] / weight, blurred[i], limit) if shows else own[i]
    blurred[at + last] = own[at + last]
