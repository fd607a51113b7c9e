"""Pillow's affine and perspective transforms, in its own order of operations.

The target is walked in small tiles, so that the source stays in the cache at any angle. Each row of
a tile takes three loops: positions, a gather of the taps, and arithmetic. The first and last are
vectorised. A pixel whose position is outside the source is left as it is.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

from imgops._core.kernels.contraction cimport contracted
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate
from imgops._core.kernels.views cimport RowList, listed_rows, view_as, whole_pixel_t


ctypedef fused pixel_t:
    uint8_t
    uint16_t
    uint32_t


cdef enum:
    RUN = 128
    TILE_HEIGHT = 64
    FRACTION_BITS = 16  # of a position in fixed point


@cython.internal
cdef class SourceKernel(Kernel):
    cdef Raster source
    cdef WritableRaster target
    cdef const uint8_t** starts  # of the source's rows

    cdef void describe(self, Raster source, WritableRaster target):
        cdef Py_ssize_t y
        self.source, self.target = source, target
        self.starts = <const uint8_t**>self.reserve(source.height * sizeof(uint8_t*))
        for y in range(source.height):
            self.starts[y] = &source.row(0, y, 0, source.width)[0]
        self.cover(target, RUN, TILE_HEIGHT)


cdef inline RowList rows_of(SourceKernel kernel) noexcept nogil:
    cdef Py_ssize_t row_bytes = kernel.source.width * kernel.source.pixel_bytes
    return listed_rows(kernel.starts, kernel.source.height, row_bytes)


cdef inline pixel_t pixel_at(RowList rows, Py_ssize_t y, Py_ssize_t x, pixel_t _) noexcept nogil:
    <void>&rows[y, (x + 1) * sizeof(pixel_t) - 1]
    if pixel_t is uint32_t:
        return (<const whole_pixel_t*>&rows[y, 4 * x])[0]
    else:
        return (<const pixel_t*>&rows[y, x * sizeof(pixel_t)])[0]


@cython.final
cdef class SteppedWarp(SourceKernel):
    """The nearest pixel of one or four bytes, by an affine matrix in fixed point."""

    cdef int32_t[6] matrix

    def __init__(self, Raster source not None, WritableRaster target not None, matrix):
        self.describe(source, target)
        self.matrix = matrix

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            if self.source.pixel_bytes == 4:
                self.fill_row(tile, y, <uint32_t>0)
            else:
                self.fill_row(tile, y, <uint8_t>0)
        self.watch.interrupted(tile.width * tile.height)

    cdef inline void fill_row(self, Tile tile, Py_ssize_t y, pixel_t pixel) noexcept nogil:
        cdef pixel_t[::1] row = view_as[pixel_t](
            self.target.writable_row(0, y, tile.left, tile.width)
        )
        cdef RowList rows = rows_of(self)
        cdef int64_t du = self.matrix[0], dv = self.matrix[3]
        cdef int64_t u = du * tile.left + self.matrix[1] * y + self.matrix[2]
        cdef int64_t v = dv * tile.left + self.matrix[4] * y + self.matrix[5]
        cdef Py_ssize_t x, first = 0, stop = tile.width
        # A line crosses the source once, so only its ends need a test.
        while first < stop and not self.is_inside(u + first * du, v + first * dv):
            first += 1
        while first < stop and not self.is_inside(u + (stop - 1) * du, v + (stop - 1) * dv):
            stop -= 1
        for x in range(first, stop):
            row[x] = pixel_at(rows, v + x * dv >> FRACTION_BITS, u + x * du >> FRACTION_BITS, pixel)

    cdef inline bint is_inside(self, int64_t u, int64_t v) noexcept nogil:
        return (
            0 <= u < self.source.width << FRACTION_BITS
            and 0 <= v < self.source.height << FRACTION_BITS
        )


@cython.final
cdef class Warp(SourceKernel):
    """A matrix of six numbers or eight. Taps are a square of `side` 1, or for bytes 2 or 4."""

    cdef double[8] matrix
    cdef bint divides
    cdef int side
    cdef double[::1] across, down  # positions, and then their fractions
    cdef int32_t[::1] inside, columns, rows  # the last two are of the first tap
    cdef uint32_t[::1] taps  # a run for each cell of the square
    cdef uint32_t[::1] results

    def __init__(self, Raster source not None, WritableRaster target not None, matrix, int side):
        self.describe(source, target)
        self.matrix, self.divides, self.side = [*matrix, 0, 0][:8], len(matrix) == 8, side
        self.across, self.down = allocate[double](self, RUN), allocate[double](self, RUN)
        self.columns, self.rows = allocate[int32_t](self, RUN), allocate[int32_t](self, RUN)
        self.inside, self.results = allocate[int32_t](self, RUN), allocate[uint32_t](self, RUN)
        self.taps = allocate[uint32_t](self, side * side * RUN)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            if self.divides:
                self.project(tile, y, True)
            else:
                self.project(tile, y, False)
            if not self.locate(tile.width):
                continue
            if self.source.pixel_bytes == 4:
                self.fill_row(tile, y, <uint32_t>0)
            elif self.source.pixel_bytes == 2:
                self.fill_row(tile, y, <uint16_t>0)
            else:
                self.fill_row(tile, y, <uint8_t>0)
        self.watch.interrupted(tile.width * tile.height * self.side * self.side)

    cdef inline void project(self, Tile tile, Py_ssize_t row, bint divides) noexcept nogil:
        cdef double[8] m = self.matrix
        cdef double[::1] across = self.across, down = self.down
        cdef double x, y = row + 0.5, depth = 1
        cdef int i
        for i in range(<int>tile.width):
            x = i + (tile.left + 0.5)
            if divides:
                depth = contracted(m[6], x, m[7] * y) + 1
            across[i] = (contracted(m[0], x, m[1] * y) + m[2]) / depth
            down[i] = (contracted(m[3], x, m[4] * y) + m[5]) / depth

    cdef inline bint locate(self, Py_ssize_t count) noexcept nogil:
        """Return whether any position is inside. The others, NaN too, move to the corner."""
        cdef double[::1] across = self.across, down = self.down
        cdef int32_t[::1] inside = self.inside, columns = self.columns, rows = self.rows
        cdef double u, v, width = self.source.width, height = self.source.height
        cdef double centre = 0.5 if self.side > 1 else 0
        cdef int32_t found = 0, before = (self.side - 1) // 2
        cdef bint is_inside
        cdef Py_ssize_t i
        for i in range(count):
            u, v = across[i], down[i]
            is_inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
            across[i], down[i] = (u if is_inside else 0) - centre, (v if is_inside else 0) - centre
            inside[i] = is_inside
            found |= is_inside
        split(across, columns, count, before)
        split(down, rows, count, before)
        return found

    cdef inline void fill_row(self, Tile tile, Py_ssize_t y, pixel_t pixel) noexcept nogil:
        cdef pixel_t[::1] row = view_as[pixel_t](
            self.target.writable_row(0, y, tile.left, tile.width)
        )
        cdef uint32_t[::1] results = self.results
        cdef int32_t[::1] inside = self.inside
        cdef Py_ssize_t i
        if pixel_t is uint16_t or self.side == 1:
            self.gather(tile.width, 1, pixel)
            results = self.taps
        elif self.side == 2:
            self.gather(tile.width, 2, pixel)
            self.interpolate(tile.width)
        else:
            self.gather(tile.width, 4, pixel)
            self.interpolate(tile.width)
        for i in range(tile.width):
            row[i] ^= (row[i] ^ results[i]) & -inside[i]

    cdef inline void gather(self, Py_ssize_t count, int side, pixel_t pixel) noexcept nogil:
        cdef RowList source = rows_of(self)
        cdef int32_t[::1] columns = self.columns, rows = self.rows
        cdef uint32_t[::1] taps = self.taps
        cdef Py_ssize_t i, x, y, tap, width = self.source.width, height = self.source.height
        for i in range(count):
            x, y = columns[i], rows[i]
            if side == 1 or (0 <= x <= width - side and 0 <= y <= height - side):
                for tap in range(side * side):
                    taps[tap * RUN + i] = pixel_at(source, y + tap // side, x + tap % side, pixel)
            else:
                for tap in range(side * side):
                    taps[tap * RUN + i] = pixel_at(
                        source,
                        min(max(y + tap // side, 0), height - 1),
                        min(max(x + tap % side, 0), width - 1),
                        pixel,
                    )

    cdef void interpolate(self, Py_ssize_t count) noexcept nogil:
        cdef uint32_t[::1] taps = self.taps, results = self.results
        cdef double[::1] across = self.across, down = self.down
        cdef double lines[4]
        cdef int32_t level
        cdef Py_ssize_t i, line
        cdef int shift
        results[:] = 0
        for shift in range(0, 8 * self.source.bands, 8):
            if self.side == 2:
                for i in range(count):
                    for line in range(2):
                        lines[line] = linear(
                            band_of(taps, 2 * line, i, shift),
                            band_of(taps, 2 * line + 1, i, shift),
                            across[i],
                        )
                    results[i] |= <uint32_t><int32_t>linear(lines[0], lines[1], down[i]) << shift
            else:
                for i in range(count):
                    for line in range(4):
                        lines[line] = cubic(
                            band_of(taps, 4 * line, i, shift),
                            band_of(taps, 4 * line + 1, i, shift),
                            band_of(taps, 4 * line + 2, i, shift),
                            band_of(taps, 4 * line + 3, i, shift),
                            across[i],
                        )
                    level = <int32_t>cubic(lines[0], lines[1], lines[2], lines[3], down[i])
                    results[i] |= <uint32_t>min(max(level, 0), 255) << shift


cdef inline void split(
    double[::1] positions, int32_t[::1] firsts, Py_ssize_t count, int32_t before
) noexcept nogil:
    """Into a first tap and a fraction. No position is below -1."""
    cdef Py_ssize_t i
    cdef int32_t whole
    for i in range(count):
        whole = <int32_t>(positions[i] if positions[i] >= 0 else -1)
        firsts[i] = whole - before
        positions[i] -= whole


cdef inline int32_t band_of(
    const uint32_t[::1] taps, Py_ssize_t tap, Py_ssize_t i, int shift
) noexcept nogil:
    return taps[tap * RUN + i] >> shift & 0xFF


ctypedef fused level_t:
    int32_t
    double


cdef inline double linear(level_t a, level_t b, double t) noexcept nogil:
    return contracted(<double>(b - a), t, <double>a)


cdef inline double cubic(level_t a, level_t b, level_t c, level_t d, double t) noexcept nogil:
    """From b to c. It is not the resize's cubic."""
    cdef double third = b - a - c + d, second = 2 * (a - b) + c - d, first = c - a
    return contracted(t, contracted(t, contracted(t, third, second), first), <double>b)
