# Pillow stores each pass of a deep resize in the picture's own type. Here that rounding is done on
# rows of float64.

from libc.math cimport copysign, fabs
from libc.stdint cimport int32_t

from imgops._core.kernels.raster cimport FLOAT, Raster


cdef inline bint cannot_overflow(const double[::1] values, Raster like) noexcept nogil:
    """Whether they are numbers that no filter takes out of the type's range."""
    cdef double limit = 1e36 if like.kind == FLOAT else 2.0 ** 29
    cdef long long found = 0
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        found |= not fabs(values[i]) <= limit
    return not found


cdef inline bint round_as_stored(double[::1] values, Raster like, bint wraps) noexcept nogil:
    """Return False if one became -0, which a pass of one tap would not keep.

    With `wraps`, only the high byte of a 16-bit value saturates.
    """
    cdef Py_ssize_t i
    cdef int32_t whole, low_bits = 0xFF if wraps else 0
    cdef long long vanishes = 0
    if like.kind == FLOAT:
        for i in range(values.shape[0]):
            vanishes |= (values[i] < 0) & (values[i] >= -(2.0 ** -150))
            values[i] = <float>values[i]
    elif like.sample_bytes == 4:
        for i in range(values.shape[0]):
            values[i] = <int32_t>min(max(values[i] + copysign(0.5, values[i]), -2e9), 2e9)
    else:
        for i in range(values.shape[0]):
            whole = max(<int32_t>(values[i] + 0.5), 0)
            values[i] = whole if whole <= 0xFFFF else 0xFFFF - (~whole & low_bits)
    return not vanishes
