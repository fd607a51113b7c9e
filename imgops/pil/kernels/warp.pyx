"""Pillow's affine and perspective transforms, in its own order of operations.

Each row of a tile takes three steps: positions, a gather of each pixel's window, and arithmetic.
All but the gather are vectorised. A pixel whose position is outside the source is left as
it is.
"""

from libc.math cimport floor
from libc.stdint cimport int64_t, uint16_t, uint32_t

from imgops._core.kernels.borders cimport REPLICATE
from imgops._core.kernels.contraction cimport contracted
from imgops._core.kernels.simd cimport transpose, vec
from imgops._core.kernels.simd.memory cimport load, store
from imgops._core.kernels.tiles cimport ceil_div, round_up
from imgops._core.kernels.views cimport RowList, borrow, listed_rows, view_as, whole_pixel_t

include "../../resample/kernels/walk.pxi"


ctypedef fused pixel_t:
    uint8_t
    uint16_t
    uint32_t


ctypedef fused level_t:
    int32_t
    double


cdef enum:
    RUN = 128
    TILE_HEIGHT = 256


@cython.internal
cdef class SourceKernel(Walk):
    cdef const uint8_t** starts  # of the source's rows

    cdef void list_rows(self, Raster source, WritableRaster target, int side):
        cdef Py_ssize_t y
        self.describe(source, target, side, RUN, TILE_HEIGHT)
        self.border = REPLICATE
        self.starts = <const uint8_t**>self.reserve(source.height * sizeof(uint8_t*))
        for y in range(source.height):
            self.starts[y] = &source.row(0, y, 0, source.width)[0]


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
        self.list_rows(source, target, 1)
        self.matrix = matrix

    cdef void fill_row(self, Tile run) noexcept nogil:
        if self.source.pixel_bytes == 4:
            self.step_along(run, run.top, <uint32_t>0)
        else:
            self.step_along(run, run.top, <uint8_t>0)

    cdef inline void step_along(self, Tile tile, Py_ssize_t y, pixel_t pixel) noexcept nogil:
        cdef pixel_t[::1] row = view_as[pixel_t](
            self.target.writable_row(0, y, tile.left, tile.width)
        )
        cdef RowList rows = rows_of(self)
        cdef int64_t du = self.matrix[0], dv = self.matrix[3]
        cdef int64_t u = du * tile.left + self.matrix[1] * y + self.matrix[2]
        cdef int64_t v = dv * tile.left + self.matrix[4] * y + self.matrix[5]
        cdef Py_ssize_t x, step, first = 0, stop = tile.width
        # A line crosses the source once, so only its ends need a test.
        while first < stop and not self.is_inside(u + first * du, v + first * dv):
            first += 1
        while first < stop and not self.is_inside(u + (stop - 1) * du, v + (stop - 1) * dv):
            stop -= 1
        prefetch_target(self, tile)
        for step in range((stop - first) // PREFETCH_STEP):
            x = first + step * PREFETCH_STEP
            prefetch_source(
                self,
                0,
                v + x * dv + <int64_t>ROWS_AHEAD * self.matrix[4] >> FRACTION_BITS,
                max(u + x * du + <int64_t>ROWS_AHEAD * self.matrix[1] >> FRACTION_BITS, 0),
            )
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
    cdef Py_ssize_t drift_across, drift_down  # of a position, roughly, over the rows ahead
    cdef double[::1] across, down  # positions, and then their fractions
    cdef int32_t[::1] inside
    cdef uint8_t[::1] windows  # a run of the first 16 bytes of each, then of the next 16
    cdef uint32_t[::1] taps  # a run of the first 4 bytes of each, and so on
    cdef uint32_t[::1] results

    def __init__(self, Raster source not None, WritableRaster target not None, matrix, int side):
        self.list_rows(source, target, side)
        self.matrix, self.divides = [*matrix, 0, 0][:8], len(matrix) == 8
        self.drift_across, self.drift_down = [
            int(max(-8.0, min(8.0, step)) * ROWS_AHEAD) for step in (matrix[1], matrix[4])
        ]
        self.across, self.down = allocate[double](self, RUN), allocate[double](self, RUN)
        self.inside, self.results = allocate[int32_t](self, RUN), allocate[uint32_t](self, RUN)
        self.windows = allocate[uint8_t](self, 64 * RUN)
        self.taps = allocate[uint32_t](self, 16 * RUN)
        clear(self.windows)

    cdef void fill_row(self, Tile run) noexcept nogil:
        if self.divides:
            self.project(run, run.top, True)
        else:
            self.project(run, run.top, False)
        if not self.locate(round_up(run.width, VECTOR_BYTES // 4)):
            return
        prefetch_target(self, run)
        if self.source.pixel_bytes == 4:
            self.sample(run, run.top, <uint32_t>0)
        elif self.source.pixel_bytes == 2:
            self.sample(run, run.top, <uint16_t>0)
        else:
            self.sample(run, run.top, <uint8_t>0)

    cdef inline void project(self, Tile tile, Py_ssize_t row, bint divides) noexcept nogil:
        cdef double[8] m = self.matrix
        cdef double[::1] across = self.across, down = self.down
        cdef double x, y = row + 0.5, depth = 1
        cdef int i
        for i in range(RUN):
            x = i + (tile.left + 0.5)
            if divides:
                depth = contracted(m[6], x, m[7] * y) + 1
            across[i] = (contracted(m[0], x, m[1] * y) + m[2]) / depth
            down[i] = (contracted(m[3], x, m[4] * y) + m[5]) / depth

    cdef inline bint locate(self, Py_ssize_t count) noexcept nogil:
        """Return whether any position is inside. The others, NaN too, move to the middle."""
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
            across[i] = (u if is_inside else width / 2) - centre
            down[i] = (v if is_inside else height / 2) - centre
            inside[i] = is_inside
            found |= is_inside
        split(across, columns, count, before)
        split(down, rows, count, before)
        return found

    cdef inline void sample(self, Tile tile, Py_ssize_t y, pixel_t pixel) noexcept nogil:
        cdef pixel_t[::1] row = view_as[pixel_t](
            self.target.writable_row(0, y, tile.left, tile.width)
        )
        cdef uint32_t[::1] results = self.results
        cdef int32_t[::1] inside = self.inside
        cdef Py_ssize_t i
        if pixel_t is uint16_t or self.side == 1:
            for i in range(tile.width):
                results[i] = pixel_at(rows_of(self), self.rows[i], self.columns[i], pixel)
        elif self.side == 2:
            self.interpolate(tile.width, 2, pixel)
        else:
            self.interpolate(tile.width, 4, pixel)
        for i in range(tile.width):
            row[i] ^= (row[i] ^ results[i]) & -inside[i]

    cdef inline void interpolate(self, Py_ssize_t count, int side, pixel_t pixel) noexcept nogil:
        cdef uint32_t[::1] taps = self.taps, results = self.results
        cdef double[::1] across = self.across, down = self.down
        cdef double lines[4 * RUN]
        cdef double column[4]
        cdef int32_t levels[4]
        cdef int32_t level
        cdef Py_ssize_t i, y, x
        cdef int band
        self.gather(count, side, pixel)
        self.unzip(count, ceil_div(side * side * sizeof(pixel_t), 16))
        clear(results)
        for band in range(self.source.bands if pixel_t is uint32_t else 1):
            for y in range(side):  # in loops of their own, whose short turns can overlap
                for i in range(count):
                    for x in range(side):
                        levels[x] = sample_of(taps, y * side + x, i, band, pixel)
                    lines[y * RUN + i] = between(&levels[0], across[i], side)
            for i in range(count):
                for y in range(side):
                    column[y] = lines[y * RUN + i]
                level = <int32_t>between(&column[0], down[i], side)
                if side == 4:
                    level = min(max(level, 0), 255)
                results[i] |= <uint32_t>level << 8 * band

    cdef inline void gather(self, Py_ssize_t count, int side, pixel_t pixel) noexcept nogil:
        cdef RowList source = rows_of(self)
        cdef int32_t[::1] columns = self.columns, rows = self.rows
        cdef uint8_t[::1] windows = self.windows
        cdef Py_ssize_t i, x, y, line, at, group, first, lanes = VECTOR_BYTES // 4
        cdef Py_ssize_t size = sizeof(pixel_t), length = side * size
        cdef int32_t width = self.source.width, height = self.source.height
        cdef uint8_t window[64]
        cdef int32_t margins  # negative if a window crosses an edge
        for group in range(ceil_div(count, lanes)):
            first, margins = group * lanes, 0
            for i in range(lanes):
                margins |= columns[first + i] | width - side - columns[first + i]
                margins |= rows[first + i] | height - side - rows[first + i]
            prefetch_source(
                self, 0, rows[first] + self.drift_down + 1,
                max(columns[first] + self.drift_across, 0),
            )
            # Neighbours lie a vector apart, so that a transpose puts them in order.
            at = group // (lanes // 4) * lanes * VECTOR_BYTES + group % (lanes // 4) * 16
            for i in range(lanes if margins >= 0 else 0):
                x, y = columns[first + i], rows[first + i]
                for line in range(side):
                    <void>&source[y + line, x * size + length - 1]
                    memcpy(
                        &windows[at + place(i, line * length)], &source[y + line, x * size], length
                    )
            for i in range(lanes if margins < 0 else 0):
                copy_window(borrow(&window[0], 64), self, 0, first + i, side, size)
                for line in range(side):
                    memcpy(&windows[at + place(i, line * length)], &window[line * length], length)

    cdef inline void unzip(self, Py_ssize_t count, int parts) noexcept nogil:
        cdef Py_ssize_t part, group, i, first, lanes = VECTOR_BYTES // 4
        cdef Py_ssize_t pixels = lanes * lanes // 4
        cdef uint8_t[::1] windows = self.windows
        cdef uint32_t[::1] taps = self.taps
        cdef vec square[16]
        for part in range(parts):
            for group in range(ceil_div(count, pixels)):
                first = group * pixels
                for i in range(lanes):
                    square[i] = load(windows, 16 * (part * RUN + first) + i * VECTOR_BYTES)
                transpose(square, 4)
                for i in range(lanes):
                    store(taps, (4 * part + i % 4) * RUN + first + i // 4 * lanes, square[i])


cdef inline size_t place(size_t i, size_t byte) noexcept nogil:
    return i * VECTOR_BYTES + byte // 16 * 16 * RUN + byte % 16


cdef inline void split(
    double[::1] positions, int32_t[::1] firsts, Py_ssize_t count, int32_t before
) noexcept nogil:
    """Into a first tap and a fraction."""
    cdef Py_ssize_t i
    cdef double whole
    for i in range(count):
        whole = floor(positions[i])
        firsts[i] = <int32_t>whole - before
        positions[i] -= whole


cdef inline int32_t sample_of(
    const uint32_t[::1] taps, Py_ssize_t tap, Py_ssize_t i, int band, pixel_t _
) noexcept nogil:
    if pixel_t is uint32_t:
        return taps[tap * RUN + i] >> 8 * band & 0xFF
    else:
        return taps[(tap >> 2) * RUN + i] >> 8 * (tap & 3) & 0xFF


cdef inline double between(const level_t* levels, double t, int count) noexcept nogil:
    """From the first of two, or from the second of four. The cubic is not the resize's."""
    cdef level_t a = levels[0], b = levels[1]
    if count == 2:
        return contracted(<double>(b - a), t, <double>a)
    cdef level_t c = levels[2], d = levels[3]
    cdef double third = b - a - c + d, second = 2 * (a - b) + c - d, first = c - a
    return contracted(t, contracted(t, contracted(t, third, second), first), <double>b)
