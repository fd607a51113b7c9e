"""Make the taps of a correlation."""

cimport cython
from libc.math cimport fabs, rint
from libc.stdint cimport int64_t

from imgops._core.kernels.tiles cimport allocate, ceil_div


cdef enum:
    GROUP = 32
    VERTICAL_GROUP = 16  # the rows of a group then stay in the first cache


@cython.final
cdef class Taps(Scratch):
    def __init__(self, SumForm form, Py_ssize_t width, Py_ssize_t height, most=None):
        cdef Py_ssize_t room = width * height if most is None else most
        self.form, self.reach_across, self.reach_down = form, width // 2, height // 2
        self.taps = <Tap*>self.reserve((room + 1) * sizeof(Tap))
        self.taps[0] = Tap(0, 0, 0, 0, 0)
        self.group = VERTICAL_GROUP if width == 1 else GROUP if height == 1 else max(width, GROUP)

    cdef void add(self, int row, int column, double weight) noexcept:
        self.taps[self.count] = Tap(row, column, 0, <float>weight, weight)
        self.count += 1
        self.taps[self.count] = Tap(0, 0, 0, 0, 0)

    def quantise(self, double scale):
        """Make the fixed-point weights. Each takes on the error of the last, so their sum holds."""
        cdef Py_ssize_t i
        cdef double error = 0
        for i in range(self.count):
            error += self.taps[i].weight * scale * 32768
            self.taps[i].fixed = <int16_t>rint(error)
            error -= self.taps[i].fixed
        self.fixed_first = <int16_t>min(rint(self.first * scale * 32768 + 2 * error), 32767)

    @property
    def roundings(self):
        """The most that any sample goes through."""
        return min(self.count, self.group) + ceil_div(self.count, self.group) + 3


def of_weights(const double[:, :] weights not None, double scale):
    """Times `scale`. A weight of 0 is left out, so it spreads no NaN."""
    cdef Py_ssize_t i, height = weights.shape[0], width = weights.shape[1], cells = height * width
    cdef double opposite
    cdef bint is_symmetric = cells % 2 and weights[height // 2, width // 2]
    for i in range(cells):
        opposite = weights[height - 1 - i // width, width - 1 - i % width]
        is_symmetric &= weights[i // width, i % width] == opposite
    cdef Taps made = Taps(FOLDED if is_symmetric else PLAIN, width, height)
    made.first = weights[height // 2, width // 2] * scale if is_symmetric else 0
    for i in range(cells // 2 if is_symmetric else cells):
        if weights[i // width, i % width]:
            made.add(
                i // width - height // 2,
                i % width - width // 2,
                weights[i // width, i % width] * scale,
            )
    return made


def absolute_sum(const double[:, :] weights not None):
    cdef Py_ssize_t y, x
    cdef double total = 0
    for y in range(weights.shape[0]):
        for x in range(weights.shape[1]):
            total += fabs(weights[y, x])
    return total


def gaussian(double sigma, SumForm form, *, bint is_vertical):
    """Sampled out to four sigmas, and summing to 1."""
    cdef int i, offset, reach = <int>(4 * sigma + 0.5), side = 2 * reach + 1
    cdef Taps made = Taps(form, 1 if is_vertical else side, side if is_vertical else 1)
    cdef double[::1] heights = allocate[double](made, side)
    cdef double total = 0
    for i in range(reach):
        heights[i] = decay(0.5 * (reach - i) * (reach - i) / (sigma * sigma))
        total += 2 * heights[i]
    made.first = 1 / (total + 1)
    for i in range(reach):
        offset = i - reach
        made.add(offset * is_vertical, offset * (not is_vertical), heights[i] / (total + 1))
    return made


cdef double decay(double x) noexcept:
    """exp(-x) for x up to 32. The last bit of libc's varies with the CPU."""
    cdef double power = 1
    cdef int term, _squaring
    for term in range(18, 0, -1):
        power = 1 + power * x / (32 * term)
    for _squaring in range(5):
        power *= power
    return 1 / power


def as_pillow(const float[:, :] weights not None, float offset, bint fused):
    """Pillow adds up each row alone, and its first row of weights is the window's lowest."""
    cdef Py_ssize_t y, i, x, side = weights.shape[0]
    cdef Taps made = Taps(FUSED if fused else PLAIN, side, side)
    made.group, made.first = side, offset + 0.5
    for y in range(side):
        for i in range(side):
            x = i ^ 1 if fused and i < 2 else i  # of a·b + c·d, a compiler rounds the second
            made.add(side // 2 - y, x - side // 2, weights[y, x])
    return made


def as_scipy(const int64_t[:, :] cells, const double[:] weights, SumForm form, double first):
    """The (row, column) of each weight, in the order in which they are added."""
    cdef Py_ssize_t i, down = 0, across = 0, count = weights.shape[0]
    for i in range(count):
        down, across = max(down, abs(cells[i, 0])), max(across, abs(cells[i, 1]))
    cdef Taps made = Taps(form, 2 * across + 1, 2 * down + 1, count)
    made.first = first
    for i in range(count):
        made.add(cells[i, 0], cells[i, 1], weights[i])
    return made
