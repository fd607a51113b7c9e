"""Resampling weights, computed in the order of operations that gives Pillow's, to the last bit."""

cimport cython
from libc.math cimport fabs, rint
from libc.stdint cimport int8_t, int16_t, int32_t

from imgops._core.kernels.tiles cimport allocate, allocate_rows, ceil_div, round_up
from imgops._core.kernels.views cimport clear, row_of, view_as
from imgops._core.kernels.watch cimport Watch

include "filters.pxi"


cdef enum:
    LARGEST_SHORT_WEIGHT = 127 * 256 + 127  # that two signed bytes can spell


cdef struct Sampling:
    FilterShape shape
    MathMode math_mode
    Py_ssize_t first, stop, factor  # the source samples, averaged `factor` at a time
    Py_ssize_t reduced_length
    double box_start, scale, radius, squeeze  # in reduced samples


cdef inline double centre_of(const Sampling* how, Py_ssize_t output) noexcept nogil:
    return multiply_add(output + 0.5, how.scale, how.box_start, how.math_mode)


cdef inline (Py_ssize_t, Py_ssize_t) reach(const Sampling* how, Py_ssize_t output) noexcept nogil:
    cdef double centre = centre_of(how, output)
    return (
        max(<Py_ssize_t>(centre - how.radius + 0.5), 0),
        min(<Py_ssize_t>(centre + how.radius + 0.5), how.reduced_length),
    )


cdef inline void normalised_weights(
    double[::1] weights, const Sampling* how, Py_ssize_t output, Watch watch
) noexcept nogil:
    cdef double total = 0, centre = centre_of(how, output)
    cdef Py_ssize_t i, start, stop
    start, stop = reach(how, output)
    for i in range(stop - start):
        if watch.interrupted(1):
            return
        weights[i] = how.shape.response((start + i - centre + 0.5) * how.squeeze, how.math_mode)
        total += weights[i]
    if total:
        for i in range(stop - start):
            weights[i] /= total


cdef inline int shorten(double[::1] weights) noexcept nogil:
    """Scale the weights so that `put` gives them 16 bits. Return by how many they lack 23."""
    cdef double largest = 0, scale = 2
    cdef Py_ssize_t i
    cdef int spare_bits = 0
    for i in range(weights.shape[0]):
        largest = max(largest, fabs(weights[i]))
    while largest * scale * (1 << 22) > LARGEST_SHORT_WEIGHT:
        scale, spare_bits = scale / 2, spare_bits + 1
    for i in range(weights.shape[0]):
        weights[i] *= scale
    return spare_bits


