# Two copies that memcpy does badly.

from libc.stdint cimport uint8_t, uintptr_t
from libc.string cimport memcpy

from .simd cimport VECTOR_BYTES
from .simd.memory cimport load, prefetch, store, store_streaming
from .tiles cimport CACHE_LINE
from .views cimport copy


cdef inline void copy_bytes(
    uint8_t[::1] target, Py_ssize_t to, const uint8_t[::1] source, Py_ssize_t at, Py_ssize_t count
) noexcept nogil:
    """A copy of a run too short to be worth a call. The last piece overlaps the others."""
    cdef Py_ssize_t i
    <void>&target[to + count - 1]
    <void>&source[at + count - 1]
    if count >= VECTOR_BYTES:
        for i in range((count - 1) // VECTOR_BYTES):
            store(target, to + i * VECTOR_BYTES, load(source, at + i * VECTOR_BYTES))
        store(target, to + count - VECTOR_BYTES, load(source, at + count - VECTOR_BYTES))
    elif count >= 32:
        copy_ends(&target[to], &source[at], count, 32)
    elif count >= 16:
        copy_ends(&target[to], &source[at], count, 16)
    elif count >= 8:
        copy_ends(&target[to], &source[at], count, 8)
    elif count >= 4:
        copy_ends(&target[to], &source[at], count, 4)
    elif count >= 2:
        copy_ends(&target[to], &source[at], count, 2)
    else:
        target[to] = source[at]


cdef inline void copy_ends(
    uint8_t* target, const uint8_t* source, Py_ssize_t count, Py_ssize_t end
) noexcept nogil:
    memcpy(target, source, end)
    if count > end:
        memcpy(target + count - end, source + count - end, end)


cdef inline void stream_bytes(uint8_t[::1] target, const uint8_t[::1] source) noexcept nogil:
    """A copy that writes past the cache. The tile must end with streaming_fence."""
    # Only whole lines are streamed: mixing plain stores into one is several times slower.
    cdef int _vector
    cdef Py_ssize_t done = min(<Py_ssize_t>(-<uintptr_t>&target[0] % CACHE_LINE), source.shape[0])
    # The ends wait for their lines. The next run is often adjacent.
    prefetch(target, 2 * source.shape[0] - 1)
    copy(target, source[:done])
    while done + CACHE_LINE <= source.shape[0]:
        for _vector in range(CACHE_LINE // VECTOR_BYTES):
            store_streaming(target, done, load(source, done))
            done += VECTOR_BYTES
    copy(target[done:], source[done:])
