# How an average leaves NaN out, which is known as normalised convolution.
#
# Each sample becomes a pair: itself and a weight of 1, or two zeros if it is NaN. A kernel sums the
# pairs as if there were twice the channels, and the quotient of two sums is the average of what
# was there. A premultiplied colour has its alpha for a weight.

from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport NAN

from .finite cimport magnitude, saturated
from .srgb cimport real_t


cdef inline void make_pairs(
    real_t[::1] pairs, const real_t[::1] values, real_t scale, Py_ssize_t channels, bint has_alpha
) noexcept nogil:
    """Both members are multiplied by `scale`, which therefore cancels out."""
    cdef Py_ssize_t i, x, last
    cdef real_t value, nothing = 0
    for i in range(values.shape[0]):
        value = values[i] * scale
        pairs[2 * i] = value if value == value else nothing
        pairs[2 * i + 1] = scale if value == value else nothing
    for x in range(values.shape[0] // channels if has_alpha else 0):
        last = (x + 1) * channels - 1
        for i in range(x * channels, last):
            pairs[2 * i + 1] = pairs[2 * last] if pairs[2 * i + 1] else nothing


cdef inline real_t quotient(real_t total, real_t weight, real_t too_little) noexcept nogil:
    cdef real_t limit = FLT_MAX if real_t is float else DBL_MAX
    cdef real_t mean = saturated(<real_t>(total / weight), total, limit)
    return mean if weight > too_little else <real_t>NAN


cdef inline void divide_pairs(
    real_t[::1] values,
    const real_t[::1] pairs,
    real_t least_share,
    real_t full_weight,
    Py_ssize_t channels,
    bint has_alpha,
) noexcept nogil:
    """A value needs more than `least_share` of the weight that it would have had without NaN.

    Colours come out premultiplied, as they went in.
    """
    cdef Py_ssize_t i, x, last
    cdef real_t sign, colour, limit = FLT_MAX if real_t is float else DBL_MAX
    for i in range(values.shape[0]):
        values[i] = quotient(pairs[2 * i], pairs[2 * i + 1], <real_t>(least_share * full_weight))
    for x in range(values.shape[0] // channels if has_alpha else 0):
        last = (x + 1) * channels - 1
        sign = -1 if pairs[2 * last] < 0 else 1  # a filter's ringing can make alpha negative
        for i in range(x * channels, last):
            colour = quotient(
                <real_t>(sign * pairs[2 * i]),
                <real_t>(sign * pairs[2 * i + 1]),
                <real_t>(least_share * magnitude(pairs[2 * last])),
            )
            values[i] = saturated(<real_t>(colour * values[last]), colour, limit)
