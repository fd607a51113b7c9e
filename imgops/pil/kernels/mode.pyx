"""Pillow's mode filter, in a time that the window does not affect.

Each column has a histogram, and the window's slides along them (Perreault and Hébert 2007). A bin
is 256 times its count, plus 255 less its value, so the greatest bin names the mode.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t

from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport VECTOR_BYTES, add, maximum, splat, subtract, transpose, vec
from imgops._core.kernels.simd.memory cimport load, store
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, ceil_div, even_part, round_up
from imgops._core.kernels.views cimport clear, from_item, view_as


ctypedef fused bin_t:
    uint16_t
    uint32_t


cdef enum:
    FEWEST_OCCURRENCES = 3  # or the pixel stays as it is
    NARROWEST_PANEL = 256


@cython.final
cdef class Mode(Kernel):
    """Of one band of bytes. A window is cut off at the edges, and holds under 2²⁴ pixels."""

    cdef Raster source
    cdef WritableRaster target
    cdef Py_ssize_t reach, bin_bytes
    cdef uint8_t[::1] columns, empty
    cdef uint32_t[::1] peaks

    def __init__(self, Raster source not None, WritableRaster target not None, Py_ssize_t reach):
        cdef Py_ssize_t side = 2 * reach + 1
        cdef Py_ssize_t panel = even_part(source.width, max(NARROWEST_PANEL, 4 * side))
        self.source, self.target, self.reach = source, target, reach
        self.bin_bytes = 2 if side * side < 256 else 4
        self.columns = allocate[uint8_t](self, (round_up(panel, 16) + side) * 256 * self.bin_bytes)
        self.empty = allocate[uint8_t](self, 256 * self.bin_bytes)
        self.peaks = allocate[uint32_t](self, round_up(panel, 16))
        self.cover(target, panel)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.bin_bytes == 2:
            self.fill_as(tile, <uint16_t>0)
        else:
            self.fill_as(tile, <uint32_t>0)

    cdef void fill_as(self, Tile tile, bin_t bin) noexcept nogil:
        cdef Py_ssize_t x, y
        cdef uint32_t peak
        cdef const uint8_t[::1] own = self.source.row(0, 0, 0, 1)
        cdef uint8_t[::1] modes = self.target.writable_row(0, 0, 0, 1)
        cdef uint32_t[::1] peaks = self.peaks
        clear(self.columns)
        for x in range(256):
            view_as[bin_t](self.empty)[x] = 255 - x
        for y in range(tile.top - self.reach, tile.top + self.reach):
            self.count_row(tile, y, <bin_t>256)
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(256 * tile.width):
                return
            self.count_row(tile, y + self.reach, <bin_t>256)
            self.find_peaks(tile.width, bin)
            self.count_row(tile, y - self.reach, <bin_t>-256)
            own = self.source.row(0, y, tile.left, tile.width)
            modes = self.target.writable_row(0, y, tile.left, tile.width)
            for x in range(tile.width):
                peak = max(peaks[x] >> 16, peaks[x] & 0xFFFF) if bin_t is uint16_t else peaks[x]
                modes[x] = ~peak if peak >= 256 * FEWEST_OCCURRENCES else own[x]

    cdef inline void count_row(self, Tile tile, Py_ssize_t y, bin_t change) noexcept nogil:
        if not 0 <= y < self.source.height:
            return
        cdef Py_ssize_t x, start = tile.left - self.reach, first = max(start, 0)
        cdef Py_ssize_t stop = min(tile.left + tile.width + self.reach, self.source.width)
        cdef const uint8_t[::1] row = self.source.row(0, y, first, stop - first)
        cdef bin_t[::1] bins = from_item(view_as[bin_t](self.columns), 256 * (first - start))
        for x in range(row.shape[0]):
            bins[256 * x + row[x]] += change

    cdef inline void find_peaks(self, Py_ssize_t width, bin_t _) noexcept nogil:
        """The greatest bin of each window; or of 16-bit bins, the greatest even and odd ones."""
        cdef Py_ssize_t i, x, lane, block, side = 2 * self.reach + 1, lanes = VECTOR_BYTES // 4
        cdef Py_ssize_t size = sizeof(bin_t), column = 256 * size, vectors = column // VECTOR_BYTES
        cdef uint8_t[::1] columns = self.columns
        cdef vec window[64]
        cdef vec square[16]
        cdef vec peak
        for i in range(vectors):
            window[i] = load(self.empty, i * VECTOR_BYTES)
        for x in range(side - 1):
            for i in range(vectors):
                window[i] = add(window[i], load(columns, x * column + i * VECTOR_BYTES), size)
        for block in range(ceil_div(width, lanes)):
            for lane in range(lanes):
                x, peak = (block * lanes + lane) * column, splat(0, size)
                for i in range(vectors):
                    window[i] = add(
                        window[i], load(columns, x + (side - 1) * column + i * VECTOR_BYTES), size
                    )
                    peak = maximum(peak, window[i], size)
                    window[i] = subtract(window[i], load(columns, x + i * VECTOR_BYTES), size)
                square[lane] = peak
            transpose(square, 4)
            for lane in range(lanes - 1):
                peak = maximum(square[lane], peak if lane else square[lanes - 1], size)
            store(self.peaks, block * lanes, peak)
