"""Histograms of 16 bits at a time, by which percentiles of any type are found in a few passes."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.views cimport const_view_as


ctypedef fused bits_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef struct Digit:
    uint64_t sign, infinity  # the bits of each, if the type has one
    int shift


def tally(
    int64_t[:, ::1] counts not None,
    const uint64_t[::1] prefixes not None,
    const uint8_t[::1] data not None,
    Py_ssize_t first,
    Py_ssize_t step,
    int size,
    uint64_t sign,
    uint64_t infinity,
    int shift,
):
    """Count the digit at `shift` in the keys of samples of `size` bytes, skipping any not finite.

    Row i of `counts` is for the keys whose higher bits are `prefixes[i]`.
    """
    cdef Digit digit = Digit(sign, infinity, shift)
    with nogil:
        if size == 1:
            count_digits(counts, prefixes, data, first, step, digit)
        elif size == 2:
            count_digits(counts, prefixes, const_view_as[uint16_t](data), first, step, digit)
        elif size == 4:
            count_digits(counts, prefixes, const_view_as[uint32_t](data), first, step, digit)
        else:
            count_digits(counts, prefixes, const_view_as[uint64_t](data), first, step, digit)


cdef inline void count_digits(
    int64_t[:, ::1] counts,
    const uint64_t[::1] prefixes,
    const bits_t[::1] samples,
    Py_ssize_t first,
    Py_ssize_t step,
    Digit digit,
) noexcept nogil:
    cdef Py_ssize_t i, row, rows = prefixes.shape[0]
    cdef bint is_first = digit.shift + 16 >= 8 * <int>sizeof(bits_t)
    cdef bits_t bits
    cdef uint64_t key
    for i in range((samples.shape[0] - first + step - 1) // step):
        bits = samples[first + i * step]
        if digit.infinity:
            if bits & digit.infinity == digit.infinity:
                continue
            bits ^= -(bits >> 8 * sizeof(bits_t) - 1) & digit.sign - 1
        key = (bits ^ digit.sign) >> digit.shift
        if is_first:
            counts[0, key] += 1
            continue
        for row in range(rows):
            if key >> 16 == prefixes[row]:
                counts[row, key & 0xFFFF] += 1
