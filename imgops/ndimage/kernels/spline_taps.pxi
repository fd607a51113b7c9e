# SciPy's taps along one axis, for a run of positions, computed in its order of operations.

cimport cython
from libc.math cimport fabs, floor
from libc.stdint cimport int32_t, int64_t, uint32_t

from imgops._core.kernels.borders cimport (
    CONSTANT, FILL, MIRROR, REFLECT, REPLICATE, WRAP, BorderMode, border_index
)
from imgops._core.kernels.tiles cimport Scratch, allocate, allocate_rows
from imgops._core.kernels.views cimport clear, row_of


cdef enum Mode:  # SciPy's codes
    NEAREST_MODE, WRAP_MODE, REFLECT_MODE, MIRROR_MODE, CONSTANT_MODE, GRID_WRAP, GRID_CONSTANT


cdef enum:
    RUN = 128
    NOWHERE = -(1 << 29)  # the offset of the constant; with two others added, it is still negative
    FARTHEST = 1 << 30


cdef inline double folded(double x, int64_t length, Mode mode) noexcept nogil:
    """Bring a position that lies outside nearly inside, or to -1 if its value is the constant."""
    cdef int64_t period = 2 * length - 2 if mode == MIRROR_MODE else 2 * length
    if mode == NEAREST_MODE or mode == GRID_CONSTANT or not (x < 0 or x > length - 1):
        return x
    if mode == CONSTANT_MODE:
        return -1
    if length <= 1:
        return 0
    if mode == WRAP_MODE or mode == GRID_WRAP:
        period = length - (mode == WRAP_MODE)
        if x > 0:
            return x - period * <int64_t>(x / period)
        return x + period * (<int64_t>((-x if mode == WRAP_MODE else -1 - x) / period) + 1)
    if x > 0:
        x -= period * <int64_t>(x / period)
        return x if x < length else period - x if mode == MIRROR_MODE else period - x - 1
    if mode == MIRROR_MODE:
        x += period * <int64_t>(-x / period)
        return x + period if x <= 1 - length else -x
    if x < -period:
        x += period * <int64_t>(-x / period)
    return x + period if x < -length else (1e-15 if x > -1e-15 else -x) - 1


@cython.final
@cython.internal
cdef class AxisTaps:
    """Of an axis whose samples lie `stride` apart. The source has under 2²⁹ samples."""

    cdef int order
    cdef Mode mode
    cdef BorderMode border  # for the taps of a position that has been folded
    cdef int32_t length, stride
    cdef double[::1] positions  # which the kernel fills
    cdef int32_t[:, ::1] offsets  # [tap, i]
    cdef double[:, ::1] weights
    cdef int32_t[::1] starts, is_constant
    cdef bint has_constants  # results that are the constant,
    cdef bint has_constant_taps  # and taps that are
    cdef bint is_undefined  # SciPy would cast a position that no integer holds

    def __init__(self, Scratch owner, int order, Mode mode, int32_t length, int32_t stride):
        self.order, self.mode, self.length, self.stride = order, mode, length, stride
        self.border = (
            REPLICATE if mode == NEAREST_MODE
            else REFLECT if mode == REFLECT_MODE
            else WRAP if mode == GRID_WRAP
            else CONSTANT if mode == GRID_CONSTANT
            else MIRROR
        )
        self.positions = allocate[double](owner, RUN)
        self.starts = allocate[int32_t](owner, RUN)
        self.is_constant = allocate[int32_t](owner, RUN)
        self.offsets = allocate_rows[int32_t](owner, order + 1, RUN)
        self.weights = allocate_rows[double](owner, order + 1, RUN)
        self.weights[:] = 0  # the last vector's spare lanes are summed too
        clear(self.is_constant)

    cdef void locate(self, Py_ssize_t count) noexcept nogil:
        """Find the taps of so many positions."""
        cdef double[::1] positions = self.positions
        cdef int32_t[::1] starts = self.starts, offsets = row_of(self.offsets, 0)
        cdef double whole, last = self.length - 1, rounding = 0 if self.order else 0.5
        cdef int32_t before = self.order // 2, stride = self.stride, margins = 0
        cdef int32_t last_start = self.length - 1 - self.order
        cdef int64_t outside = 0
        cdef Py_ssize_t i, tap
        if self.has_constants:
            clear(self.is_constant)
        self.has_constants = self.has_constant_taps = False
        for i in range(count):
            outside |= -<int64_t>(not (positions[i] >= 0) & (positions[i] <= last))
        if outside:
            self.fold(count)
        for i in range(count):
            whole = floor(positions[i] + rounding if not self.order else positions[i])
            starts[i] = <int32_t>whole - before
            positions[i] -= whole
            margins |= starts[i] | last_start - starts[i]
        for tap in range(self.order + 1):
            offsets = row_of(self.offsets, tap)
            for i in range(count):
                offsets[i] = <uint32_t>(starts[i] + <int32_t>tap) * stride
        for i in range(count if margins < 0 else 0):
            if not 0 <= starts[i] <= last_start:
                self.cross_edge(i)
        self.weigh(count)

    cdef inline void fold(self, Py_ssize_t count) noexcept nogil:
        cdef double[::1] positions = self.positions
        cdef int32_t[::1] is_constant = self.is_constant
        cdef double last = self.length - 1
        cdef bint is_extended = self.mode == NEAREST_MODE or self.mode == GRID_CONSTANT
        cdef Py_ssize_t i
        if self.mode == CONSTANT_MODE:
            self.has_constants = True
            for i in range(count):
                is_constant[i] = not (positions[i] >= 0) & (positions[i] <= last)
                positions[i] = last / 2 if is_constant[i] else positions[i]
            return
        for i in range(count):
            if 0 <= positions[i] <= last:
                continue
            if fabs(positions[i]) < FARTHEST:
                positions[i] = folded(positions[i], self.length, self.mode)
                self.is_undefined |= not (is_extended or positions[i] > -1)
            elif positions[i] != positions[i] and not is_extended:
                positions[i], is_constant[i], self.has_constants = 0, True, True
            else:
                positions[i], self.is_undefined = 0, True

    cdef inline void cross_edge(self, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t tap, index
        for tap in range(self.order + 1):
            index = border_index(self.starts[i] + tap, self.length, self.border)
            self.offsets[tap, i] = NOWHERE if index == FILL else index * self.stride
            self.has_constant_taps |= index == FILL

    cdef inline void weigh(self, Py_ssize_t count) noexcept nogil:
        """By the B-spline of the order. The last weight is what the others leave of 1."""
        cdef double[::1] fractions = self.positions
        cdef double[::1] a = row_of(self.weights, 0), b = a, c = a, d = a
        cdef double t, rest, first, second, third
        cdef Py_ssize_t i
        if self.order == 1:
            b = row_of(self.weights, 1)
            for i in range(count):
                a[i], b[i] = 1 - fractions[i], 1 - (1 - fractions[i])
        elif self.order == 3:
            b, c, d = row_of(self.weights, 1), row_of(self.weights, 2), row_of(self.weights, 3)
            for i in range(count):
                t, rest = fractions[i], 1 - fractions[i]
                first = rest * rest * rest / 6
                second = (t * t * (t - 2) * 3 + 4) / 6
                third = (rest * rest * (rest - 2) * 3 + 4) / 6
                a[i], b[i], c[i], d[i] = first, second, third, 1 - first - second - third