cdef inline void put(
    uint8_t[::1] weights, Py_ssize_t tap, double weight, WeightFormat format
) noexcept nogil:
    cdef int32_t fixed = <int32_t>(weight * (1 << 22) + (0.5 if weight >= 0 else -0.5))
    cdef int place
    if format == PILLOW_FLOAT64:
        view_as[double](weights)[tap] = weight
    elif format == FLOAT64:
        view_as[double](weights)[tap] = weight / HEADROOM
    elif format == FLOAT32:
        view_as[float](weights)[tap] = weight / HEADROOM
    elif format == WORDS:
        for place in range(2):
            view_as[int16_t](weights)[2 * tap + place] = <int16_t>rint(weight / HEADROOM * 32768)
    elif format == SPLIT_QUADS:
        view_as[int16_t](weights)[tap // 4 * 6 + tap % 2 * 2 + tap % 4 // 2] = <int16_t>fixed
        weights[tap // 4 * 12 + 8 + tap % 4] = <uint8_t>((fixed - <int16_t>fixed) >> 16)
    elif format == DIGIT_QUADS:
        for place in range(3):
            weights[tap // 4 * 12 + 4 * place + tap % 4] = <uint8_t>fixed
            fixed = (fixed - <int8_t>fixed) >> 8
    else:
        view_as[int16_t](weights)[tap // 2 * 4 + tap % 2] = <int16_t>fixed
        view_as[int16_t](weights)[tap // 2 * 4 + tap % 2 + 2] = (fixed - <int16_t>fixed) >> 16


@cython.final
cdef class WeightTable(Scratch):
    """The source samples in `region` are averaged `factor` at a time, as a reducing gap does.

    The box is measured in those reduced samples. `fused` rounds fixed-point weights as a Pillow
    does whose compiler fused multiplications with additions. `packs` is for a filter that leaves
    most samples out. `is_short` fits fixed-point weights into 16 bits, and needs a `factor` of 1.
    """

    def __init__(
        self,
        (Py_ssize_t, Py_ssize_t) region,
        Py_ssize_t factor,
        double box_start,
        double box_length,
        Py_ssize_t outputs,
        Filter filter,
        bint antialias,
        WeightFormat format,
        bint fused,
        bint packs,
        bint is_short=False,
    ):
        cdef double scale = box_length / outputs, widening = max(scale, 1.0) if antialias else 1.0
        cdef bint is_ours = is_short or format in (WORDS, FLOAT32, FLOAT64)
        cdef Sampling how = Sampling(
            shape=shape_of(filter),
            math_mode=OURS if is_ours else PILLOW_FUSED if fused else PILLOW,
            first=region[0],
            stop=region[1],
            factor=factor,
            reduced_length=ceil_div(region[1] - region[0], factor),
            box_start=box_start,
            scale=scale,
            radius=shape_of(filter).support * widening,
            squeeze=1 / widening,
        )
        self.format, self.is_short = format, is_short
        self.spare_bits = allocate[uint8_t](self, outputs)
        self.first = allocate[int64_t](self, outputs)
        self.count = allocate[int64_t](self, outputs)
        self.origins = allocate[int64_t](self, outputs * packs)
        cdef Watch watch = Watch()
        with nogil:
            place_runs(self, &how, watch)
        watch.raise_if_stopped()
        with nogil:
            align_runs(self, pack_runs(self, how.stop) if packs else how.stop)
        self.weights = allocate_rows[uint8_t](
            self, outputs, round_up(self.longest, 2) * (8 if format >= FLOAT64 else 4)
        )
        cdef Scratch temporary = Scratch()
        cdef double[::1] exact = allocate[double](temporary, self.longest)
        with nogil:
            fill_weights(self, &how, exact, watch)
        watch.raise_if_stopped()


cdef void place_runs(WeightTable table, const Sampling* how, Watch watch) noexcept nogil:
    cdef Py_ssize_t output, start, stop
    for output in range(table.first.shape[0]):
        if watch.interrupted(1):
            return
        start, stop = reach(how, output)
        # An empty box on the far edge reaches nothing, and gets one tap of no weight.
        start = min(how.first + start * how.factor, how.stop - 1)
        stop = max(min(how.first + stop * how.factor, how.stop), start + 1)
        table.first[output], table.count[output] = start, stop - start
        table.longest = max(table.longest, stop - start)


cdef Py_ssize_t pack_runs(WeightTable table, Py_ssize_t length) noexcept nogil:
    """Return the length of the row that the table is now for."""
    cdef Py_ssize_t output, outputs = table.first.shape[0]
    cdef Py_ssize_t run = 2 if table.longest <= 2 else round_up(table.longest, 4)  # to stay aligned
    if run > length:
        return length
    table.run = table.longest = run
    for output in range(outputs):
        table.origins[output] = min(table.first[output], length - run)
        table.first[output], table.count[output] = output * run, run
    return outputs * run


cdef void align_runs(WeightTable table, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t output, stop, unit = 2 if table.format == ALIGNED_PAIRS else 4
    if table.format not in (ALIGNED_PAIRS, SPLIT_QUADS, DIGIT_QUADS):
        return
    for output in range(table.first.shape[0]):
        stop = round_up(table.first[output] + table.count[output], unit)
        table.first[output] &= -unit
        table.count[output] = stop - table.first[output]
        table.longest = max(table.longest, table.count[output])
    for output in range(table.first.shape[0]):
        # Equal runs keep the branches predictable, but a split quad costs more than a wrong guess.
        if table.format != SPLIT_QUADS:
            table.count[output] = table.longest
        table.count[output] = max(table.count[output], table.longest - unit)
        table.first[output] = min(table.first[output], round_up(length, unit) - table.count[output])


cdef void fill_weights(
    WeightTable table, const Sampling* how, double[::1] exact, Watch watch
) noexcept nogil:
    cdef Py_ssize_t output, start, stop, reduced, sample, first, last, origin
    cdef uint8_t[::1] weights
    cdef double share
    for output in range(table.first.shape[0]):
        weights = row_of(table.weights, output)
        clear(weights)
        start, stop = reach(how, output)
        normalised_weights(exact, how, output, watch)
        if table.is_short:
            table.spare_bits[output] = shorten(exact[:stop - start])
        origin = table.first[output]
        if table.run:
            origin += table.origins[output] - output * table.run
        for reduced in range(start, stop):
            if watch.interrupted(how.factor):
                return
            first = how.first + reduced * how.factor
            last = min(first + how.factor, how.stop)
            share = exact[reduced - start] / (last - first)
            for sample in range(first, last):
                put(weights, sample - origin, share, table.format)
