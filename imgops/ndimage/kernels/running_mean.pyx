"""SciPy's uniform filter along one axis: a running sum in float64, with every error that it makes.

Each sum depends on all before it, so a tile holds whole lines. Columns fill the vectors, and rows
go a few at a time, so that their additions overlap.
"""

from imgops._core.kernels.borders cimport border_index
from imgops._core.kernels.tiles cimport AUTOMATIC, allocate_rows, even_part
from imgops._core.kernels.views cimport clear, row_of

include "imgops/convolve/kernels/real_rows.pxi"


cdef enum:
    TOGETHER = 4
    PANEL_SAMPLES = 1024


@cython.final
cdef class RunningMean(RealKernel):
    """A window of `size` samples starts so many `before` its own."""

    cdef Py_ssize_t size, before
    cdef bint is_vertical
    cdef double[:, ::1] lines

    def __init__(self, job, Py_ssize_t size, Py_ssize_t before, bint is_vertical):
        self.describe(job, 8)
        self.size, self.before, self.is_vertical = size, before, is_vertical
        cdef Py_ssize_t width = self.source.width
        if is_vertical:
            width = even_part(width, PANEL_SAMPLES // self.channels)
        cdef Py_ssize_t padded = width + 2 * size * (not is_vertical)
        self.prepare_rows(padded, 1)
        self.lines = allocate_rows[double](self, TOGETHER + 1, padded * self.channels + 8)
        self.cover(self.target, width, self.source.height if is_vertical else AUTOMATIC)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y = tile.top
        if self.is_vertical:
            self.run_down(tile)
            return
        while y < tile.top + tile.height and not self.watch.interrupted(8 * self.lines.shape[1]):
            self.run_across(tile, y, min(<Py_ssize_t>TOGETHER, tile.top + tile.height - y))
            y += TOGETHER

    cdef void run_down(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, i, length = tile.width * self.channels
        cdef double[::1] sums = row_of(self.lines, 0)[:length]
        cdef double[::1] new = row_of(self.lines, 1), old = row_of(self.lines, 2)
        cdef Extent extent = extent_under(
            tile.left, tile.width, 0, self.source.width, self.border.mode
        )
        clear(sums)
        clear(old)
        for y in range(1 - self.size, tile.height):
            if self.watch.interrupted(length):
                return
            self.read_line(new, tile, y - self.before + self.size - 1, extent)
            if y > 0:
                self.read_line(old, tile, y - self.before - 1, extent)
            for i in range(length):
                sums[i] += new[i] - old[i]
            if y >= 0:
                self.write_means(tile, y, sums, new)

    cdef void run_across(self, Tile tile, Py_ssize_t top, Py_ssize_t rows) noexcept nogil:
        cdef Py_ssize_t row, i, x, channel, channels = self.channels
        cdef Py_ssize_t length = tile.width * channels, reach = self.size * channels
        cdef Extent extent = extent_under(0, tile.width, self.size, tile.width, self.border.mode)
        cdef double[:, ::1] lines = self.lines
        cdef double[::1] padded = row_of(lines, TOGETHER), changes = padded
        cdef const double[::1] values = padded[(self.size - self.before) * channels:]
        cdef double sums[TOGETHER]
        for row in range(<int>TOGETHER):
            changes = row_of(lines, row)
            if row >= rows:
                clear(changes)
                continue
            self.read_line(padded, tile, top + row, extent)
            pad_row(padded, extent, view_as[double](self.fill_pixel), tile.width, self.border.mode)
            clear(changes[:channels])
            for x in range(self.size):
                for channel in range(channels):
                    changes[channel] += values[x * channels + channel]
            for i in range(length - channels):
                changes[channels + i] = values[reach + i] - values[i]
        for channel in range(channels):
            for row in range(<int>TOGETHER):
                sums[row] = 0
            for x in range(tile.width):
                for row in range(<int>TOGETHER):
                    sums[row] += lines[row, x * channels + channel]
                    lines[row, x * channels + channel] = sums[row]
        for row in range(rows):
            self.write_means(tile, top + row, row_of(lines, row)[:length], padded)

    cdef inline void read_line(
        self, double[::1] line, Tile tile, Py_ssize_t y, Extent extent
    ) noexcept nogil:
        y = border_index(y, self.source.height, self.border.mode)
        read_row(self, line, tile.plane, y, extent)

    cdef inline void write_means(
        self, Tile tile, Py_ssize_t y, const double[::1] sums, double[::1] means
    ) noexcept nogil:
        cdef double size = self.size
        cdef Py_ssize_t i
        for i in range(sums.shape[0]):
            means[i] = sums[i] / size
        cast_row(self, tile, y, means)
