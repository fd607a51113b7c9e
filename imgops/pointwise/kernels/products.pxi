# The arithmetic of multiply, as loops over equally long runs.

from libc.math cimport NAN, floor, frexp, rint, trunc
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, any_bit, bit_or, byte_fractions, either_is_nan, look_up_bytes, multiply_reals,
    scaled_product, splat, splat_real, vec
)
from imgops._core.kernels.simd.memory cimport (
    load, load_halves, load_once, load_up_to, store, store_halves, store_up_to
)
from imgops._core.kernels.views cimport const_borrow, const_view_as, view_as


cpdef enum Rounding:
    NEAREST
    HALF_UP
    ZERO


cdef enum:
    LONGEST_SHIFT = 62
    INEXACT = -1  # the shift of a scale that integers cannot apply


cdef struct Scaling:
    double scale
    int shift, divisor  # an exact scale is 2 ** -shift, or 1 / divisor if that is not 0
    Rounding rounding
    bint wrap
    int64_t lowest, highest  # of an integer result


ctypedef fused integer_t:
    uint8_t
    int8_t
    uint16_t
    int16_t
    int32_t
    int64_t


ctypedef fused product_t:
    uint16_t
    int16_t
    uint32_t
    int32_t
    int64_t


ctypedef fused picture_t:
    uint8_t
    uint16_t


ctypedef fused real_t:
    float
    double


cdef Scaling scaling_of(double scale, Rounding rounding, bint wrap) noexcept:
    cdef Scaling how = Scaling(scale, INEXACT, 0, rounding, wrap, 0, 0)
    cdef int exponent
    if scale == 1.0 / 255 or scale == 1.0 / 65535:
        how.shift, how.divisor = 0, <int>rint(1 / scale)
    elif frexp(scale, &exponent) == 0.5 and 0 <= 1 - exponent <= LONGEST_SHIFT:
        how.shift = 1 - exponent
    return how


cdef inline product_t rescale(product_t product, Scaling how, int divisor) noexcept nogil:
    """Scale, round and clamp without leaving the product's type, so that vectors hold the most."""
    cdef int bits = 8 * sizeof(product_t), shift = how.shift & (bits - 1)
    cdef bint is_signed = <product_t>-1 < 0
    cdef product_t negative = product >> (bits - 1) if is_signed else 0
    cdef product_t step = <product_t>1 << shift, bias, to_even, to_zero
    if product_t is uint32_t and divisor == 65535:  # compilers would widen the lanes to divide
        product += 0 if how.rounding == ZERO else divisor // 2
        return (product + (product >> 16) + 1) >> 16
    if divisor:  # it is odd, so there are no ties
        bias = 0 if how.rounding == ZERO else divisor // 2
        product = <product_t>(product + (bias ^ negative) - negative) // <product_t>divisor
    else:
        to_even = how.rounding == NEAREST and shift > 0
        to_zero = step - 1 if how.rounding == ZERO else 0
        bias = 0 if how.rounding == ZERO else step // 2 - to_even
        product += bias + (<product_t>(product >> shift) & to_even) + (negative & to_zero)
        product >>= shift
    cdef product_t type_lowest = <product_t>(~<uint64_t>0 << (bits - 1)) if is_signed else 0
    cdef product_t lowest = type_lowest if how.wrap or not is_signed else how.lowest
    cdef product_t highest = <product_t>~type_lowest if how.wrap else how.highest
    return min(max(product, lowest), highest)


cdef inline int64_t exact_product(
    integer_t a, integer_t b, Scaling how, int divisor
) noexcept nogil:
    if integer_t is uint8_t:
        return rescale(<uint16_t>(a * b), how, divisor)
    elif integer_t is int8_t:
        return rescale(<int16_t>(a * b), how, divisor)
    elif integer_t is uint16_t:
        return rescale(<uint32_t>(<uint32_t>a * b), how, divisor)
    elif integer_t is int16_t:
        return rescale(<int32_t>(a * b), how, divisor)
    else:
        return rescale(<int64_t>(<int64_t>a * b), how, divisor)


cdef inline void exact_products_by(
    uint8_t[::1] out,
    const integer_t[::1] a,
    const integer_t[::1] b,
    Scaling how,
    bint to_int16,
    int divisor,
) noexcept nogil:
    cdef integer_t[::1] same = view_as[integer_t](out)
    cdef int16_t[::1] words = view_as[int16_t](out)
    cdef Py_ssize_t i
    for i in range(a.shape[0]):
        if to_int16:
            words[i] = exact_product(a[i], b[i], how, divisor)
        else:
            same[i] = exact_product(a[i], b[i], how, divisor)


cdef inline void exact_products(
    uint8_t[::1] out,
    const uint8_t[::1] a,
    const uint8_t[::1] b,
    Scaling how,
    bint to_int16,
    integer_t _,
) noexcept nogil:
    """A constant divisor becomes a multiplication."""
    cdef const integer_t[::1] first = const_view_as[integer_t](a)
    cdef const integer_t[::1] second = const_view_as[integer_t](b)
    if how.divisor == 255:
        exact_products_by(out, first, second, how, to_int16, 255)
    elif how.divisor and sizeof(integer_t) > 1:
        exact_products_by(out, first, second, how, to_int16, 65535)
    elif not how.shift and sizeof(integer_t) == 2:
        exact_products_by(out, first, second, how, to_int16, 1)
    else:
        exact_products_by(out, first, second, how, to_int16, 0)


