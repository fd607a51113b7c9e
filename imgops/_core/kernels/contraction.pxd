# Only for imitating Pillow, whose compiler contracts a * b + c into one rounding wherever the
# target always has the instruction. The drop-in checks that what is installed agrees.

from libc.math cimport fma, fmaf

from .srgb cimport real_t


cdef extern from *:
    """
    #ifdef __aarch64__
    #define CONTRACTS 1
    #else
    #define CONTRACTS 0
    #endif
    """
    enum: CONTRACTS


cdef inline real_t contracted(real_t a, real_t b, real_t c) noexcept nogil:
    if not CONTRACTS:
        return a * b + c
    return fmaf(a, b, c) if real_t is float else fma(a, b, c)
