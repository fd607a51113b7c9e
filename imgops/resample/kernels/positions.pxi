# Where in the source each pixel of a run lies, and which of their windows can be read in place.

from libc.math cimport fabs, floor, rint
from libc.stdint cimport int64_t, uint32_t

from imgops._core.kernels.borders cimport CONSTANT

from .inverse cimport Inverse

include "walk.pxi"


cdef enum:
    ONE = 1 << FRACTION_BITS
    FARTHEST = 1 << 30  # a position beyond this is taken to be here
    LONGEST_RUN = 256
    LONGEST_STEP = 64  # for a run in fixed point, which then stays within 2¹⁴ pixels
    LONGEST_TILTED_RUN = 2048  # in the source; a float32 is then good to a thousandth of a pixel


cdef struct Range:  # of the pixels in a run
    Py_ssize_t start, stop


@cython.internal
cdef class MatrixWalk(Walk):
    cdef Inverse inverse
    cdef bint has_even_steps  # so every run has the same
    cdef bint has_steps  # the present run has
    cdef int32_t[::1] steps_across, steps_down  # from the run's start, in fixed point
    cdef float[::1] across, down  # the fractions of the positions
    cdef int32_t[::1] band_starts  # for each row, the first from which they are evenly spaced
    cdef Py_ssize_t band_plane, stride
    cdef Py_ssize_t drift  # of an offset, roughly, over the rows ahead
    cdef Py_ssize_t excess  # the bytes that a sampler reads past the end of a window's line
    cdef Py_ssize_t last_column, last_row  # of a window that is read in place
    cdef bint reads_on  # into the row below

    cdef void prepare(self, Inverse inverse, Py_ssize_t excess):
        cdef Py_ssize_t length = self.columns.shape[0]
        self.inverse, self.excess, self.band_plane = inverse, excess, -1
        self.steps_across = allocate[int32_t](self, length)
        self.steps_down = allocate[int32_t](self, length)
        self.across, self.down = allocate[float](self, length), allocate[float](self, length)
        self.band_starts = allocate[int32_t](self, self.source.height)
        clear(self.across)
        clear(self.down)

    cdef void start_tile(self, Tile tile) noexcept nogil:
        """A kept kernel starts each call at the first tile, with a new matrix and new rows."""
        cdef const double* m = self.inverse.entries
        cdef Py_ssize_t i
        if self.band_plane < 0 or tile.plane == tile.top == tile.left == 0:
            self.has_even_steps = self.inverse.is_affine
            self.has_even_steps &= max(fabs(m[0]), fabs(m[3])) < LONGEST_STEP
            for i in range(self.tile_width if self.has_even_steps else 0):
                self.steps_across[i] = <int32_t>rint(<int32_t>i * m[0] * <int>ONE)
                self.steps_down[i] = <int32_t>rint(<int32_t>i * m[3] * <int>ONE)
            self.find_bands(tile.plane)
            self.drift = (drift(m[4], m[8]) + self.side // 2) * self.stride
            self.drift += drift(m[1], m[8]) * self.source.pixel_bytes

    cdef void find_bands(self, Py_ssize_t plane) noexcept nogil:
        """An Image's rows lie in several blocks. All the planes of an array are spaced alike."""
        cdef Py_ssize_t y, height = self.source.height, size = self.source.pixel_bytes
        cdef Py_ssize_t length = self.source.width * size
        cdef bint is_next
        self.band_plane, self.band_starts[0] = plane, 0
        self.stride = self.address(plane, 1) - self.address(plane, 0) if height > 1 else length
        for y in range(1, height):
            is_next = self.address(plane, y) - self.address(plane, y - 1) == self.stride
            self.band_starts[y] = self.band_starts[y - 1] if is_next else y
        self.reads_on = 0 < self.excess <= length == self.stride
        self.last_column = self.source.width - self.side
        self.last_row = height - self.side - self.reads_on
        if not self.reads_on:
            self.last_column -= (self.excess + size - 1) // size
        if not 0 < self.stride < FARTHEST or length >= FARTHEST:
            self.last_row = -1  # an offset has 31 bits, and no sign

    cdef inline Py_ssize_t address(self, Py_ssize_t plane, Py_ssize_t y) noexcept nogil:
        return <Py_ssize_t>&self.source.row(plane, y, 0, 1)[0]

    cdef inline void locate(self, Tile run) noexcept nogil:
        cdef const double* m = self.inverse.entries
        cdef double shift = 0.5 if self.side == 1 else -(self.side // 2 - 1)
        cdef double u = m[0] * run.left + m[1] * run.top + m[2]
        cdef double v = m[3] * run.left + m[4] * run.top + m[5]
        cdef double depth = m[6] * run.left + m[7] * run.top + m[8], x = u, y = v
        if not self.has_even_steps:
            x, y = u / depth, v / depth
        self.has_steps = fabs(x) < FARTHEST and fabs(y) < FARTHEST and (
            self.has_even_steps or self.find_steps(x, y, depth, run.width)
        )
        if self.has_steps:
            step(self.columns, self.across, self.steps_across, x + shift, run.width, self.side > 1)
            step(self.rows, self.down, self.steps_down, y + shift, run.width, self.side > 1)
        else:
            self.project(u, v, depth, shift, run.width)

    cdef inline bint find_steps(self, double x, double y, double depth, int count) noexcept nogil:
        """From a run's start at (x, y), unless it is too long or too near the horizon."""
        cdef const double* m = self.inverse.entries
        cdef int32_t[::1] steps_across = self.steps_across, steps_down = self.steps_down
        cdef double across = (m[0] - x * m[6]) / depth, down = (m[3] - y * m[6]) / depth
        cdef float along, tilt = m[6] / depth, wide = across * <int>ONE, high = down * <int>ONE
        cdef double length = fabs(across) + fabs(down)
        cdef int32_t i
        count = count + 7 & -8
        if not (fabs(tilt) * count < 0.25 and length * count < LONGEST_TILTED_RUN):
            return False
        for i in range(count):
            along = <float>i / (<float>1 + <float>i * tilt)
            steps_across[i], steps_down[i] = <int32_t>(along * wide), <int32_t>(along * high)
        return True

    cdef void project(
        self, double u, double v, double depth, double shift, int32_t count
    ) noexcept nogil:
        cdef int32_t[::1] columns = self.columns, rows = self.rows
        cdef float[::1] across = self.across, down = self.down
        cdef double du = self.inverse.entries[0], dv = self.inverse.entries[3]
        cdef double ddepth = self.inverse.entries[6], nearness
        cdef double xs[LONGEST_RUN]
        cdef double ys[LONGEST_RUN]
        cdef int32_t i
        shift += 0.5 / <int>ONE  # so that rounding errors leave a whole number whole
        for i in range(count):
            nearness = 1 / (depth + i * ddepth)
            xs[i] = within_reach((u + i * du) * nearness + shift)
            ys[i] = within_reach((v + i * dv) * nearness + shift)
        split(columns, across, xs, count, self.side > 1)
        split(rows, down, ys, count, self.side > 1)

    cdef inline Range touching(self, Py_ssize_t count) noexcept nogil:
        """The pixels outside this range have only a constant border in their windows."""
        cdef Range found = Range(0, count)
        cdef int32_t reach = self.side - 1
        if self.border == CONSTANT:
            self.find(&found, -reach, self.source.width - 1, -reach, self.source.height - 1)
        return found

    cdef inline Range inner(self, Range within, int32_t* top) noexcept nogil:
        """Some pixels whose windows lie in evenly spaced rows from `top` on, or else none."""
        cdef Range none = Range(within.stop, within.stop), found = within
        if min(self.last_column, self.last_row) < 0:
            return none
        if not self.find(&found, 0, self.last_column, 0, self.last_row) or not found.stop:
            return none
        cdef int32_t[::1] rows = self.rows
        cdef int32_t first = rows[found.start], last = rows[found.stop - 1]
        cdef int32_t least = min(first, last), most = max(first, last)
        cdef Py_ssize_t i
        for i in range(found.start, found.start if self.has_steps else found.stop):
            least, most = min(least, rows[i]), max(most, rows[i])
        top[0], most = least, most + self.side - 1 + self.reads_on
        if self.band_starts[most] > least or (most - least) * self.stride >= FARTHEST:
            return none
        return found

    cdef inline bint find(
        self, Range* pixels, int32_t left, int32_t right, int32_t top, int32_t bottom
    ) noexcept nogil:
        """Narrow the range to the first and last whose first tap is in that box, or to (0, 0).

        Return whether all those between are in it too. Steps run straight, so then they are.
        """
        cdef int32_t[::1] columns = self.columns, rows = self.rows
        cdef int32_t i, is_in, first = pixels.start, last = pixels.stop - 1, count = 0
        if first > last:
            pixels[0] = Range(0, 0)
            return True
        if self.has_steps and (
            (left <= min(columns[first], columns[last]))
            & (max(columns[first], columns[last]) <= right)
            & (top <= min(rows[first], rows[last]))
            & (max(rows[first], rows[last]) <= bottom)
        ):
            return True
        first, last = LONGEST_RUN, -1
        for i in range(<int32_t>pixels.start, <int32_t>pixels.stop):
            is_in = columns[i] - left | right - columns[i] | rows[i] - top | bottom - rows[i]
            is_in = ~(is_in >> 31)
            first = min(first, i & is_in | <int32_t>LONGEST_RUN & ~is_in)
            last = max(last, i | ~is_in)
            count -= is_in
        pixels[0] = Range(first, last + 1) if count else Range(0, 0)
        return count == pixels.stop - pixels.start

    cdef inline void list_offsets(
        self, uint32_t[::1] offsets, Range pixels, int32_t top
    ) noexcept nogil:
        """From row `top`. Those that fill the last vector repeat the first."""
        cdef const int32_t[::1] columns = self.columns[pixels.start:]
        cdef const int32_t[::1] rows = self.rows[pixels.start:]
        cdef uint32_t stride = self.stride, size = self.source.pixel_bytes
        cdef Py_ssize_t i, count = pixels.stop - pixels.start
        for i in range(count):
            offsets[i] = (rows[i] - top) * stride + columns[i] * size
        for i in range(VECTOR_BYTES // 4):
            offsets[count + i] = (rows[0] - top) * stride + columns[0] * size


cdef inline void step(
    int32_t[::1] firsts,
    float[::1] fractions,
    const int32_t[::1] steps,
    double start,
    Py_ssize_t count,
    bint has_fractions,
) noexcept nogil:
    cdef int64_t fixed = <int64_t>rint(start * <int>ONE)
    cdef int32_t whole = fixed >> FRACTION_BITS, part = fixed & ONE - 1
    cdef Py_ssize_t i
    for i in range(count + 7 & -8):
        firsts[i] = whole + (part + steps[i] >> FRACTION_BITS)
        if has_fractions:
            fractions[i] = fraction(part + steps[i])


cdef inline Py_ssize_t drift(double slope, double depth) noexcept nogil:
    return <Py_ssize_t>(slope / depth * <int>ROWS_AHEAD) if fabs(slope) < 8 * fabs(depth) else 0


cdef inline double within_reach(double position) noexcept nogil:
    """NaN too, which is a point on the horizon."""
    position = position if position > -<double>FARTHEST else -<double>FARTHEST
    return position if position < <double>FARTHEST else <double>FARTHEST


cdef inline void split(
    int32_t[::1] firsts,
    float[::1] fractions,
    const double* positions,
    Py_ssize_t count,
    bint has_fractions,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double whole
    for i in range(count):
        whole = floor(positions[i])
        firsts[i] = <int32_t>whole
        if has_fractions:
            fractions[i] = fraction(<int32_t>((positions[i] - whole) * <int>ONE))


cdef inline float fraction(int32_t fixed) noexcept nogil:
    return <float>(fixed & ONE - 1) * <float>(1.0 / <int>ONE)
