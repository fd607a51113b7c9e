"""Shrink 8-bit samples by whole factors, averaging each cell as Pillow's `reduce` does."""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.alpha_bytes cimport premultiply_bytes, unpremultiply_bytes
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, even_part
from imgops._core.kernels.views cimport RowList, bytes_of, listed_rows, view_as


cdef enum:
    STRIP_SAMPLES = 8192  # their column sums then stay in the first cache
    LINES = 4  # read together, since memory serves several streams faster than one
    SMALL_CELL = 257  # this many bytes add up within 16 bits


ctypedef fused sum_t:
    uint16_t
    uint32_t


ctypedef fused packed_t:  # one sum, or a whole pixel of 16-bit sums that one addition serves
    uint16_t
    uint32_t
    uint64_t


cdef inline void add_some_lines(
    sum_t[::1] columns, RowList lines, int count, bint is_first
) noexcept nogil:
    cdef Py_ssize_t x, i
    cdef sum_t total
    for x in range(lines.shape[1]):
        total = 0 if is_first else columns[x]
        for i in range(count):
            total += lines[i, x]
        columns[x] = total


cdef inline void add_lines(sum_t[::1] columns, RowList lines, bint is_first) noexcept nogil:
    if lines.shape[0] == 1:
        add_some_lines(columns, lines, 1, is_first)
    elif lines.shape[0] == 2:
        add_some_lines(columns, lines, 2, is_first)
    elif lines.shape[0] == 3:
        add_some_lines(columns, lines, 3, is_first)
    else:
        add_some_lines(columns, lines, 4, is_first)


cdef inline void add_runs_of(
    packed_t[::1] cells,
    const packed_t[::1] columns,
    Py_ssize_t count,
    Py_ssize_t run,
    Py_ssize_t channels,
) noexcept nogil:
    cdef Py_ssize_t x, channel, i
    cdef packed_t total
    for x in range(count):
        for channel in range(channels):
            total = 0
            for i in range(run):
                total += columns[(x * run + i) * channels + channel]
            cells[x * channels + channel] = total


cdef inline void add_runs(
    packed_t[::1] cells,
    const packed_t[::1] columns,
    Py_ssize_t count,
    Py_ssize_t run,
    Py_ssize_t channels,
) noexcept nogil:
    """Constant runs vectorise."""
    if run == 2:
        add_runs_of(cells, columns, count, 2, channels)
    elif run == 3:
        add_runs_of(cells, columns, count, 3, channels)
    elif run == 4:
        add_runs_of(cells, columns, count, 4, channels)
    else:
        add_runs_of(cells, columns, count, run, channels)


cdef void average(
    uint8_t[::1] row,
    sum_t[::1] cells,
    sum_t[::1] columns,
    Py_ssize_t count,
    Py_ssize_t across,
    Py_ssize_t down,
    Py_ssize_t channels,
) noexcept nogil:
    """Write `count` pixels, from the sums of their columns."""
    if sum_t is uint32_t:
        add_runs_of(cells, columns, count, across, channels)
    elif channels == 4:
        add_runs(
            view_as[uint64_t](bytes_of(cells)), view_as[uint64_t](bytes_of(columns)),
            count, across, 1,
        )
    elif channels == 1:
        add_runs(cells, columns, count, across, 1)
    elif channels == 3:
        add_runs(cells, columns, count, across, 3)
    else:
        add_runs_of(cells, columns, count, across, channels)
    cdef uint32_t half = across * down // 2, reciprocal = (1 << 24) // (across * down)
    cdef Py_ssize_t i
    for i in range(count * channels):
        row[i] = (cells[i] + half) * reciprocal >> 24


@cython.final
cdef class Reduce(Kernel):
    """Average the cells of a box. The last cells in each direction may be partial."""

    cdef Raster source
    cdef WritableRaster target
    cdef Py_ssize_t left, top, right, bottom, across, down
    cdef bint premultiplies, unpremultiplies
    cdef uint8_t[::1] premultiplied, column_sums, cell_sums

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        (Py_ssize_t, Py_ssize_t, Py_ssize_t, Py_ssize_t) box,
        (Py_ssize_t, Py_ssize_t) factors,
        bint premultiply,
        bint unpremultiply,
    ):
        self.source, self.target = source, target
        self.left, self.top, self.right, self.bottom = box
        self.across, self.down = factors
        self.premultiplies, self.unpremultiplies = premultiply, unpremultiply
        cdef Py_ssize_t channels = source.channels
        cdef Py_ssize_t width = even_part(target.width, STRIP_SAMPLES // (self.across * channels))
        cdef Py_ssize_t samples = min(width * self.across, self.right - self.left) * channels
        self.premultiplied = allocate[uint8_t](self, samples)
        self.column_sums = allocate[uint8_t](self, 4 * samples)
        self.cell_sums = allocate[uint8_t](self, 4 * width * channels)
        self.cover(target, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(0):
                return
            if self.across * self.down <= SMALL_CELL:
                self.reduce_row(tile, y, <uint16_t>0)
            else:
                self.reduce_row(tile, y, <uint32_t>0)

    cdef void reduce_row(self, Tile tile, Py_ssize_t y, sum_t _) noexcept nogil:
        cdef sum_t[::1] columns = view_as[sum_t](self.column_sums)
        cdef sum_t[::1] cells = view_as[sum_t](self.cell_sums)
        cdef Py_ssize_t i, count, line = 0, channels = self.source.channels
        cdef Py_ssize_t left = self.left + tile.left * self.across, top = self.top + y * self.down
        cdef Py_ssize_t width = min(tile.width * self.across, self.right - left)
        cdef Py_ssize_t height = min(self.down, self.bottom - top)
        cdef const uint8_t* lines[LINES]
        while line < height:
            if self.watch.interrupted(width * channels):
                return
            if self.premultiplies:
                premultiply_bytes(
                    self.premultiplied, self.source.row(tile.plane, top + line, left, width)
                )
                count, lines[0] = 1, &self.premultiplied[0]
            else:
                count = min(height - line, <Py_ssize_t>LINES)
                for i in range(count):
                    lines[i] = &self.source.row(tile.plane, top + line + i, left, width)[0]
            add_lines(columns, listed_rows(lines, count, width * channels), line == 0)
            line += count

        cdef uint8_t[::1] row = self.target.writable_row(tile.plane, y, tile.left, tile.width)
        cdef Py_ssize_t whole = width // self.across, rest = width % self.across
        average(row, cells, columns, whole, self.across, height, channels)
        if rest:
            columns = columns[(width - rest) * channels:]
            average(row[whole * channels:], cells, columns, 1, rest, height, channels)
        if self.unpremultiplies:
            unpremultiply_bytes(row, row)
