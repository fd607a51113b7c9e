"""Convert between float32 and float16, whichever way the rasters' types say."""

cimport cython
from libc.stdint cimport uint8_t, uint16_t

from imgops._core.kernels.halves cimport narrow_to_halves, widen_halves
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile
from imgops._core.kernels.views cimport const_view_as, view_as


@cython.final
cdef class Half(Kernel):
    cdef Raster source
    cdef WritableRaster target

    def __init__(self, Raster source not None, WritableRaster target not None):
        self.source, self.target = source, target
        self.cover(target)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef const uint8_t[::1] samples
        cdef uint8_t[::1] results
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(tile.width * self.target.pixel_bytes):
                return
            samples = self.source.row(tile.plane, y, tile.left, tile.width)
            results = self.target.writable_row(tile.plane, y, tile.left, tile.width)
            if self.target.sample_bytes == 2:
                narrow_to_halves(view_as[uint16_t](results), const_view_as[float](samples))
            else:
                widen_halves(view_as[float](results), const_view_as[uint16_t](samples))
