"""Laying a picture with alpha on paper of one colour."""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile
from imgops._core.kernels.views cimport const_view_as, view_as


ctypedef fused sample_t:
    uint8_t
    uint16_t


@cython.final
cdef class Flatten(Kernel):
    """Grey may become RGB. `shows_paper` is a flag, which is set unless all is opaque."""

    cdef Raster source
    cdef WritableRaster target
    cdef uint32_t paper[3]
    cdef uint8_t[::1] shows_paper

    def __init__(
        self, Raster source not None, WritableRaster target not None, paper, shows_paper not None
    ):
        if (source.channels, target.channels) not in ((2, 1), (2, 3), (4, 3)):
            raise ValueError("only grey or RGB with alpha can be flattened")
        self.source, self.target, self.paper, self.shows_paper = source, target, paper, shows_paper
        self.cover(target)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(tile.width * self.source.pixel_bytes):
                return
            if self.source.sample_bytes == 1:
                self.fill_row(tile, y, <uint8_t>0)
            else:
                self.fill_row(tile, y, <uint16_t>0)

    cdef inline void fill_row(self, Tile tile, Py_ssize_t y, sample_t _) noexcept nogil:
        cdef const sample_t[::1] row = const_view_as[sample_t](
            self.source.row(tile.plane, y, tile.left, tile.width)
        )
        cdef sample_t[::1] flat = view_as[sample_t](
            self.target.writable_row(tile.plane, y, tile.left, tile.width)
        )
        cdef bint is_opaque
        if self.source.channels == 4:
            is_opaque = flatten_row(flat, 3, row, 4, self.paper)
        elif self.target.channels == 3:
            is_opaque = flatten_row(flat, 3, row, 2, self.paper)
        else:
            is_opaque = flatten_row(flat, 1, row, 2, self.paper)
        if not is_opaque:
            self.shows_paper[0] = True


cdef inline bint flatten_row(
    sample_t[::1] flat, int colours, const sample_t[::1] row, int channels, const uint32_t* paper
) noexcept nogil:
    cdef sample_t alpha, white = <sample_t>-1, common_bits = white
    cdef uint32_t mixed
    cdef uint32_t own[3]
    cdef Py_ssize_t x
    cdef int band, bits = 8 * sizeof(sample_t)
    memcpy(own, paper, sizeof(own))  # so that no store can change it
    for x in range(row.shape[0] // channels):
        alpha = row[x * channels + channels - 1]
        common_bits &= alpha
        for band in range(colours):
            mixed = <uint32_t>row[x * channels + min(band, channels - 2)] * alpha
            mixed += own[band] * <sample_t>~alpha + white // 2 + 1
            # Dividing by 255 is multiplying by 257 / 65536, and likewise for 16 bits.
            flat[x * colours + band] = mixed + (mixed >> bits) >> bits
    return common_bits == white
