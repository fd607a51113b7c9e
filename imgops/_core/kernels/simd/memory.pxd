# Vectors from and to memoryviews. Each function takes the index of the vector's first item, at any
# alignment, and a debug build checks both its first and its last.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from imgops._core.kernels.simd cimport VECTOR_BYTES, vec
from imgops._core.kernels.views cimport item_t


cdef extern from "simd/vector.h" nogil:
    vec _load "load"(const void* source)
    vec _load_once "load_once"(const void* source)
    vec _load_part "load_part"(const void* source, size_t nbytes)
    vec _load_spread "load_spread"(const void* source, int size)
    vec _load_halves "load_halves"(const void* source)
    vec _load_bytes_as_floats "load_bytes_as_floats"(const void* source)
    vec _gather_units "gather_units"(
        const uint8_t* source, const uint32_t* offsets, int step, int unit_bytes
    )
    void _scatter_blocks "scatter_blocks"(uint8_t* target, Py_ssize_t step, vec v)
    void _store "store"(void* target, vec v)
    void _store_part "store_part"(void* target, vec v, size_t nbytes)
    void _store_halves "store_halves"(void* target, vec floats)
    void _store_streaming "store_streaming"(void* target, vec v)
    void _prefetch "prefetch"(const void* address)
    void streaming_fence()
    # Join several shuffles of 16 bytes, each from its own start. An order of 128 gives no byte.
    void gather_16 "shuffle_16"(
        void* target, const uint8_t* source, const int64_t* starts, const uint8_t* orders, int terms
    )


cdef inline vec load(const item_t[::1] items, Py_ssize_t i) noexcept nogil:
    <void>&items[i + <Py_ssize_t>(VECTOR_BYTES // sizeof(item_t)) - 1]
    return _load(&items[i])


cdef inline vec load_once(const item_t[::1] items, Py_ssize_t i) noexcept nogil:
    """For a vector that is used several times."""
    <void>&items[i + <Py_ssize_t>(VECTOR_BYTES // sizeof(item_t)) - 1]
    return _load_once(&items[i])


cdef inline void store(item_t[::1] items, Py_ssize_t i, vec v) noexcept nogil:
    <void>&items[i + <Py_ssize_t>(VECTOR_BYTES // sizeof(item_t)) - 1]
    _store(&items[i], v)


cdef inline vec load_up_to(const item_t[::1] items, Py_ssize_t i, Py_ssize_t count) noexcept nogil:
    """At most `count` items, and at least one. The other lanes are zero."""
    if count >= <Py_ssize_t>(VECTOR_BYTES // sizeof(item_t)):
        return load(items, i)
    <void>&items[i + count - 1]
    return _load_part(&items[i], count * sizeof(item_t))


cdef inline void store_up_to(
    item_t[::1] items, Py_ssize_t i, vec v, Py_ssize_t count
) noexcept nogil:
    if count >= <Py_ssize_t>(VECTOR_BYTES // sizeof(item_t)):
        store(items, i, v)
    else:
        <void>&items[i + count - 1]
        _store_part(&items[i], v, count * sizeof(item_t))


cdef inline vec load_halves(const uint16_t[::1] halves, Py_ssize_t i) noexcept nogil:
    """One vector of floats."""
    <void>&halves[i + VECTOR_BYTES // 4 - 1]
    return _load_halves(&halves[i])


cdef inline void store_halves(uint16_t[::1] halves, Py_ssize_t i, vec floats) noexcept nogil:
    """Ties go to even."""
    <void>&halves[i + VECTOR_BYTES // 4 - 1]
    _store_halves(&halves[i], floats)


cdef inline void store_streaming(uint8_t[::1] data, Py_ssize_t i, vec v) noexcept nogil:
    """Past the cache. This one must be aligned, and is complete only after streaming_fence."""
    <void>&data[i + VECTOR_BYTES - 1]
    _store_streaming(&data[i], v)


cdef inline vec load_bytes_as_floats(const uint8_t[::1] data, Py_ssize_t i) noexcept nogil:
    <void>&data[i + VECTOR_BYTES // 4 - 1]
    return _load_bytes_as_floats(&data[i])


cdef inline vec gather_units(
    const uint8_t[::1] data, const uint32_t[::1] offsets, Py_ssize_t i, int step, int unit_bytes
) noexcept nogil:
    """Of 4, 8 or 16 bytes. The offsets of block b of 16 bytes start at offsets[i + b * step]."""
    cdef Py_ssize_t block, unit
    for block in range(VECTOR_BYTES // 16):
        for unit in range(16 // unit_bytes):
            <void>&data[offsets[i + block * step + unit] + unit_bytes - 1]
    return _gather_units(&data[0], &offsets[i], step, unit_bytes)


cdef inline vec load_spread(const uint8_t[::1] data, Py_ssize_t i, int size) noexcept nogil:
    """The first 16 bytes repeat the lane at byte i, the next 16 the lane after it, and so on."""
    <void>&data[i + VECTOR_BYTES // 16 * size - 1]
    return _load_spread(&data[i], size)


cdef inline void scatter_blocks(
    uint8_t[::1] data, Py_ssize_t i, Py_ssize_t step, vec v
) noexcept nogil:
    """Store the first 16 bytes at i, the next at i + step, and so on."""
    <void>&data[i + (VECTOR_BYTES // 16 - 1) * step + 15]
    _scatter_blocks(&data[i], step, v)


cdef inline void shuffle_16(
    uint8_t[::1] target,
    Py_ssize_t to,
    const uint8_t[::1] source,
    Py_ssize_t at,
    const uint8_t* order,
) noexcept nogil:
    """target[to + i] = source[at + order[i]], for 16 bytes."""
    cdef int64_t start = 0
    <void>&target[to + 15]
    <void>&source[at + 15]
    gather_16(&target[to], &source[at], &start, order, 1)


cdef inline void prefetch(const uint8_t[::1] data, Py_ssize_t i) noexcept nogil:
    """Only a hint, so i may lie past the end."""
    _prefetch(&data[0] + i)
