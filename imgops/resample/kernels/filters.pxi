# The resampling filters, in the order of operations that gives Pillow's values, to the last bit.
# The Magic Kernel Sharp filters are John Costella's.

from libc.math cimport M_PI, cos, fabs, fma, rint, sin


cpdef enum Filter:  # Pillow's constants, but for the first
    NEAREST_FLOOR = -1
    NEAREST = 0
    LANCZOS = 1
    BILINEAR = 2
    BICUBIC = 3
    BOX = 4
    HAMMING = 5
    MKS2013 = 6
    MKS2021 = 7


cdef enum MathMode:
    OURS  # float64 throughout, and the same on every CPU
    PILLOW  # libc's sines, and two constants in float32
    PILLOW_FUSED  # the same, as compiled for aarch64, where some products are not rounded


cdef inline double multiply_add(double a, double b, double c, MathMode how) noexcept nogil:
    return fma(a, b, c) if how == PILLOW_FUSED else a * b + c


cdef struct FilterShape:
    double (*response)(double x, MathMode how) noexcept nogil
    double support  # the response is 0 beyond this distance
    bint has_negative_lobes


cdef FilterShape shape_of(Filter filter) noexcept:
    if filter == LANCZOS:
        return FilterShape(lanczos, 3, True)
    if filter == BILINEAR:
        return FilterShape(bilinear, 1, False)
    if filter == BICUBIC:
        return FilterShape(bicubic, 2, True)
    if filter == BOX:
        return FilterShape(box, 0.5, False)
    if filter == HAMMING:
        return FilterShape(hamming, 1, False)
    if filter == MKS2013:
        return FilterShape(mks2013, 2.5, True)
    if filter == MKS2021:
        return FilterShape(mks2021, 4.5, True)
    return FilterShape(box, 0, False)  # the nearest filters pick pixels, and have no weights


def support(Filter filter):
    return shape_of(filter).support


def has_negative_lobes(Filter filter):
    return shape_of(filter).has_negative_lobes


cdef double box(double x, MathMode _) noexcept nogil:
    return -0.5 < x <= 0.5


cdef double bilinear(double x, MathMode _) noexcept nogil:
    return max(1 - fabs(x), 0.0)


cdef inline double portable_sin(double angle) noexcept nogil:
    """sin(angle) for a few turns at most, rounded alike on every CPU, which libc's is not."""
    # Cody and Waite's reduction: pi comes in two parts, and multiples of the first are exact.
    cdef double half_turns = rint(angle / M_PI), series = 1
    cdef double rest = angle - half_turns * 3.1415926534682512 - half_turns * 1.2154201013012384e-10
    cdef int power
    for power in range(22, 0, -2):  # Taylor's series, from its last term
        series = 1 - rest * rest * (1.0 / (power * (power + 1))) * series
    return -rest * series if <int>half_turns & 1 else rest * series


cdef inline double sinc(double x, MathMode how) noexcept nogil:
    cdef double angle = x * M_PI
    return (portable_sin(angle) if how == OURS else sin(angle)) / angle if x else 1


cdef double hamming(double x, MathMode how) noexcept nogil:
    cdef double t = fabs(x)
    if t == 0 or t >= 1:
        return t == 0
    if how == OURS:
        return sinc(t, how) * (0.54 + 0.46 * portable_sin((0.5 - t) * M_PI))
    return sinc(t, how) * multiply_add(<float>0.46, cos(t * M_PI), <float>0.54, how)


cdef double bicubic(double x, MathMode how) noexcept nogil:
    cdef double t = fabs(x)
    if t < 1:
        return multiply_add(multiply_add(1.5, t, -2.5, how) * t, t, 1, how)
    return multiply_add(multiply_add(t - 5, t, 8, how), t, -4, how) * -0.5 if t < 2 else 0


cdef double lanczos(double x, MathMode how) noexcept nogil:
    return sinc(x, how) * sinc(x / 3, how) if -3 <= x < 3 else 0


cdef double mks2013(double x, MathMode how) noexcept nogil:
    cdef double t = fabs(x)
    if t < 0.5:
        return multiply_add(-7.0 / 4, t * t, 17.0 / 16, how)
    if t < 1.5:
        return (1 - t) * (7.0 / 4 - t)
    return -1.0 / 8 * ((t - 2.5) * (t - 2.5)) if t < 2.5 else 0


cdef double mks2021(double x, MathMode how) noexcept nogil:
    cdef double t = fabs(x)
    if t < 0.5:
        return multiply_add(-239.0 / 144, t * t, 577.0 / 576, how)
    if t < 1.5:
        return 35.0 / 36 * (t - 1) * (t - 239.0 / 140)
    if t < 2.5:
        return 1.0 / 6 * (t - 2) * (65.0 / 24 - t)
    if t < 3.5:
        return 1.0 / 36 * (t - 3) * (t - 15.0 / 4)
    return -1.0 / 288 * ((t - 4.5) * (t - 4.5)) if t < 4.5 else 0
