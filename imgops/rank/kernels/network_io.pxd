# What a network's loop does besides selecting: it encodes the next two source rows, and decodes its
# results into the target. As loops of their own, these took as long as a small network.

from libc.stdint cimport uint8_t

from .keys cimport Coding, key_t
from .simd cimport (
    add, any_bit, bit_xor, fold_negatives, greater, is_below, load, prefetch, splat, store, vec
)


cdef struct Stream:
    Py_ssize_t last  # where a row's last vector starts; it overlaps the one before
    const uint8_t* samples[2]
    const uint8_t* later_samples[2]
    uint8_t* keys[2]
    uint8_t* results[2]
    uint8_t* later_results[2]
    bint fetches_ahead  # the later rows
    bint reads_floats, writes_floats
    vec flip_in, flip_out
    vec infinity, largest  # both without their sign bit


cdef inline void set_codings(Stream* stream, Coding read, Coding write, key_t _) noexcept nogil:
    stream.reads_floats = read.infinity != 0
    stream.writes_floats = write.infinity != 0
    stream.flip_in = splat(read.flip, sizeof(key_t))
    stream.flip_out = splat(write.flip, sizeof(key_t))
    stream.infinity = splat(read.infinity << 1, sizeof(key_t))
    stream.largest = splat(0, sizeof(key_t))


cdef inline void take_in(Stream* stream, Py_ssize_t x, key_t _) noexcept nogil:
    cdef int i, size = sizeof(key_t)
    cdef vec samples[2]
    for i in range(2):
        samples[i] = load(stream.samples[i] + x)
        if stream.fetches_ahead:
            prefetch(stream.later_samples[i] + x)
            prefetch(stream.later_results[i] + x)
    if size > 1 and stream.reads_floats:
        for i in range(2):
            stream.largest = greater(stream.largest, add(samples[i], samples[i], size), size)
            samples[i] = fold_negatives(samples[i], size)
    for i in range(2):
        store(stream.keys[i] + x, bit_xor(samples[i], stream.flip_in))


cdef inline void put_out(
    const Stream* stream, Py_ssize_t x, vec upper, vec lower, key_t _
) noexcept nogil:
    cdef int size = sizeof(key_t)
    upper, lower = bit_xor(upper, stream.flip_out), bit_xor(lower, stream.flip_out)
    if size > 1 and stream.writes_floats:
        upper, lower = fold_negatives(upper, size), fold_negatives(lower, size)
    store(stream.results[0] + x, upper)
    store(stream.results[1] + x, lower)


cdef inline bint took_nan(const Stream* stream, key_t _) noexcept nogil:
    return stream.reads_floats and any_bit(is_below(stream.infinity, stream.largest, sizeof(key_t)))
