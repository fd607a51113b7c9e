"""The last step of an opening, a closing or a top-hat, which compares it with the picture."""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.convert cimport widen
from imgops._core.kernels.finite cimport store_floats
from imgops._core.kernels.raster cimport FLOAT, SIGNED, Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, ceil_div, even_part
from imgops._core.kernels.views cimport const_view_as, view_as

from .keys cimport key_t


cdef enum:
    PANEL_SAMPLES = 2048


@cython.final
cdef class Residue(Kernel):
    """Keep `smoothed` below the source, or above it if it `closes`. Then take their difference, if
    it `subtracts`. A border can otherwise put it on the wrong side.
    """

    cdef Raster source
    cdef WritableRaster smoothed
    cdef bint closes, subtracts
    cdef double[::1] own, values

    def __init__(
        self, Raster source not None, WritableRaster smoothed not None, bint closes, bint subtracts
    ):
        cdef Py_ssize_t width = even_part(source.width, ceil_div(PANEL_SAMPLES, source.channels))
        self.source, self.smoothed = source, smoothed
        self.closes, self.subtracts = closes, subtracts
        self.own = allocate[double](self, width * source.channels)
        self.values = allocate[double](self, width * source.channels)
        self.cover(smoothed, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, size = self.source.sample_bytes
        cdef const uint8_t[::1] own = self.source.row(0, 0, 0, 1)
        cdef uint8_t[::1] row = self.smoothed.writable_row(0, 0, 0, 1)
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(tile.width * self.source.pixel_bytes):
                return
            own = self.source.row(tile.plane, y, tile.left, tile.width)
            row = self.smoothed.writable_row(tile.plane, y, tile.left, tile.width)
            if self.source.kind == FLOAT:
                self.of_floats(row, own, tile.width * self.source.channels)
            elif size == 1:
                self.of_integers(row, own)
            elif size == 2:
                self.of_integers(view_as[uint16_t](row), const_view_as[uint16_t](own))
            elif size == 4:
                self.of_integers(view_as[uint32_t](row), const_view_as[uint32_t](own))
            else:
                self.of_integers(view_as[uint64_t](row), const_view_as[uint64_t](own))

    cdef inline void of_integers(self, key_t[::1] row, const key_t[::1] own) noexcept nogil:
        cdef key_t sign = <key_t>(self.source.kind == SIGNED) << 8 * sizeof(key_t) - 1
        cdef key_t flip = ~sign if self.closes else sign, largest = ~sign, key, least
        cdef bint subtracts = self.subtracts
        cdef Py_ssize_t i
        for i in range(row.shape[0]):
            key = own[i] ^ flip
            least = min(<key_t>(row[i] ^ flip), key)
            row[i] = min(<key_t>(key - least), largest) if subtracts else <key_t>(least ^ flip)

    cdef inline void of_floats(
        self, uint8_t[::1] row, const uint8_t[::1] samples, Py_ssize_t count
    ) noexcept nogil:
        cdef double[::1] own = self.own, values = self.values[:count]
        cdef double value, sign = -1 if self.closes else 1
        cdef bint subtracts = self.subtracts
        cdef Py_ssize_t i
        widen(own, samples, self.source)
        widen(values, row, self.source)
        for i in range(count):
            value = own[i] if sign * values[i] > sign * own[i] else values[i]
            values[i] = sign * own[i] - sign * value if subtracts else value
        store_floats(row, self.source, values, <double>1)
