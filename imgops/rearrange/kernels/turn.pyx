"""Flips and quarter turns. Pixels of one, two or four bytes move as vectors."""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t

from imgops._core.kernels.copies cimport copy_bytes
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport VECTOR_BYTES, transpose, vec
from imgops._core.kernels.simd.memory cimport load, prefetch, store_up_to
from imgops._core.kernels.tiles cimport CACHE_LINE, Kernel, Tile, allocate, allocate_rows, ceil_div
from imgops._core.kernels.views cimport (
    borrow, bytes_of, const_borrow, const_view_as, copy, row_of, view_as, whole_pixels
)


ctypedef fused narrow_t:
    uint8_t
    uint16_t


cdef enum:
    LANES_ACROSS = 64  # of 32 bits, in a tile of the target
    TILE_HEIGHT = 64
    ROWS_AHEAD = 16  # of the source, to prefetch


cdef inline void spread_pixels(
    uint8_t[::1] target, Py_ssize_t start, Py_ssize_t step, const uint8_t[::1] row, Py_ssize_t size
) noexcept nogil:
    """Copy a row's pixels to places a step apart. RGB gets loops of its own."""
    cdef Py_ssize_t x
    if size == 3:
        for x in range(row.shape[0] // 3):
            copy_bytes(target, start + x * step, row, 3 * x, 3)
    elif size == 6:
        for x in range(row.shape[0] // 6):
            copy_bytes(target, start + x * step, row, 6 * x, 6)
    else:
        for x in range(row.shape[0] // size):
            copy_bytes(target, start + x * step, row, size * x, size)


@cython.final
cdef class Mirror(Kernel):
    """Reverse each row, and with `flips` their order."""

    cdef Raster source
    cdef WritableRaster target
    cdef bint flips

    def __init__(self, Raster source not None, WritableRaster target not None, bint flips):
        self.source, self.target, self.flips = source, target, flips
        self.cover(target)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, x, last = tile.width - 1, size = self.source.pixel_bytes
        cdef Py_ssize_t left = self.source.width - tile.left - tile.width
        cdef const uint8_t[::1] row = self.source.row(0, 0, 0, 1)
        cdef uint8_t[::1] mirrored = self.target.writable_row(0, 0, 0, 1)
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(tile.width * size):
                return
            row = self.source.row(
                tile.plane, self.source.height - 1 - y if self.flips else y, left, tile.width
            )
            mirrored = self.target.writable_row(tile.plane, y, tile.left, tile.width)
            if size == 4:
                for x in range(tile.width):
                    view_as[uint32_t](mirrored)[x] = whole_pixels(row)[last - x]
            elif size == 2:
                for x in range(tile.width):
                    view_as[uint16_t](mirrored)[x] = const_view_as[uint16_t](row)[last - x]
            elif size == 1:
                for x in range(tile.width):
                    mirrored[x] = row[last - x]
            else:
                spread_pixels(mirrored, last * size, -size, row, size)


@cython.final
cdef class Turn(Kernel):
    """Swap the axes, and then reverse the target's rows, their order, or both.

    Small pixels of neighbouring source rows are first stacked into 32-bit lanes, so that squares of
    lanes serve every size.
    """

    cdef Raster source
    cdef WritableRaster target
    cdef bint mirrors, flips
    cdef uint32_t[:, ::1] lanes
    cdef uint8_t[::1] turned  # a tile, of pixels that do not fit the lanes

    def __init__(
        self, Raster source not None, WritableRaster target not None, bint mirrors, bint flips
    ):
        self.source, self.target, self.mirrors, self.flips = source, target, mirrors, flips
        self.lanes = allocate_rows[uint32_t](self, LANES_ACROSS, TILE_HEIGHT)
        self.turned = allocate[uint8_t](self, TILE_HEIGHT * LANES_ACROSS * source.pixel_bytes)
        self.cover(target, max(4 // source.pixel_bytes, 1) * LANES_ACROSS, TILE_HEIGHT)

    cdef void fill(self, Tile tile) noexcept nogil:
        if 4 % self.source.pixel_bytes:
            self.turn_pixels(tile)
        else:
            self.turn_lanes(tile)
        self.watch.interrupted(tile.width * tile.height * self.source.pixel_bytes)

    cdef inline void turn_pixels(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t x, y, size = self.source.pixel_bytes, row_bytes = tile.width * size
        for x in range(tile.width):
            spread_pixels(self.turned, x * size, row_bytes, self.column(tile, x), size)
        for y in range(tile.height):
            copy(self.target_row(tile, y), self.turned[y * row_bytes:(y + 1) * row_bytes])

    cdef inline uint8_t[::1] target_row(self, Tile tile, Py_ssize_t y) noexcept nogil:
        y = tile.top + (tile.height - 1 - y if self.flips else y)
        return self.target.writable_row(tile.plane, y, tile.left, tile.width)

    cdef inline void turn_lanes(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t lane, row_bytes = tile.width * self.source.pixel_bytes
        for lane in range(ceil_div(row_bytes, 4)):
            if self.source.pixel_bytes == 4:
                copy(bytes_of(row_of(self.lanes, lane)), self.column(tile, lane))
            elif self.source.pixel_bytes == 2:
                self.stack(tile, lane, <uint16_t>0)
            else:
                self.stack(tile, lane, <uint8_t>0)
        self.write(tile, row_bytes)

    cdef inline const uint8_t[::1] column(self, Tile tile, Py_ssize_t x) noexcept nogil:
        """The part of a source row that becomes a column of the tile, or else its last."""
        cdef Py_ssize_t line, y = tile.left + min(x, tile.width - 1)
        cdef const uint8_t[::1] upcoming = self.part(
            tile, min(y + ROWS_AHEAD, self.target.width - 1)
        )
        for line in range(upcoming.shape[0] // CACHE_LINE + 1):
            prefetch(upcoming, line * CACHE_LINE)
        return self.part(tile, y)

    cdef inline const uint8_t[::1] part(self, Tile tile, Py_ssize_t y) noexcept nogil:
        return self.source.row(
            tile.plane,
            self.source.height - 1 - y if self.mirrors else y,
            self.source.width - tile.top - tile.height if self.flips else tile.top,
            tile.height,
        )

    cdef inline void stack(self, Tile tile, Py_ssize_t lane, narrow_t _) noexcept nogil:
        cdef uint32_t[::1] stacked = row_of(self.lanes, lane)
        cdef int i, depth = 4 // sizeof(narrow_t)
        cdef const narrow_t* columns[4]
        cdef uint32_t pixels
        cdef Py_ssize_t y
        for i in range(depth):
            columns[i] = &const_view_as[narrow_t](self.column(tile, lane * depth + i))[0]
        for y in range(tile.height):
            pixels = 0
            for i in range(depth):
                pixels |= <uint32_t>const_borrow(columns[i], tile.height)[y] << 32 // depth * i
            stacked[y] = pixels

    cdef inline void write(self, Tile tile, Py_ssize_t row_bytes) noexcept nogil:
        cdef Py_ssize_t i, x, across, down, side = VECTOR_BYTES // 4
        cdef uint32_t[:, ::1] lanes = self.lanes
        cdef uint8_t* targets[16]
        cdef vec square[16]
        for down in range(ceil_div(tile.height, side)):
            for i in range(side):  # rows past the tile's end go first, and onto its last
                targets[i] = &self.target_row(tile, min(down * side + i, tile.height - 1))[0]
            for across in range(ceil_div(row_bytes, VECTOR_BYTES)):
                x = across * VECTOR_BYTES
                for i in range(side):
                    square[i] = load(row_of(lanes, across * side + i), down * side)
                transpose(square, 4)
                for i in range(side - 1, -1, -1):
                    store_up_to(borrow(targets[i], row_bytes), x, square[i], row_bytes - x)