cdef inline void blend_bytes(
    uint8_t[::1] out, const uint8_t[::1] a, const uint8_t[::1] b, Scaling how
) noexcept nogil:
    """The commonest product of all, a * b / 255, without widening the bytes."""
    cdef int bias = 0 if how.rounding == ZERO else 127
    cdef Py_ssize_t i = 0
    while i + VECTOR_BYTES <= a.shape[0]:
        store(out, i, byte_fractions(load_once(a, i), load_once(b, i), bias))
        i += VECTOR_BYTES
    if i < a.shape[0]:
        exact_products_by(out[i:], a[i:], b[i:], how, False, 255)


cdef inline void look_up(
    uint8_t[::1] out, const uint8_t[::1] a, const uint8_t* table
) noexcept nogil:
    cdef Py_ssize_t left, i = 0
    while i < a.shape[0]:
        left = a.shape[0] - i
        store_up_to(out, i, look_up_bytes(load_up_to(a, i, left), table), left)
        i += VECTOR_BYTES


cdef inline vec real_product(
    const real_t[::1] a, const real_t[::1] b, Py_ssize_t i, real_t scale, bint is_one_factor
) noexcept nogil:
    cdef int size = sizeof(real_t)
    cdef vec factors = splat_real(b[0], size) if is_one_factor else load(b, i)
    return multiply_reals(multiply_reals(load(a, i), factors, size), splat_real(scale, size), size)


cdef inline void scaled_products(
    real_t[::1] products, const real_t[::1] a, const real_t[::1] b, real_t scale, bint is_one_factor
) noexcept nogil:
    """Afterwards, and only if there is any, every NaN gets the same bits."""
    cdef Py_ssize_t i, done = 0, lanes = VECTOR_BYTES // sizeof(real_t)
    cdef vec first, second, nans = splat(0, 4)
    cdef real_t product, factor = b[0]
    cdef const real_t[::1] factors = const_borrow(&factor, 1) if is_one_factor else b
    while done + 2 * lanes <= a.shape[0]:
        first = real_product(a, factors, done, scale, is_one_factor)
        second = real_product(a, factors, done + lanes, scale, is_one_factor)
        nans = bit_or(nans, either_is_nan(first, second, sizeof(real_t)))
        store(products, done, first)
        store(products, done + lanes, second)
        done += 2 * lanes
    for i in range(done if any_bit(nans) else 0):
        products[i] = products[i] if products[i] == products[i] else <real_t>NAN
    for i in range(done, a.shape[0]):
        product = a[i] * factors[0 if is_one_factor else i] * scale
        products[i] = product if product == product else <real_t>NAN


cdef inline void real_products(
    uint8_t[::1] out, const uint8_t[::1] a, const uint8_t[::1] b, real_t scale, bint is_one_factor
) noexcept nogil:
    cdef const real_t[::1] first = const_view_as[real_t](a), second = const_view_as[real_t](b)
    if is_one_factor:
        scaled_products(view_as[real_t](out), first, second, scale, True)
    else:
        scaled_products(view_as[real_t](out), first, second, scale, False)


cdef inline Py_ssize_t half_products(
    uint16_t[::1] out, const uint16_t[::1] a, const uint16_t[::1] b, float scale
) noexcept nogil:
    """Do the whole vectors, and return how many samples that was."""
    cdef Py_ssize_t i = 0, lanes = VECTOR_BYTES // 4
    while i + lanes <= a.shape[0]:
        store_halves(out, i, scaled_product(load_halves(a, i), load_halves(b, i), scale))
        i += lanes
    return i


cdef inline void gain_products(
    picture_t[::1] out, const picture_t[::1] a, const real_t[::1] gains, double scale
) noexcept nogil:
    """Round to nearest and saturate."""
    cdef double product, highest = <picture_t>-1
    cdef Py_ssize_t i
    for i in range(a.shape[0]):
        product = <double>a[i] * gains[i] * scale
        product = product if product > 0 else 0  # NaN too
        out[i] = <picture_t><int32_t>rint(product if product < highest else highest)


cdef inline void round_to_integers(double[::1] values, Scaling how) noexcept nogil:
    """Leave whole numbers that fit in int32."""
    cdef double value, lowest = how.lowest, highest = how.highest, turn = 4294967296.0
    cdef Py_ssize_t i, count = values.shape[0]
    if how.rounding == NEAREST:
        for i in range(count):
            values[i] = rint(values[i])
    elif how.rounding == ZERO:
        for i in range(count):
            values[i] = trunc(values[i])
    else:
        for i in range(count):  # adding 0.5 first could itself round
            value = floor(values[i])
            values[i] = value + 1 if values[i] - value >= 0.5 else value
    if how.wrap:
        for i in range(count):
            value = values[i] - floor(values[i] / turn) * turn
            value = value - turn if value >= turn / 2 else value
            values[i] = value if value == value else 0
    else:
        for i in range(count):
            value = values[i] if values[i] == values[i] else 0
            values[i] = min(max(value, lowest), highest)
