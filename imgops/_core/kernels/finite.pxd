# Keep finite samples finite: a result beyond its type's range saturates, as an integer does.

from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport INFINITY, NAN, fabs, fabsf
from libc.stdint cimport uint8_t, uint16_t

from .convert cimport narrow
from .halves cimport narrow_to_halves
from .raster cimport Raster
from .srgb cimport real_t
from .views cimport view_as


ctypedef fused result_t:
    float
    double


cdef inline real_t magnitude(real_t value) noexcept nogil:
    return fabsf(value) if real_t is float else fabs(value)


cdef inline real_t saturated(real_t result, real_t operand, real_t limit) noexcept nogil:
    """The result within ±limit, unless its operand was already infinite."""
    cdef real_t bound = <real_t>INFINITY if magnitude(operand) == INFINITY else limit
    return min(max(result, -bound), bound)


cdef inline real_t in_range(real_t result, real_t operand, bint is_float64) noexcept nogil:
    """For the steps between. Other samples are worked on in a type with room to spare."""
    if real_t is double and is_float64:
        return saturated(result, operand, <real_t>DBL_MAX)
    return result


cdef inline bint scale_fits(
    result_t[::1] results, const real_t[::1] values, real_t gain, result_t limit
) noexcept nogil:
    """Scale the quick way, and return whether that was right."""
    cdef Py_ssize_t i
    cdef bint fits = True
    for i in range(values.shape[0]):
        results[i] = <result_t>(values[i] * gain)
        fits &= magnitude(results[i]) <= limit
    return fits


cdef inline void scale_within(
    real_t[::1] results, const real_t[::1] values, real_t gain, real_t limit
) noexcept nogil:
    cdef Py_ssize_t i
    cdef real_t result
    for i in range(values.shape[0]):
        result = saturated(<real_t>(values[i] * gain), values[i], limit)
        results[i] = result if values[i] == values[i] else <real_t>NAN


cdef inline void store_floats(
    uint8_t[::1] samples, Raster like, real_t[::1] values, real_t gain
) noexcept nogil:
    """Store the values, times the gain, as the raster's type of float."""
    cdef Py_ssize_t size = like.sample_bytes
    cdef real_t limit = 65504 if size == 2 else FLT_MAX if size == 4 else DBL_MAX
    if size == sizeof(real_t):
        if not scale_fits(view_as[real_t](samples), values, gain, limit):
            scale_within(view_as[real_t](samples), values, gain, limit)
        return
    if real_t is double and size == 4:
        if scale_fits(view_as[float](samples), values, gain, <float>FLT_MAX):
            return
    scale_within(values, values, gain, limit)
    if real_t is float:
        narrow_to_halves(view_as[uint16_t](samples), values)
    else:
        narrow(samples, like, values)
