# The one conversion between float16 and float32, for runs of any length.

from libc.stdint cimport uint16_t

from .simd cimport VECTOR_BYTES
from .simd.memory cimport load, load_halves, load_up_to, store, store_halves, store_up_to
from .views cimport borrow, clear, copy


cdef inline void widen_halves(float[::1] floats, const uint16_t[::1] halves) noexcept nogil:
    cdef Py_ssize_t i = 0, lanes = VECTOR_BYTES // 4
    cdef uint16_t room[16]
    cdef uint16_t[::1] tail = borrow(&room[0], lanes)
    while i + lanes <= halves.shape[0]:
        store(floats, i, load_halves(halves, i))
        i += lanes
    if i < halves.shape[0]:
        clear(tail)
        copy(tail, halves[i:])
        store_up_to(floats, i, load_halves(tail, 0), halves.shape[0] - i)


cdef inline void narrow_to_halves(uint16_t[::1] halves, const float[::1] floats) noexcept nogil:
    cdef Py_ssize_t i = 0, lanes = VECTOR_BYTES // 4
    cdef uint16_t room[16]
    cdef uint16_t[::1] tail = borrow(&room[0], lanes)
    while i + lanes <= floats.shape[0]:
        store_halves(halves, i, load(floats, i))
        i += lanes
    if i < floats.shape[0]:
        store_halves(tail, 0, load_up_to(floats, i, floats.shape[0] - i))
        copy(halves[i:], tail[:floats.shape[0] - i])
