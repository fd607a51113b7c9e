"""Give a result its source's alpha, after an operation that treats every channel as a colour."""

cimport cython
from libc.stdint cimport uint32_t

from .raster cimport Raster, WritableRaster
from .tiles cimport Kernel, Tile
from .views cimport view_as, whole_pixels


@cython.final
cdef class AlphaCopy(Kernel):
    """Both have Pillow's pixels of four bytes."""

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
            copy_alpha(
                view_as[uint32_t](self.target.writable_row(tile.plane, y, tile.left, tile.width)),
                whole_pixels(self.source.row(tile.plane, y, tile.left, tile.width)),
            )
