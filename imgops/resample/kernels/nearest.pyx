"""Resize by copying the pixels that two tables of indices name."""

cimport cython
from libc.stdint cimport int64_t, uint8_t

from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile
from imgops._core.kernels.views cimport clear, const_borrow, copy
from imgops._core.kernels.watch cimport Watch

from .picks cimport pick


def fill_indices(int64_t[::1] indices not None, double start, double length, bint floors):
    """Of the samples under the outputs' centres or, with `floors`, under their starts."""
    cdef Py_ssize_t i, outputs = indices.shape[0]
    cdef double step = length / outputs, centre = start + step * 0.5
    cdef Watch watch = Watch()
    with nogil:
        for i in range(outputs):
            if watch.interrupted(1):
                break
            indices[i] = <int64_t>(start + i * length / outputs if floors else centre)
            centre += step  # as Pillow does, whose rounding errors decide some indices
    watch.raise_if_stopped()


@cython.final
cdef class Nearest(Kernel):
    """The indices must rise. One past the source's edge gives a zero pixel, as in Pillow."""

    cdef Raster source
    cdef WritableRaster target
    cdef const int64_t[::1] columns  # those inside the source
    cdef const int64_t[::1] rows

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        const int64_t[::1] columns not None,
        const int64_t[::1] rows not None,
    ):
        cdef Py_ssize_t inside = columns.shape[0]
        while inside and columns[inside - 1] >= source.width:
            inside -= 1
        self.source, self.target, self.columns, self.rows = source, target, columns[:inside], rows
        self.cover(target)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y
        cdef uint8_t[::1] row
        cdef Py_ssize_t inside = min(self.columns.shape[0] - tile.left, tile.width)
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(tile.width * self.target.pixel_bytes):
                return
            row = self.target.writable_row(tile.plane, y, tile.left, tile.width)
            if self.rows[y] >= self.source.height or inside <= 0:
                clear(row)
            elif y > tile.top and self.rows[y] == self.rows[y - 1]:
                copy(row, self.target.row(tile.plane, y - 1, tile.left, tile.width))
            else:
                self.pick_row(row, const_borrow(&self.columns[tile.left], inside), tile.plane, y)

    cdef inline void pick_row(
        self, uint8_t[::1] row, const int64_t[::1] columns, Py_ssize_t plane, Py_ssize_t y
    ) noexcept nogil:
        cdef Py_ssize_t size = self.source.pixel_bytes, width = self.source.width
        cdef Py_ssize_t below = min(y + 1, self.target.height - 1)
        cdef Py_ssize_t after = min(self.rows[below], self.source.height - 1)
        cdef const uint8_t[::1] source = self.source.row(plane, self.rows[y], 0, width)
        cdef const uint8_t[::1] upcoming = self.source.row(plane, after, 0, width)
        pick(row, source, upcoming, columns, size, 1)
        clear(row[columns.shape[0] * size:])
