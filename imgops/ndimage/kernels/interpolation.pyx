"""SciPy's interpolation of orders 0, 1 and 3, in two dimensions or three, to the last bit.

SciPy multiplies each tap by its weight on every axis in turn, and adds the taps in order, so the
sums do not separate. They are vectorised over a run of results instead: the taps of the run are
gathered into a row for each, and those rows are summed.

The target's rows are its first axis, and its columns all the others. The source is one long row.
"""

from libc.math cimport trunc
from libc.stdint cimport int16_t, uint8_t, uint16_t

from imgops._core.kernels.convert cimport cast_up, narrow, widen
from imgops._core.kernels.copies cimport copy_bytes
from imgops._core.kernels.raster cimport SIGNED, Raster, WritableRaster
from imgops._core.kernels.simd cimport VECTOR_BYTES, add_reals, multiply_reals, splat_real, vec
from imgops._core.kernels.simd.memory cimport load, prefetch, store
from imgops._core.kernels.tiles cimport CACHE_LINE, Kernel, Tile
from imgops._core.kernels.views cimport borrow, const_borrow, const_view_as

include "spline_taps.pxi"


ctypedef fused sample_t:
    uint8_t
    uint16_t
    int16_t
    float
    double


cdef enum:
    TILE_HEIGHT = 256
    FETCH_STEP = 8
    LANES = VECTOR_BYTES // 8
    TOGETHER = 4  # vectors of sums, each of which is one long chain of additions
    PITCH = RUN + 8  # an odd number of cache lines keeps rows of taps from competing for the cache


