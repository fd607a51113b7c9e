# Bytes that go from the horizontal pass to the vertical one as words: int16, counted from mid grey.
#
# A word has 7 fractional bits, and 6 after the vertical pass, whose weights have headroom.

from libc.stdint cimport int16_t

from imgops._core.kernels.simd cimport (
    add, bit_and, bit_or, bytes_of_words, shift_right, splat, subtract, vec
)


cdef enum:
    WORD_BITS = 7
    MID_GREY = 128 << WORD_BITS


cdef inline vec pack_words(const vec* two) noexcept nogil:
    """The high half of each lane of two[i] becomes word i of that lane."""
    cdef vec words = bit_or(shift_right(two[0], 16), bit_and(two[1], splat(0xFFFF0000U, 4)))
    return subtract(words, splat(MID_GREY, 2), 2)


cdef inline void words_as_floats(float[::1] values, const int16_t[::1] words) noexcept nogil:
    """They are halved, as a pass in floats would leave them."""
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        values[i] = (words[i] + MID_GREY) * <float>(0.5 / (1 << WORD_BITS))


cdef inline vec round_words(vec first, vec second) noexcept nogil:
    """To bytes, after the vertical pass."""
    cdef vec offset = splat((MID_GREY >> 1) + (1 << WORD_BITS - 2), 2)
    cdef vec two[2]
    two[0], two[1] = add(first, offset, 2), add(second, offset, 2)
    return bytes_of_words(two, WORD_BITS - 1)
