# Between stored samples and the floats that a resize sums: widened, in linear light, and weighted
# by alpha, which is the last lane.

from libc.math cimport rint, rintf

from .convert cimport highest, lowest, narrow, widen
from .light cimport from_linear, light_t, to_linear
from .raster cimport FLOAT, UNSIGNED, Rows
from .simd cimport VECTOR_BYTES, load, store, times_alpha


cdef struct Treatment:
    bint linear
    bint weigh_alpha  # on the way in
    bint unweigh_alpha  # on the way out


cdef inline void change_light(
    light_t* values, Py_ssize_t count, const Rows* rows, bint to_light
) noexcept nogil:
    cdef light_t white = 1 if rows.kind == FLOAT else highest(rows), unit = 1 / white
    cdef Py_ssize_t i
    for i in range(count):
        if to_light:
            values[i] = to_linear(<light_t>(values[i] * unit))
        else:
            values[i] = from_linear(values[i]) * white


cdef inline void copy_alpha(
    light_t* target, Py_ssize_t target_step, const light_t* source, Py_ssize_t source_step,
    Py_ssize_t pixels,
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(pixels):
        target[x * target_step] = source[x * source_step]


cdef inline void change_colours_light(
    light_t* values, light_t* spare, Py_ssize_t pixels, const Rows* rows, bint alpha, bint to_light
) noexcept nogil:
    if alpha:
        copy_alpha(spare, 1, values + rows.lanes - 1, rows.lanes, pixels)
    change_light(values, pixels * rows.lanes, rows, to_light)
    if alpha:
        copy_alpha(values + rows.lanes - 1, rows.lanes, spare, 1, pixels)


cdef inline void weigh(light_t* values, Py_ssize_t pixels, Py_ssize_t lanes) noexcept nogil:
    cdef Py_ssize_t x, lane, done = 0
    if light_t is float:
        while lanes == 4 and done + VECTOR_BYTES // 16 <= pixels:
            store(values + 4 * done, times_alpha(load(values + 4 * done)))
            done += VECTOR_BYTES // 16
    for x in range(done, pixels):
        for lane in range(lanes - 1):
            values[x * lanes + lane] *= values[x * lanes + lanes - 1]


cdef inline void unweigh(
    light_t* values, Py_ssize_t pixels, Py_ssize_t lanes, const Rows* rows
) noexcept nogil:
    """Where the alpha will be stored as 0, so is the colour."""
    cdef light_t alpha, faintest = 0.5
    if rows.kind == FLOAT:
        faintest = 2.0 ** -25 if rows.sample_bytes == 2 else 0
    cdef bint clamped = rows.kind == UNSIGNED, vanishes
    cdef Py_ssize_t x, lane
    for x in range(pixels):
        alpha = values[x * lanes + lanes - 1]
        vanishes = (alpha <= faintest) & (clamped | (alpha >= -faintest))
        for lane in range(lanes - 1):
            values[x * lanes + lane] = 0 if vanishes else values[x * lanes + lane] / alpha


cdef inline void to_working(
    light_t* values,
    light_t* spare,
    const void* samples,
    Py_ssize_t pixels,
    const Rows* rows,
    Treatment how,
) noexcept nogil:
    widen(values, samples, rows, pixels * rows.lanes)
    if how.linear:
        change_colours_light(values, spare, pixels, rows, how.weigh_alpha, True)
    if how.weigh_alpha and rows.lanes == 4:
        weigh(values, pixels, 4)
    elif how.weigh_alpha:
        weigh(values, pixels, rows.lanes)


cdef inline void from_working(
    void* samples,
    light_t* values,
    light_t* spare,
    Py_ssize_t pixels,
    const Rows* rows,
    Treatment how,
) noexcept nogil:
    cdef Py_ssize_t i, count = pixels * rows.lanes
    cdef light_t value, low, high
    if how.unweigh_alpha and rows.lanes == 4:
        unweigh(values, pixels, 4, rows)
    elif how.unweigh_alpha:
        unweigh(values, pixels, rows.lanes, rows)
    if how.linear:
        change_colours_light(values, spare, pixels, rows, how.unweigh_alpha, False)
    if rows.kind != FLOAT:
        low, high = lowest(rows), highest(rows)
        for i in range(count):
            value = min(max(values[i], low), high)
            values[i] = rintf(value) if light_t is float else rint(value)
    narrow(samples, rows, values, count)