@cython.internal
cdef class Interpolation(Kernel):
    """`job` is a SplineJob. Its `is_undefined` byte is set if SciPy's result would be."""

    cdef Raster source
    cdef WritableRaster target
    cdef int dimensions, side, cells  # the taps along an axis; and those for one along the first
    cdef double constant, padding, lowest, highest
    cdef bint rounds
    cdef Py_ssize_t last_length  # of the target
    cdef AxisTaps first, second, third
    cdef double[:, ::1] taps  # `cells` rows for each tap of the first axis
    cdef double[:, ::1] places  # of the run's results, on the axes after the first
    cdef double[::1] sums
    cdef uint8_t[::1] is_undefined

    cdef void describe(self, job):
        self.source, self.target, self.is_undefined = job.source, job.target, job.is_undefined
        self.constant, self.padding, self.last_length = job.constant, job.padding, job.last_length
        self.rounds = job.limits is not None
        self.lowest, self.highest = job.limits or (0, 0)
        lengths = job.lengths
        self.dimensions, self.side = len(lengths), job.order + 1
        self.cells = self.side if self.dimensions == 2 else self.side * self.side
        last = lengths[2] if self.dimensions == 3 else 1
        self.first = AxisTaps(self, job.order, job.mode, lengths[0], lengths[1] * last)
        self.second = AxisTaps(self, job.order, job.mode, lengths[1], last)
        self.third = AxisTaps(self, job.order, job.mode, last, 1)
        self.taps = allocate_rows[double](self, self.side * self.cells, PITCH)
        self.places, self.sums = allocate_rows[double](self, 2, RUN), allocate[double](self, RUN)
        self.taps[:] = 0
        self.cover(self.target, min(self.target.width, <Py_ssize_t>RUN), TILE_HEIGHT)

    cdef inline void list_places(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t i, length = self.last_length if self.dimensions == 3 else 1
        cdef Py_ssize_t y = tile.left // length, x = tile.left % length
        for i in range(tile.width):
            self.places[0, i], self.places[1, i] = y, x
            x += 1
            if x == length:
                y, x = y + 1, 0

    cdef void gather(
        self, Py_ssize_t slot, const int32_t* firsts, Py_ssize_t count, bint is_one_row
    ) noexcept nogil:
        """Fill the rows of taps for offsets on the first axis: one, or one for each result."""
        cdef Py_ssize_t size = self.source.sample_bytes
        if size == 8:
            gather_cells(self, slot, firsts, count, is_one_row, <double>0)
        elif size == 4:
            gather_cells(self, slot, firsts, count, is_one_row, <float>0)
        elif size == 1:
            gather_cells(self, slot, firsts, count, is_one_row, <uint8_t>0)
        elif self.source.kind == SIGNED:
            gather_cells(self, slot, firsts, count, is_one_row, <int16_t>0)
        else:
            gather_cells(self, slot, firsts, count, is_one_row, <uint16_t>0)

    cdef void add_up(
        self, const int* slots, const double* row_weights, Py_ssize_t count
    ) noexcept nogil:
        """The first axis has its `row_weights`, or if those are NULL, weights for each result."""
        if self.side == 1:
            sum_taps(self, slots, row_weights, count, 1, 2)
        elif self.side == 2 and self.dimensions == 2:
            sum_taps(self, slots, row_weights, count, 2, 2)
        elif self.side == 2:
            sum_taps(self, slots, row_weights, count, 2, 3)
        elif self.dimensions == 2:
            sum_taps(self, slots, row_weights, count, 4, 2)
        else:
            sum_taps(self, slots, row_weights, count, 4, 3)

    cdef inline Py_ssize_t inner_offset(self, Py_ssize_t i) noexcept nogil:
        """Of a result's first tap, on the axes after the first."""
        cdef Py_ssize_t last = self.third.offsets[0, i] if self.dimensions == 3 else 0
        return self.second.offsets[0, i] + last

    cdef inline void fetch(self, Py_ssize_t offset) noexcept nogil:
        """What a run reads of a row is too short for the CPU to foresee."""
        prefetch(self.source.row(0, 0, 0, 1), offset * self.source.sample_bytes)

    cdef inline void put_constants(self, AxisTaps axis, Py_ssize_t count) noexcept nogil:
        cdef double[::1] sums = self.sums
        cdef int32_t[::1] is_constant = axis.is_constant
        cdef double constant = self.constant
        cdef Py_ssize_t i
        for i in range(count if axis.has_constants else 0):
            sums[i] = constant if is_constant[i] else sums[i]

    cdef void write_row(self, Tile tile, Py_ssize_t y) noexcept nogil:
        """An integer is rounded half away from zero, and clamped."""
        cdef uint8_t[::1] row = self.target.writable_row(0, y, tile.left, tile.width)
        cdef double[::1] sums = borrow(&self.sums[0], tile.width)
        cdef double value, lowest = self.lowest, highest = self.highest
        cdef int64_t nans = 0
        cdef Py_ssize_t i
        self.put_constants(self.second, tile.width)
        self.put_constants(self.third, tile.width)
        for i in range(tile.width if self.rounds else 0):
            value = sums[i] + (0.5 if sums[i] > 0 else -0.5)
            nans |= -<int64_t>(value != value)
            value = value if value > lowest else lowest
            sums[i] = trunc(value if value < highest else highest)
        if nans or self.first.is_undefined or self.second.is_undefined or self.third.is_undefined:
            self.is_undefined[0] = True
            self.first.is_undefined = self.second.is_undefined = self.third.is_undefined = False
        narrow(row, self.target, sums)
        row = self.target.writable_row(0, min(y + 4, self.target.height - 1), tile.left, tile.width)
        for i in range(row.shape[0] // CACHE_LINE + 1):
            prefetch(row, i * CACHE_LINE)


cdef inline void gather_cells(
    Interpolation kernel,
    Py_ssize_t slot,
    const int32_t* firsts,
    Py_ssize_t count,
    bint is_one_row,
    sample_t _,
) noexcept nogil:
    cdef const uint8_t[::1] data = kernel.source.row(0, 0, 0, kernel.source.width)
    cdef const sample_t[::1] samples = const_view_as[sample_t](data)
    cdef const int32_t[::1] outer = const_borrow(firsts, 1 if is_one_row else count)
    cdef int32_t[::1] middle = row_of(kernel.second.offsets, 0), inner = middle
    cdef double[::1] taps = row_of(kernel.taps, 0)
    cdef int32_t offsets[RUN]
    cdef sample_t picked[RUN]
    cdef uint8_t[::1] room = borrow(<uint8_t*>picked, sizeof(picked))
    cdef int32_t first = firsts[0]
    cdef double constant = kernel.constant
    cdef Py_ssize_t line, tap, i, j, size = sizeof(sample_t), row = slot * kernel.cells
    cdef bint has_constant_taps = (
        kernel.first.has_constant_taps
        or kernel.second.has_constant_taps
        or (kernel.dimensions == 3 and kernel.third.has_constant_taps)
    )
    for line in range(kernel.side):
        for tap in range(kernel.side if kernel.dimensions == 3 else 1):
            middle, inner = row_of(kernel.second.offsets, line), row_of(kernel.third.offsets, tap)
            taps, row = row_of(kernel.taps, row), row + 1
            for i in range(count):
                offsets[i] = (first if is_one_row else outer[i]) + middle[i]
            for i in range(count if kernel.dimensions == 3 else 0):
                offsets[i] += inner[i]
            if has_constant_taps:
                for i in range(count):
                    taps[i] = constant if offsets[i] < 0 else samples[offsets[i]]
                continue
            if sample_t is double:
                room = borrow(<uint8_t*>&taps[0], sizeof(picked))
            # As bytes, since GCC's imitation of a vector gather is slower than single loads.
            for i in range(count // 4):
                for j in range(4):
                    copy_bytes(room, (4 * i + j) * size, data, offsets[4 * i + j] * size, size)
            for i in range(count // 4 * 4, count):
                copy_bytes(room, i * size, data, offsets[i] * size, size)
            if sample_t is not double:
                cast_up(taps, const_borrow(&picked[0], count))


cdef inline void sum_taps(
    Interpolation kernel,
    const int* slots,
    const double* row_weights,
    Py_ssize_t count,
    int side,
    int dimensions,
) noexcept nogil:
    cdef double[:, ::1] taps = kernel.taps, outer = kernel.first.weights
    cdef double[:, ::1] middle = kernel.second.weights, inner = kernel.third.weights
    cdef double[::1] sums = kernel.sums
    cdef Py_ssize_t a, b, c, i, row, x = 0
    cdef vec term
    cdef vec[TOGETHER] totals, weights
    while x < count:
        for i in range(<int>TOGETHER):
            totals[i] = splat_real(0, 8)
        for a in range(side):
            row = slots[a] * kernel.cells
            for i in range(<int>TOGETHER):
                if row_weights:
                    weights[i] = splat_real(row_weights[a], 8)
                else:
                    weights[i] = load(row_of(outer, a), x + i * LANES)
            for b in range(side):
                for c in range(side if dimensions == 3 else 1):
                    for i in range(<int>TOGETHER):
                        term = load(row_of(taps, row), x + i * LANES)
                        if side > 1:
                            term = multiply_reals(term, weights[i], 8)
                            term = multiply_reals(term, load(row_of(middle, b), x + i * LANES), 8)
                        if dimensions == 3:
                            term = multiply_reals(term, load(row_of(inner, c), x + i * LANES), 8)
                        totals[i] = add_reals(totals[i], term, 8)
                    row += 1
        for i in range(<int>TOGETHER):
            store(sums, x + i * LANES, totals[i])
        x += TOGETHER * LANES


@cython.final
cdef class ZoomShift(Interpolation):
    """Each axis is shifted and then zoomed on its own, so the next row reuses most of its taps.

    `zooms` is None for a plain shift. With `grid_mode`, they apply to the edges of the samples.
    """

    cdef double[3] zooms, shifts
    cdef double half

    def __init__(self, job, zooms, shifts, bint grid_mode):
        self.describe(job)
        self.zooms, self.shifts = [*(zooms or ()), 1, 1, 1][:3], [*(shifts or ()), 0, 0, 0][:3]
        self.half = 0.5 if zooms and grid_mode else 0

    cdef inline double position(self, int axis, double place) noexcept nogil:
        return (place + self.shifts[axis] + self.half) * self.zooms[axis] - self.half + self.padding

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t i, count, top = tile.top
        cdef int32_t held[4]  # the offset on the first axis of each slot's taps
        self.list_places(tile)
        for i in range(tile.width):
            self.second.positions[i] = self.position(1, self.places[0, i])
            self.third.positions[i] = self.position(2, self.places[1, i])
        self.second.locate(tile.width)
        self.third.locate(tile.width if self.dimensions == 3 else 0)
        held[0] = held[1] = held[2] = held[3] = -1
        while top < tile.top + tile.height:
            count = min(tile.top + tile.height - top, <Py_ssize_t>RUN)
            for i in range(count):
                self.first.positions[i] = self.position(0, top + i)
            self.first.locate(count)
            for i in range(count):
                if self.watch.interrupted(8 * tile.width * self.cells):
                    return
                if self.first.is_constant[i]:
                    self.sums[:] = self.constant
                else:
                    self.sum_row(i, count, held, tile.width)
                self.write_row(tile, top + i)
            top += count

    cdef inline void sum_row(
        self, Py_ssize_t i, Py_ssize_t rows, int32_t* held, Py_ssize_t count
    ) noexcept nogil:
        cdef int slots[4]
        cdef double weights[4]
        cdef Py_ssize_t tap, slot, later, j
        for tap in range(self.side):
            slot = slots[tap] = self.first.starts[i] + tap & self.side - 1
            weights[tap] = self.first.weights[tap, i]
            if held[slot] != self.first.offsets[tap, i]:
                held[slot] = self.first.offsets[tap, i]
                later = self.first.offsets[tap, min(i + 3, rows - 1)]
                for j in range(count // FETCH_STEP + 1):
                    self.fetch(later + self.inner_offset(min(j * FETCH_STEP, count - 1)))
                self.gather(slot, &held[slot], count, True)
        self.add_up(slots, weights, count)


@cython.final
cdef class Transform(Interpolation):
    """Each result has a position of its own: in a plane of `coordinates` for each axis, or else by
    the matrix, whose last column is the offset. SciPy adds that first from version 1.16 on.
    """

    cdef Raster coordinates
    cdef double[:, ::1] matrix
    cdef bint adds_offset_first

    def __init__(self, job, Raster coordinates, matrix, bint adds_offset_first):
        self.describe(job)
        self.coordinates, self.adds_offset_first = coordinates, adds_offset_first
        self.matrix = allocate_rows[double](self, 3, 4)
        self.matrix[:] = 0
        for axis, (*slopes, offset) in enumerate(matrix or ()):
            self.matrix[axis, 3] = offset
            for column, slope in enumerate(slopes):
                self.matrix[axis, column] = slope

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef int[4] slots = [0, 1, 2, 3]
        cdef Py_ssize_t y, tap, i, offset
        cdef Py_ssize_t before[RUN]
        self.list_places(tile)
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(8 * tile.width * self.cells):
                return
            self.locate(self.first, 0, tile, y)
            self.locate(self.second, 1, tile, y)
            if self.dimensions == 3:
                self.locate(self.third, 2, tile, y)
            for i in range(0, tile.width, 4):  # the next rows will probably go on as this one did
                offset = self.first.offsets[self.side - 1, i] + self.inner_offset(i)
                self.fetch(offset + 4 * (offset - before[i] if y > tile.top else 0))
                before[i] = offset
            for tap in range(self.side):
                self.gather(tap, &self.first.offsets[tap, 0], tile.width, False)
            self.add_up(slots, NULL, tile.width)
            self.put_constants(self.first, tile.width)
            self.write_row(tile, y)

    cdef void locate(self, AxisTaps taps, int axis, Tile tile, Py_ssize_t y) noexcept nogil:
        cdef double[::1] positions = borrow(&taps.positions[0], tile.width)
        cdef double[::1] second = row_of(self.places, 0), third = row_of(self.places, 1)
        cdef double[::1] m = row_of(self.matrix, axis)
        cdef double early = m[3] if self.adds_offset_first else 0, late = m[3] - early
        cdef double start = early + y * m[0], slope = m[1], last_slope = m[2]
        cdef double padding = self.padding
        cdef Py_ssize_t i
        if self.coordinates is None:
            for i in range(tile.width):
                positions[i] = start + second[i] * slope + third[i] * last_slope + late + padding
        else:
            widen(positions, self.coordinates.row(axis, y, tile.left, tile.width), self.coordinates)
            for i in range(tile.width):
                positions[i] += padding
        taps.locate(tile.width)
