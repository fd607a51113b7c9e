# Repeat each pixel of a row: to upsample it, or to spread a mask over a picture's channels.

from libc.stdint cimport uint8_t

from .copies cimport copy_bytes
from .simd.memory cimport shuffle_16


cdef struct Repeater:
    Py_ssize_t pixel_bytes, times
    uint8_t order[16]  # for pixels of up to 16 bytes: the source of each byte of output


cdef inline Repeater repeater(Py_ssize_t pixel_bytes, Py_ssize_t times) noexcept nogil:
    cdef Repeater made
    cdef int i
    made.pixel_bytes = pixel_bytes
    made.times = times
    for i in range(16):
        made.order[i] = i // (pixel_bytes * times) * pixel_bytes + i % pixel_bytes
    return made


cdef inline void repeat_pixels(
    uint8_t[::1] target, const uint8_t[::1] source, Repeater how
) noexcept nogil:
    cdef Py_ssize_t i, size = how.pixel_bytes, repeated = size * how.times
    cdef Py_ssize_t group = 16 // repeated, filled = 16 // size * size
    cdef Py_ssize_t read = 0, written = 0
    # A shuffle may write up to 15 bytes too many, which the next one overwrites.
    if group:
        while read <= source.shape[0] - 16:
            shuffle_16(target, written, source, read, how.order)
            read += group * size
            written += group * repeated
    elif filled:
        while read <= source.shape[0] - 16 - size:
            i = 0
            while i < repeated:
                shuffle_16(target, written + i, source, read, how.order)
                i += filled
            read += size
            written += repeated
    while read < source.shape[0]:
        for i in range(how.times):
            copy_bytes(target, written + i * size, source, read, size)
        read += size
        written += repeated
