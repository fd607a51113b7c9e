"""SciPy's prefilter for cubic splines, to the last bit, with a line in each lane.

It is a causal and an anticausal recursion (Unser, Aldroubi and Eden, "Fast B-spline transforms for
continuous image representation and interpolation", 1991), each started as the border requires.
"""

cimport cython
from libc.math cimport pow
from libc.stdint cimport uint8_t

from imgops._core.kernels.borders cimport MIRROR, WRAP, BorderMode
from imgops._core.kernels.convert cimport narrow, widen
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd.memory cimport prefetch
from imgops._core.kernels.tiles cimport CACHE_LINE, Kernel, Tile, allocate_rows
from imgops._core.kernels.views cimport borrow, row_of


cdef enum:
    LINES = 32  # that are filtered together
    ROWS_AHEAD = 8

cdef double POLE = -0.267949192431122706472553658494127633  # √3 - 2
cdef double GAIN = (1 - POLE) * (1 - 1 / POLE)


@cython.final
cdef class SplineFilter(Kernel):
    """The lines run down the columns or, if both rasters are float64, across each channel of a row.

    The source may be the target. From version 1.18, SciPy `sums_apart` to start a reflected line.
    """

    cdef Raster source
    cdef WritableRaster target
    cdef bint is_vertical, sums_apart
    cdef BorderMode border
    cdef double[:, ::1] lines  # [place along a line, line]

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        bint is_vertical,
        BorderMode border,
        bint sums_apart,
    ):
        self.source, self.target, self.is_vertical = source, target, is_vertical
        self.border, self.sums_apart = border, sums_apart
        cdef Py_ssize_t length = source.height if is_vertical else source.width
        self.lines = allocate_rows[double](self, length, LINES)
        self.lines[:] = 0  # the spare lanes are filtered too
        if is_vertical:
            self.cover(target, LINES, target.height)
        else:
            self.cover(target, target.width, LINES // source.channels)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.watch.interrupted(self.lines.shape[0] * LINES * 8):
            return
        if self.is_vertical:
            self.read_columns(tile)
        else:
            self.move_rows(tile, True)
        self.filter()
        if self.is_vertical:
            self.write_columns(tile)
        else:
            self.move_rows(tile, False)

    cdef inline void read_columns(self, Tile tile) noexcept nogil:
        cdef const uint8_t[::1] row = self.source.row(0, 0, 0, 1)
        cdef Py_ssize_t y, later, line
        for y in range(tile.height):
            later = min(y + ROWS_AHEAD, tile.height - 1)
            row = self.source.row(tile.plane, later, tile.left, tile.width)
            for line in range(row.shape[0] // CACHE_LINE + 1):
                prefetch(row, line * CACHE_LINE)
            row = self.source.row(tile.plane, y, tile.left, tile.width)
            widen(row_of(self.lines, y), row, self.source)

    cdef inline void write_columns(self, Tile tile) noexcept nogil:
        cdef uint8_t[::1] row = self.target.writable_row(0, 0, 0, 1)
        cdef Py_ssize_t y, line
        for y in range(tile.height):
            row = self.target.writable_row(
                tile.plane, min(y + ROWS_AHEAD, tile.height - 1), tile.left, tile.width
            )
            for line in range(row.shape[0] // CACHE_LINE + 1):
                prefetch(row, line * CACHE_LINE)
            row = self.target.writable_row(tile.plane, y, tile.left, tile.width)
            narrow(row, self.target, borrow(&self.lines[y, 0], tile.width))

    cdef inline void move_rows(self, Tile tile, bint reads) noexcept nogil:
        """Eight lines at a time, which fill a cache line at each place."""
        cdef Py_ssize_t line, first, x, channels = self.source.channels
        cdef Py_ssize_t count = tile.height * channels, at, y
        cdef double* starts[LINES]
        cdef double[:, ::1] lines = self.lines
        for line in range(<int>LINES):  # the spare ones repeat the last
            at = min(line, count - 1)
            y = tile.top + at // channels
            if reads:
                starts[line] = <double*>&self.source.row(0, y, 0, tile.width)[0]
            else:
                starts[line] = <double*>&self.target.writable_row(0, y, 0, tile.width)[0]
            starts[line] += at % channels
        for first in range(0, count, 8):
            for x in range(tile.width):
                for line in range(8):
                    if reads:
                        lines[x, first + line] = starts[first + line][x * channels]
                    else:
                        starts[first + line][x * channels] = lines[x, first + line]

    cdef inline void filter(self) noexcept nogil:
        cdef double[:, ::1] c = self.lines
        cdef Py_ssize_t i, j, last = c.shape[0] - 1
        cdef double pole = POLE, gain = GAIN
        cdef double carried[LINES]
        for i in range(last + 1):
            for j in range(<int>LINES):
                c[i, j] *= gain
        self.start_forwards(carried)
        for j in range(<int>LINES):
            c[0, j] = carried[j]
        for i in range(1, last + 1):
            for j in range(<int>LINES):
                c[i, j] = carried[j] = c[i, j] + pole * carried[j]
        self.start_backwards(carried)
        for j in range(<int>LINES):
            c[last, j] = carried[j]
        for i in reversed(range(last)):
            for j in range(<int>LINES):
                c[i, j] = carried[j] = pole * (carried[j] - c[i, j])

    cdef inline void start_forwards(self, double* starts) noexcept nogil:
        cdef double[:, ::1] c = self.lines
        cdef Py_ssize_t i, j, last = c.shape[0] - 1
        cdef double pole = POLE, power = pole, far = pow(pole, last + (self.border != MIRROR))
        if self.border == WRAP:
            for j in range(<int>LINES):
                starts[j] = c[0, j]
            for i in reversed(range(1, last + 1)):
                for j in range(<int>LINES):
                    starts[j] += power * c[i, j]
                power *= pole
            for j in range(<int>LINES):
                starts[j] /= 1 - power
            return
        for j in range(<int>LINES):
            starts[j] = c[0, j] + far * c[last, j]
        for i in range(1, last):
            for j in range(<int>LINES):
                starts[j] += power * (c[i, j] + far * c[last - i, j])
            power *= pole
        for j in range(<int>LINES):
            if self.border == MIRROR:
                starts[j] /= 1 - far * far
            elif self.sums_apart:
                starts[j] += power * (c[last, j] + far * c[0, j])
                starts[j] = c[0, j] + starts[j] * pole / (1 - far * far)
            else:  # the first sample has by now been replaced with the sum
                starts[j] += power * (c[last, j] + far * starts[j])
                starts[j] = starts[j] * (pole / (1 - far * far)) + c[0, j]

    cdef inline void start_backwards(self, double* ends) noexcept nogil:
        """`ends` come with the last results of the forward recursion."""
        cdef double[:, ::1] c = self.lines
        cdef Py_ssize_t i, j, last = c.shape[0] - 1
        cdef double pole = POLE, power = pole
        for i in range(last if self.border == WRAP else 0):
            for j in range(<int>LINES):
                ends[j] += power * c[i, j]
            power *= pole
        for j in range(<int>LINES):
            if self.border == MIRROR:
                ends[j] = (pole * c[last - 1, j] + ends[j]) * pole / (pole * pole - 1)
            else:
                ends[j] *= pole / ((power if self.border == WRAP else pole) - 1)
