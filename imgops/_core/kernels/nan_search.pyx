"""Find out whether a picture of floats has a NaN."""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from .raster cimport Raster
from .tiles cimport Kernel, Tile
from .views cimport const_view_as


ctypedef fused bits_t:
    uint16_t
    uint32_t
    uint64_t


cdef inline bint has_nan(const bits_t[::1] samples, bits_t infinity) noexcept nogil:
    """Only a NaN's magnitude exceeds infinity's, and so borrows from the sign bit."""
    cdef bits_t borrows = 0, all_but_sign = <bits_t>-1 >> 1
    cdef Py_ssize_t i
    for i in range(samples.shape[0]):
        borrows |= <bits_t>(infinity - (samples[i] & all_but_sign))
    return borrows > all_but_sign


@cython.final
cdef class NanSearch(Kernel):
    """Each thread has a byte of its own to report in, which it appends to `findings`."""

    cdef Raster source
    cdef uint8_t[::1] found

    def __init__(self, Raster source not None, list findings not None):
        findings.append(bytearray(1))
        self.source, self.found = source, findings[len(findings) - 1]
        self.cover(source)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef const uint8_t[::1] row = self.source.row(0, 0, 0, 1)
        cdef Py_ssize_t y, size = self.source.sample_bytes
        cdef bint found = self.found[0]
        for y in range(tile.top, tile.top + tile.height):
            if found or self.watch.interrupted(tile.width * self.source.pixel_bytes):
                break
            row = self.source.row(tile.plane, y, tile.left, tile.width)
            if size == 2:
                found = has_nan(const_view_as[uint16_t](row), <uint16_t>0x7C00)
            elif size == 4:
                found = has_nan(const_view_as[uint32_t](row), <uint32_t>0x7F80 << 16)
            else:
                found = has_nan(const_view_as[uint64_t](row), <uint64_t>0x7FF0 << 48)
        self.found[0] = found
