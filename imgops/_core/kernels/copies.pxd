# Two copies that memcpy does badly.

from libc.stdint cimport uint8_t, uintptr_t
from libc.string cimport memcpy

from .simd cimport VECTOR_BYTES, load, store, store_streaming


cdef inline void copy_bytes(
    uint8_t* target, const uint8_t* source, Py_ssize_t count
) noexcept nogil:
    """A memcpy for runs too short to be worth a call. The last piece overlaps the others."""
    cdef Py_ssize_t i
    if count >= VECTOR_BYTES:
        for i in range((count - 1) // VECTOR_BYTES):
            store(target + i * VECTOR_BYTES, load(source + i * VECTOR_BYTES))
        store(target + count - VECTOR_BYTES, load(source + count - VECTOR_BYTES))
    elif count >= 32:
        copy_ends(target, source, count, 32)
    elif count >= 16:
        copy_ends(target, source, count, 16)
    elif count >= 8:
        copy_ends(target, source, count, 8)
    elif count >= 4:
        copy_ends(target, source, count, 4)
    elif count >= 2:
        copy_ends(target, source, count, 2)
    else:
        target[0] = source[0]


cdef inline void copy_ends(
    uint8_t* target, const uint8_t* source, Py_ssize_t count, Py_ssize_t end
) noexcept nogil:
    memcpy(target, source, end)
    if count > end:
        memcpy(target + count - end, source + count - end, end)


cdef inline void stream_bytes(
    uint8_t* target, const uint8_t* source, Py_ssize_t count
) noexcept nogil:
    """A memcpy that writes past the cache. The tile must end with streaming_fence."""
    cdef Py_ssize_t done = min(<Py_ssize_t>(-<uintptr_t>target % VECTOR_BYTES), count)
    memcpy(target, source, done)
    while done + VECTOR_BYTES <= count:
        store_streaming(target + done, load(source + done))
        done += VECTOR_BYTES
    memcpy(target + done, source + done, count - done)
