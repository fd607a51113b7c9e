"""The operation that changes nothing: a window of one cell, or a resize to the same size."""

cimport cython

from .raster cimport Raster, WritableRaster
from .tiles cimport Kernel, Tile
from .views cimport copy


@cython.final
cdef class Identity(Kernel):
    cdef Raster source
    cdef WritableRaster target

    def __init__(self, Raster source not None, WritableRaster target not None):
        self.source, self.target = source, target
        self.cover(target)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(tile.width * self.target.pixel_bytes):
                return
            copy(
                self.target.writable_row(tile.plane, y, tile.left, tile.width),
                self.source.row(tile.plane, y, tile.left, tile.width),
            )
