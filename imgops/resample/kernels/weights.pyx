"""Resampling weights, computed in the order of operations that gives Pillow's, to the last bit."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int8_t, int16_t, int32_t

from .filters cimport Filter, response
from .tiles cimport round_up

SUPPORTS = (0.0, 3.0, 1.0, 2.0, 0.5, 1.0, 2.5, 4.5)  # by Filter


cdef struct Sampling:
    Filter filter
    bint portable
    Py_ssize_t cells  # source samples, or groups of them
    double origin, scale, radius, squeeze


cdef inline (Py_ssize_t, Py_ssize_t) reach(const Sampling* how, Py_ssize_t output) noexcept nogil:
    cdef double centre = how.origin + (output + 0.5) * how.scale
    return (
        max(<Py_ssize_t>(centre - how.radius + 0.5), 0),
        min(<Py_ssize_t>(centre + how.radius + 0.5), how.cells),
    )


cdef void weigh(
    double* weights, const Sampling* how, Py_ssize_t output, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef double total = 0, centre = how.origin + (output + 0.5) * how.scale
    cdef Py_ssize_t i
    for i in range(stop - start):
        weights[i] = response(how.filter, (start + i - centre + 0.5) * how.squeeze, how.portable)
        total += weights[i]
    if total:
        for i in range(stop - start):
            weights[i] /= total


cdef inline void put(uint8_t* weights, Py_ssize_t tap, double weight, Form form) noexcept nogil:
    cdef int16_t* halves = <int16_t*>weights + tap // 2 * 4 + tap % 2
    cdef int8_t* digits = <int8_t*>weights + tap // 4 * 12 + tap % 4
    cdef int32_t fixed = <int32_t>(weight * (1 << 22) + (0.5 if weight >= 0 else -0.5))
    cdef int place
    if form == FLOAT64:
        (<double*>weights)[tap] = weight
    elif form == FLOAT32:
        (<float*>weights)[tap] = weight
    elif form == ALIGNED_QUADS:
        for place in range(3):
            digits[4 * place] = <int8_t>fixed
            fixed = (fixed - <int8_t>fixed) >> 8
    else:
        halves[0] = <int16_t>fixed
        halves[2] = (fixed - <int16_t>fixed) >> 16


cdef void* allocate(Py_ssize_t count, Py_ssize_t size) except NULL:
    cdef void* memory = PyMem_Calloc(count, size)
    if not memory:
        raise MemoryError(f"cannot allocate resampling weights for {count:,} samples")
    return memory


@cython.final
cdef class Taps:
    """The source samples in `region` are averaged in groups of `group`, as a reducing gap does.

    `origin` and `extent` give the box, in those groups.
    """

    def __cinit__(
        self,
        (Py_ssize_t, Py_ssize_t) region,
        Py_ssize_t group,
        double origin,
        double extent,
        Py_ssize_t outputs,
        Filter filter,
        bint antialias,
        Form form,
    ):
        cdef double scale = extent / outputs, widening = max(scale, 1.0) if antialias else 1.0
        cdef Sampling how = Sampling(
            filter=filter,
            portable=form in (FLOAT32, FLOAT64),
            cells=(region[1] - region[0] + group - 1) // group,
            origin=origin,
            scale=scale,
            radius=SUPPORTS[filter] * widening,
            squeeze=1 / widening,
        )
        cdef Axis* axis = &self.axis
        axis.first = <Py_ssize_t*>allocate(outputs, sizeof(Py_ssize_t))
        axis.count = <Py_ssize_t*>allocate(outputs, sizeof(Py_ssize_t))
        place_runs(axis, &how, outputs, region, group, form)
        axis.stride = (axis.longest + 1) // 2 * (16 if form == FLOAT64 else 8)
        axis.weights = <uint8_t*>allocate(outputs, axis.stride)

        cdef double* weights = <double*>allocate(axis.longest, sizeof(double))
        cdef Py_ssize_t output, start, stop, cell, sample, first, last
        with nogil:
            for output in range(outputs):
                start, stop = reach(&how, output)
                weigh(weights, &how, output, start, stop)
                for cell in range(start, stop):
                    first = region[0] + cell * group
                    last = min(first + group, region[1])
                    for sample in range(first, last):
                        put(
                            axis.weights + output * axis.stride,
                            sample - axis.first[output],
                            weights[cell - start] / (last - first),
                            form,
                        )
        PyMem_Free(weights)

    def __dealloc__(self):
        PyMem_Free(self.axis.first)
        PyMem_Free(self.axis.count)
        PyMem_Free(self.axis.weights)


cdef void place_runs(
    Axis* axis,
    const Sampling* how,
    Py_ssize_t outputs,
    (Py_ssize_t, Py_ssize_t) region,
    Py_ssize_t group,
    Form form,
) noexcept nogil:
    cdef Py_ssize_t output, start, stop
    cdef Py_ssize_t unit = 4 if form == ALIGNED_QUADS else 2 if form == ALIGNED_PAIRS else 1
    for output in range(outputs):
        start, stop = reach(how, output)
        # An empty box on the far edge reaches nothing, and gets one tap of no weight.
        start = min(region[0] + start * group, region[1] - 1)
        stop = max(min(region[0] + stop * group, region[1]), start + 1)
        start, stop = start - start % unit, round_up(stop, unit)
        axis.first[output], axis.count[output] = start, stop - start
        axis.longest = max(axis.longest, stop - start)
    if unit > 1:
        for output in range(outputs):
            axis.first[output] = min(axis.first[output], round_up(region[1], unit) - axis.longest)
            axis.count[output] = axis.longest
