# The sRGB transfer curve (IEC 61966-2-1) on 0 to 1, continued beyond both ends.
# Its powers come from Newton's method, which vectorises and, unlike pow, rounds alike everywhere.

from libc.math cimport INFINITY, sqrt, sqrtf
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy


ctypedef fused real_t:
    float
    double


cdef inline real_t guess_inverse_root(real_t value, int degree) noexcept nogil:
    """Within 7%: a float's top 32 bits are nearly its logarithm, offset by about those of 1."""
    cdef double one = 1064866805 if real_t is float else 1072632447
    cdef int32_t top
    cdef uint64_t bits
    if real_t is float:
        memcpy(&top, &value, 4)
    else:
        memcpy(&bits, &value, 8)
        top = <int32_t>(bits >> 32)
    top = <int32_t>(<float>(one * (1 + 1.0 / degree)) - <float>top * <float>(1.0 / degree))
    if real_t is float:
        memcpy(&value, &top, 4)
    else:
        bits = <uint64_t>top << 32
        memcpy(&value, &bits, 8)
    return value


cdef inline real_t inverse_root(real_t value, int degree) noexcept nogil:
    """value ** (-1 / degree), for degree 3 or 5."""
    cdef real_t power, root = guess_inverse_root(value, degree), one = 1, part = 1.0 / degree
    cdef int _step
    for _step in range(3 if real_t is float else 5):
        power = root * root
        power = power * root if degree == 3 else power * power * root
        root += root * (one - value * power) * part
    return root


cdef inline real_t to_linear(real_t value) noexcept nogil:
    cdef real_t base = (value + <real_t>0.055) * <real_t>(1 / 1.055)
    cdef real_t root = inverse_root(max(base, <real_t>0.05), 5)
    cdef real_t curved = base * (root * root * root * base) * base
    cdef real_t straight = value * <real_t>(1 / 12.92)
    return straight if (value <= <real_t>0.04045) | (value == INFINITY) else curved


cdef inline real_t from_linear(real_t value) noexcept nogil:
    cdef real_t root = inverse_root(max(value, <real_t>0.003), 3)
    cdef real_t cube_root = root * root * value, curved
    if real_t is float:
        curved = cube_root * sqrtf(sqrtf(cube_root))
    else:
        curved = cube_root * sqrt(sqrt(cube_root))
    cdef real_t straight = value * <real_t>12.92
    curved = curved * <real_t>1.055 - <real_t>0.055
    return straight if (value <= <real_t>0.0031308) | (value == INFINITY) else curved
