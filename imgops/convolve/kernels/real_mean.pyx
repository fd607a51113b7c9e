"""The mean of any type, in float64. Nothing is subtracted, so a NaN stays within its own windows.

Rows are cut into blocks as tall as the window, which then covers the end of one block and the start
of the next (van Herk 1992; Gil and Werman 1993). The sums of those ends are made beforehand.
"""

from libc.math cimport fabs

from imgops._core.kernels.borders cimport border_index
from imgops._core.kernels.tiles cimport CACHE_LINE, allocate_rows, even_part, round_up
from imgops._core.kernels.views cimport bytes_of, clear, row_of

from .window_sums cimport add_runs, sum_runs

include "real_rows.pxi"


cdef enum:
    MOST_TIE_CELLS = 1 << 22  # for `restore_tie`; only a volume's windows have more
    PANEL_SAMPLES = 512  # a panel's rows of sums then stay in the caches


@cython.final
cdef class RealMean(RealKernel):
    """The whole window has so many `cells`, of which a volume's first kernel sums only a plane."""

    cdef Py_ssize_t width, height, cells
    cdef bint reads_floats  # which need no converting
    cdef double[:, ::1] tails  # for each window whose top is in a block, its sum within the block
    cdef double[::1] row, beginning, runs, totals, fill_column

    def __init__(self, job, Py_ssize_t width, Py_ssize_t height, Py_ssize_t cells):
        self.describe(job, 8)
        self.width, self.height, self.cells = width, height, cells
        self.reads_floats = (
            self.is_first and self.source.kind == FLOAT and self.source.sample_bytes > 2
            and not (self.has_alpha or self.omits_nan)
        )
        cdef Py_ssize_t channel, panel = even_part(
            self.source.width, max(PANEL_SAMPLES // self.channels, 8 * width)
        )
        cdef Py_ssize_t length = round_up((panel + width) * self.channels, CACHE_LINE) + 8
        cdef double headroom = 2.0 ** int(cells).bit_length()
        self.prepare_rows(panel + width, 1 / headroom if self.original.sample_bytes == 8 else 1)
        self.tails = allocate_rows[double](self, min(height, self.source.height), length)
        self.row = allocate[double](self, length)
        self.beginning = allocate[double](self, length)
        self.runs = allocate[double](self, length)
        self.totals = allocate[double](self, length)
        self.fill_column = allocate[double](self, self.channels)
        for channel in range(self.channels):
            view_as[double](self.fill_pixel)[channel] *= 1 if self.is_first else cells // height
            self.fill_column[channel] = view_as[double](self.fill_pixel)[channel] * height
        self.cover(self.target, panel)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Extent extent = extent_under(
            tile.left, tile.width, self.width // 2, self.source.width, self.border.mode
        )
        cdef Py_ssize_t y, first = tile.top, stop = tile.top + tile.height, last, next_block
        clear(self.row)
        while first < stop:
            # Blocks start at the same rows in every tile, so sums round alike.
            next_block = (first // self.height + 1) * self.height
            last = min(next_block, stop) - 1
            for y in range(next_block - 1, first - 1, -1):
                if self.add_row(
                    &self.tails[min(y, last) - first, 0],
                    &self.tails[min(y + 1, last) - first, 0] if y + 1 < next_block else NULL,
                    tile.plane, y, extent,
                ):
                    return
            clear(self.beginning)
            for y in range(next_block - self.height, last + 1):
                if y >= first:
                    self.finish_row(tile, y, y - first, extent)
                if y < last and self.add_row(
                    &self.beginning[0], &self.beginning[0], tile.plane, y + self.height, extent
                ):
                    return
            first = next_block

    cdef bint add_row(
        self, double* target, double* base, Py_ssize_t plane, Py_ssize_t y, Extent extent
    ) noexcept nogil:
        """Add the top row of window y to `base`, if there is one. Return whether to stop."""
        cdef Py_ssize_t length = self.row.shape[0], channels = self.channels
        cdef Py_ssize_t first = (extent.read_from - extent.start) * channels // 8 * 8
        cdef Py_ssize_t count = (extent.read_to - extent.start) * channels - first
        y = border_index(y - self.height // 2, self.source.height, self.border.mode)
        if base and self.reads_floats and y != FILL:
            self.add_floats(target, base, plane, y, extent)
            return self.watch.interrupted(count)
        read_row(self, self.row, plane, y, extent)
        if base:
            add_runs(
                borrow(target, length)[first:], borrow(base, length)[first:], self.row, first, 0, 1,
                count,
            )
        else:
            add_runs(borrow(target, length)[first:], self.row[first:], self.row, 0, 0, 0, count)
        return self.watch.interrupted(count)

    cdef inline void add_floats(
        self, double* target, double* base, Py_ssize_t plane, Py_ssize_t y, Extent extent
    ) noexcept nogil:
        """Straight from the source."""
        cdef Py_ssize_t at, count, x = extent.read_from
        cdef const uint8_t[::1] samples = self.source.row(0, 0, 0, 1)
        cdef double[::1] sums = borrow(target, 1), earlier = sums
        cdef Stretch stretch
        while x < extent.read_to:
            stretch = next_stretch(x, extent.read_to, self.source.width, self.border.mode)
            at, count = (x - extent.start) * self.channels, stretch.count * self.channels
            <void>&self.row[at + count - 1]
            sums, earlier = borrow(target + at, count), borrow(base + at, count)
            samples = self.source.row(plane, y, stretch.first, stretch.count)
            if self.source.sample_bytes == 4:
                add_scaled(sums, earlier, const_view_as[float](samples), 1)
            else:
                add_scaled(sums, earlier, const_view_as[double](samples), self.scale)
            x += stretch.count

    cdef void finish_row(
        self, Tile tile, Py_ssize_t y, Py_ssize_t slot, Extent extent
    ) noexcept nogil:
        cdef Py_ssize_t i, channels = self.channels, length = tile.width * channels
        cdef Py_ssize_t first = (extent.read_from - extent.start) * channels // 8 * 8
        cdef double[::1] row = self.row, means = self.totals[:length]
        cdef double cells = self.cells * self.scale, gain = 1 / cells
        add_runs(
            row[first:], self.beginning[first:], row_of(self.tails, slot), first, 0, 1,
            (extent.read_to - extent.start) * channels - first,
        )
        pad_row(row, extent, self.fill_column, self.source.width, self.border.mode)
        sum_runs(self.totals, self.runs, row, self.width, channels, length)
        if not self.is_last:
            copy(self.target.writable_row(tile.plane, y, tile.left, tile.width), bytes_of(means))
            return
        if self.omits_nan:
            write_quotients(self, tile, y, means)
            return
        if (self.target.sample_bytes == 8 or self.cells > MOST_TIE_CELLS) and not self.has_alpha:
            self.divide_exactly(tile, y, cells)
            gain = 1
        gain = restore_row(self, means, gain)
        if self.target.kind != FLOAT and self.cells <= MOST_TIE_CELLS:
            for i in range(length):
                means[i] = restore_tie(means[i] * gain)
            gain = 1
        write_row(self, tile, y, means, gain)

    cdef inline void divide_exactly(self, Tile tile, Py_ssize_t y, double cells) noexcept nogil:
        """Only float64 shows the sums' rounding. It must not disturb a flat picture."""
        cdef double[::1] means = self.totals, own = self.row
        cdef double mean, rounding = ((self.height if self.is_first else 4096) + 32) * 2.0 ** -53
        cdef Py_ssize_t i
        widen(own, self.original.row(tile.plane, y, tile.left, tile.width), self.original)
        for i in range(tile.width * self.channels):
            mean = means[i] / cells
            means[i] = own[i] if fabs(mean - own[i]) < rounding * fabs(own[i]) else mean


cdef inline void add_scaled(
    double[::1] sums, const double[::1] earlier, const real_t[::1] samples, double scale
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(sums.shape[0]):
        sums[i] = earlier[i] + samples[i] * scale


cdef inline double restore_tie(double mean) noexcept nogil:
    """Round to 2⁻²⁴. A reciprocal's error is less, and no other mean lies that near to a half."""
    return mean + 1.5 * 2.0 ** 28 - 1.5 * 2.0 ** 28
