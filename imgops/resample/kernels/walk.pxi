# How every warp goes over its target, and reads a window that crosses the source's edge.
#
# The tiles are small, so that the source stays in the cache at any angle. For each row of a tile, a
# subclass lists the first tap of each pixel's window in `columns` and `rows`, and samples them.

cimport cython
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from imgops._core.kernels.borders cimport FILL, BorderMode, border_index
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport VECTOR_BYTES
from imgops._core.kernels.simd.memory cimport prefetch
from imgops._core.kernels.tiles cimport CACHE_LINE, Kernel, Tile, allocate
from imgops._core.kernels.views cimport clear


cdef enum:
    ROWS_AHEAD = 8  # of the target, whose pixels and sources are prefetched
    PREFETCH_STEP = 8  # pixels
    FRACTION_BITS = 16  # of a position in fixed point


@cython.internal
cdef class Walk(Kernel):
    cdef Raster source
    cdef WritableRaster target
    cdef int side  # of a window
    cdef BorderMode border
    cdef const uint8_t[::1] fill_pixel
    cdef int32_t[::1] columns, rows

    cdef void describe(
        self, Raster source, WritableRaster target, int side, Py_ssize_t width, Py_ssize_t height
    ):
        """Tiles have that width and height."""
        self.source, self.target, self.side = source, target, side
        self.columns = allocate[int32_t](self, width + VECTOR_BYTES)
        self.rows = allocate[int32_t](self, width + VECTOR_BYTES)
        clear(self.columns)
        clear(self.rows)
        self.cover(target, width, height)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, steps = tile.width * self.target.pixel_bytes * self.side * self.side
        self.start_tile(tile)
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(steps):
                return
            self.fill_row(Tile(tile.plane, y, tile.left, 1, tile.width))

    cdef void start_tile(self, Tile tile) noexcept nogil:
        pass

    cdef void fill_row(self, Tile run) noexcept nogil:
        """Every subclass overrides this."""


cdef inline void prefetch_source(Walk walk, Py_ssize_t plane, size_t y, size_t x) noexcept nogil:
    if y < <size_t>walk.source.height:
        prefetch(walk.source.row(plane, y, 0, 1), x * walk.source.pixel_bytes)


cdef inline void prefetch_target(Walk walk, Tile run) noexcept nogil:
    cdef const uint8_t[::1] row = walk.target.row(
        run.plane, min(run.top + ROWS_AHEAD, walk.target.height - 1), run.left, run.width
    )
    cdef Py_ssize_t line
    for line in range(row.shape[0] // CACHE_LINE + 1):
        prefetch(row, line * CACHE_LINE)


cdef inline void copy_window(
    uint8_t[::1] room, Walk walk, Py_ssize_t plane, Py_ssize_t i, int side, Py_ssize_t size
) noexcept nogil:
    """Of pixel i, line after line. Pixels have `size` bytes."""
    cdef Py_ssize_t line, tap, y, width = walk.source.width, left = walk.columns[i]
    cdef Py_ssize_t xs[4]
    cdef const uint8_t[::1] row = walk.source.row(plane, 0, 0, width)
    cdef const uint8_t* pixel
    <void>&room[side * side * size - 1]
    for tap in range(side):
        xs[tap] = border_index(left + tap, width, walk.border)
    for line in range(side):
        y = border_index(walk.rows[i] + line, walk.source.height, walk.border)
        row = walk.source.row(plane, max(y, 0), 0, width)
        if y != FILL and 0 <= left <= width - side:
            <void>&row[(left + side) * size - 1]
            memcpy(&room[line * side * size], &row[left * size], side * size)
            continue
        for tap in range(side):
            pixel = &walk.fill_pixel[0] if y == FILL or xs[tap] == FILL else &row[xs[tap] * size]
            memcpy(&room[(line * side + tap) * size], pixel, size)
