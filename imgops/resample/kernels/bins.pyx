"""The sum or the mean of each whole block of pixels, by way of float64."""

cimport cython
from libc.math cimport INFINITY, fabs, rint
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from imgops._core.kernels.convert cimport widen
from imgops._core.kernels.float_rows cimport premultiply, store_reals, unpremultiply
from imgops._core.kernels.raster cimport FLOAT, SIGNED, Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, even_part
from imgops._core.kernels.views cimport clear, view_as
from imgops._core.kernels.weighted_pairs cimport divide_pairs, make_pairs, quotient


cdef enum:
    PANEL_SAMPLES = 1024  # of the source, whose two rows of floats then stay in the first cache


@cython.final
cdef class Bins(Kernel):
    """Sums of integers must stay within 2⁵³. To omit NaN, it sums pairs (weighted_pairs.pxd)."""

    cdef Raster source
    cdef WritableRaster target
    cdef Py_ssize_t across, down, channels
    cdef bint averages, has_alpha, omits_nan
    cdef double safe_scale  # a power of two that keeps the sum of the largest floats finite
    cdef double[::1] row, pairs, columns, sums

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        Py_ssize_t across,
        Py_ssize_t down,
        bint averages,
        bint has_alpha,
        bint omits_nan,
    ):
        self.source, self.target, self.across, self.down = source, target, across, down
        self.averages, self.has_alpha, self.omits_nan = averages, has_alpha, omits_nan
        self.channels = source.channels << omits_nan
        self.safe_scale = 0.5 ** int(across * down - 1).bit_length()
        cdef Py_ssize_t width = even_part(target.width, PANEL_SAMPLES // (across * self.channels))
        self.row = allocate[double](self, width * across * source.channels)
        self.pairs = allocate[double](self, width * across * self.channels * omits_nan)
        self.columns = allocate[double](self, width * across * self.channels)
        self.sums = allocate[double](self, width * self.channels)
        self.cover(target, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef double[::1] sums = self.sums[:tile.width * self.channels]
        cdef double[::1] values = self.row[:tile.width * self.source.channels]
        cdef double scale
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            scale = self.safe_scale if self.averages else 1
            self.add_up(sums, tile, y, scale)
            # Scaling would round the tiniest floats, so a plain sum goes without it if it can.
            if not self.averages and self.source.sample_bytes == 8 and not are_finite(sums):
                scale = self.safe_scale
                self.add_up(sums, tile, y, scale)
            if self.watch.interrupted(0):
                return
            self.divide(values, sums, scale)
            if self.has_alpha:
                unpremultiply(values, <double>1, self.source.channels, self.target)
            self.store(self.target.writable_row(tile.plane, y, tile.left, tile.width), values)

    cdef void add_up(self, double[::1] sums, Tile tile, Py_ssize_t y, double scale) noexcept nogil:
        cdef Py_ssize_t line, i, channels = self.channels, across = self.across
        cdef Py_ssize_t left = tile.left * across, width = tile.width * across
        cdef double[::1] row = self.row[:width * self.source.channels]
        cdef double[::1] columns = self.columns[:width * channels]
        cdef double[::1] terms = self.pairs if self.omits_nan else self.row
        clear(columns)
        for line in range(y * self.down, (y + 1) * self.down):
            if self.watch.interrupted(columns.shape[0]):
                return
            widen(row, self.source.row(tile.plane, line, left, width), self.source)
            if self.has_alpha:
                premultiply(row, self.source.channels, self.source)
            if self.omits_nan:
                make_pairs(terms, row, <double>1, self.source.channels, self.has_alpha)
            for i in range(columns.shape[0]):
                columns[i] += terms[i] * scale
        if channels == 1 and across == 2:
            add_neighbours(sums, columns, 2, 1)
        elif channels == 1:
            add_neighbours(sums, columns, across, 1)
        else:
            add_neighbours(sums, columns, across, channels)

    cdef inline void divide(
        self, double[::1] values, const double[::1] sums, double scale
    ) noexcept nogil:
        cdef double divisor = self.across * self.down * scale if self.averages else scale
        cdef Py_ssize_t i
        if self.omits_nan and self.averages:
            divide_pairs(values, sums, <double>0, divisor, self.source.channels, self.has_alpha)
        elif self.omits_nan:
            for i in range(values.shape[0]):
                values[i] = quotient(sums[2 * i], divisor if sums[2 * i + 1] else 0, <double>0)
        elif self.source.sample_bytes == 8 and divisor < 1:  # which can overflow
            for i in range(values.shape[0]):
                values[i] = quotient(sums[i], divisor, <double>0)
        else:
            for i in range(values.shape[0]):
                values[i] = sums[i] / divisor

    cdef inline void store(self, uint8_t[::1] samples, double[::1] values) noexcept nogil:
        """In an integer, NaN becomes 0."""
        cdef Py_ssize_t i, size = self.target.sample_bytes
        cdef bint is_signed = self.target.kind == SIGNED
        cdef double value, high = 2.0 ** (8 * size - is_signed), low = -high * is_signed
        if self.source.kind == FLOAT and self.target.kind != FLOAT:
            for i in range(values.shape[0]):
                values[i] = values[i] if values[i] == values[i] else 0
        if self.target.kind == FLOAT or size <= 2 or (size == 4 and is_signed):
            store_reals(samples, self.target, values, <double>1)
            return
        for i in range(values.shape[0]):
            value = max(rint(values[i]), low)
            if size == 4:
                view_as[uint32_t](samples)[i] = <uint32_t>min(value, high - 1)
            elif value >= high:
                view_as[uint64_t](samples)[i] = ~<uint64_t>0 >> is_signed
            else:
                view_as[uint64_t](samples)[i] = <int64_t>value if value < 0 else <uint64_t>value


cdef inline bint are_finite(const double[::1] values) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint finite = True
    for i in range(values.shape[0]):
        finite &= fabs(values[i]) < INFINITY
    return finite


cdef inline void add_neighbours(
    double[::1] sums, const double[::1] columns, Py_ssize_t count, Py_ssize_t channels
) noexcept nogil:
    cdef Py_ssize_t x, i, channel
    cdef double total
    for x in range(sums.shape[0] // channels):
        for channel in range(channels):
            total = 0
            for i in range(count):
                total += columns[(x * count + i) * channels + channel]
            sums[x * channels + channel] = total
