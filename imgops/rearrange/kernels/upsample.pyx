"""Repeat each pixel across and down."""

cimport cython
from libc.stdint cimport uint8_t

from imgops._core.kernels.copies cimport stream_bytes
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.repeat cimport Repeater, repeat_pixels, repeater
from imgops._core.kernels.simd.memory cimport streaming_fence
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, ceil_div
from imgops._core.kernels.views cimport borrow, copy


cdef enum:
    PIECE_BYTES = 8192  # of output: still in the first cache when it is copied down
    MANY_ROWS = 64  # a piece that is copied to more may be much of the result


@cython.final
cdef class Upsample(Kernel):
    """The target's sides are multiples of the source's. `streaming` writes past the cache."""

    cdef Raster source
    cdef WritableRaster target
    cdef Repeater across
    cdef Py_ssize_t down, piece_pixels
    cdef bint streaming
    cdef uint8_t[::1] staged

    def __init__(self, Raster source not None, WritableRaster target not None, bint streaming):
        self.source, self.target, self.streaming = source, target, streaming
        self.across = repeater(source.pixel_bytes, target.width // source.width)
        self.down = target.height // source.height
        cdef Py_ssize_t repeated_bytes = source.pixel_bytes * self.across.times
        self.piece_pixels = max(PIECE_BYTES // repeated_bytes, 1)
        self.staged = allocate[uint8_t](self, self.piece_pixels * repeated_bytes * streaming)
        self.cover(source, source.width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t x, y, piece
        cdef Py_ssize_t steps = min(tile.width, self.piece_pixels) * self.across.times * self.down
        for y in range(tile.top, tile.top + tile.height):
            for piece in range(ceil_div(tile.width, self.piece_pixels)):
                if self.watch.interrupted(steps):
                    return
                x = piece * self.piece_pixels
                self.repeat_piece(tile.plane, y, x, min(tile.width - x, self.piece_pixels))
        if self.streaming:
            streaming_fence()

    cdef inline void repeat_piece(
        self, Py_ssize_t plane, Py_ssize_t y, Py_ssize_t x, Py_ssize_t pixels
    ) noexcept nogil:
        cdef Py_ssize_t row, left = x * self.across.times, width = pixels * self.across.times
        cdef uint8_t[::1] widened = self.target.writable_row(plane, y * self.down, left, width)
        if self.streaming:
            widened = borrow(&self.staged[0], widened.shape[0])
        repeat_pixels(widened, self.source.row(plane, y, x, pixels), self.across)
        for row in range(y * self.down + (not self.streaming), (y + 1) * self.down):
            if self.down > MANY_ROWS and self.watch.interrupted(widened.shape[0]):
                return
            if self.streaming:
                stream_bytes(self.target.writable_row(plane, row, left, width), widened)
            else:
                copy(self.target.writable_row(plane, row, left, width), widened)
