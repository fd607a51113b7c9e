"""The sum or the mean of each whole block of pixels, by way of float64."""

cimport cython
from libc.math cimport rint
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from imgops._core.kernels.convert cimport widen
from imgops._core.kernels.float_rows cimport store_reals
from imgops._core.kernels.raster cimport FLOAT, SIGNED, Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, even_part
from imgops._core.kernels.views cimport clear, view_as


cdef enum:
    PANEL_SAMPLES = 1024  # of the source, whose two rows of floats then stay in the first cache


@cython.final
cdef class Bins(Kernel):
    """Sums of integers must stay within 2⁵³."""

    cdef Raster source
    cdef WritableRaster target
    cdef Py_ssize_t across, down
    cdef double scale, divisor
    cdef double[::1] row, columns

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        Py_ssize_t across,
        Py_ssize_t down,
        bint averages,
    ):
        cdef Py_ssize_t width = even_part(target.width, PANEL_SAMPLES // (across * source.channels))
        self.source, self.target, self.across, self.down = source, target, across, down
        # A power of two keeps the sum of the largest floats finite.
        self.scale = 0.5 ** int(across * down - 1).bit_length() if averages else 1
        self.divisor = across * down * self.scale if averages else 1
        self.row = allocate[double](self, width * across * source.channels)
        self.columns = allocate[double](self, width * across * source.channels)
        self.cover(target, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, line, i, channels = self.source.channels, across = self.across
        cdef double[::1] row = self.row, sums = row[:tile.width * channels]
        cdef double[::1] columns = self.columns[:sums.shape[0] * across]
        cdef double scale = self.scale, divisor = self.divisor
        for y in range(tile.top, tile.top + tile.height):
            clear(columns)
            for line in range(y * self.down, (y + 1) * self.down):
                if self.watch.interrupted(columns.shape[0]):
                    return
                widen(
                    row,
                    self.source.row(tile.plane, line, tile.left * across, tile.width * across),
                    self.source,
                )
                for i in range(columns.shape[0]):
                    columns[i] += row[i] * scale
            if channels == 1 and across == 2:
                add_neighbours(sums, columns, 2, 1)
            elif channels == 1:
                add_neighbours(sums, columns, across, 1)
            else:
                add_neighbours(sums, columns, across, channels)
            for i in range(sums.shape[0]):
                sums[i] /= divisor
            self.store(self.target.writable_row(tile.plane, y, tile.left, tile.width), sums)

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
