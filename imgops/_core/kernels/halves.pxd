# The one conversion between float16 and float32, for runs of any length.

from libc.stdint cimport uint16_t
from libc.string cimport memcpy, memset

from .simd cimport VECTOR_BYTES, load, load_halves, load_part, store, store_halves, store_part


cdef inline void widen_halves(
    float* floats, const uint16_t* halves, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i = 0, lanes = VECTOR_BYTES // 4
    cdef uint16_t tail[16]
    while i + lanes <= count:
        store(floats + i, load_halves(halves + i))
        i += lanes
    if i < count:
        memset(tail, 0, sizeof(tail))
        memcpy(tail, halves + i, 2 * (count - i))
        store_part(floats + i, load_halves(tail), 4 * (count - i))


cdef inline void narrow_to_halves(
    uint16_t* halves, const float* floats, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i = 0, lanes = VECTOR_BYTES // 4
    cdef uint16_t tail[16]
    while i + lanes <= count:
        store_halves(halves + i, load(floats + i))
        i += lanes
    if i < count:
        store_halves(tail, load_part(floats + i, 4 * (count - i)))
        memcpy(halves + i, tail, 2 * (count - i))
