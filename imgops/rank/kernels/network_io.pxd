# What a network's loop does besides selecting: it encodes the next two source rows, and decodes its
# results into the target. As loops of their own, these took as long as a small network.

from libc.stdint cimport uint8_t

from imgops._core.kernels.simd cimport (
    add, any_bit, bit_xor, fold_negatives, is_below, maximum, splat, vec
)
from imgops._core.kernels.simd.memory cimport load, prefetch, store
from imgops._core.kernels.views cimport borrow, const_borrow

from .keys cimport Coding


cdef struct Transfer:  # two rows in and two out, as addresses: a struct cannot hold views
    Py_ssize_t row_bytes  # at least a vector
    const uint8_t* samples[2]
    uint8_t* keys[2]
    uint8_t* results[2]
    bint prefetches
    const uint8_t* later_samples[2]
    const uint8_t* later_results[2]
    bint reads_floats, writes_floats
    vec flip_in, flip_out
    vec infinity, largest  # both without their sign bit


cdef inline void set_codings(Transfer* rows, Coding read, Coding write, int size) noexcept nogil:
    rows.reads_floats = read.infinity != 0
    rows.writes_floats = write.infinity != 0
    rows.flip_in = splat(read.flip, size)
    rows.flip_out = splat(write.flip, size)
    rows.infinity = splat(read.infinity << 1, size)
    rows.largest = splat(0, size)


cdef inline void prefetch_later_rows(const Transfer* rows, Py_ssize_t x) noexcept nogil:
    cdef int i
    for i in range(2):
        prefetch(const_borrow(rows.later_samples[i], rows.row_bytes), x)
        prefetch(const_borrow(rows.later_results[i], rows.row_bytes), x)


cdef inline void encode_vector(Transfer* rows, Py_ssize_t x, int size) noexcept nogil:
    cdef int i
    cdef vec samples[2]
    for i in range(2):
        samples[i] = load(const_borrow(rows.samples[i], rows.row_bytes), x)
    if size > 1 and rows.reads_floats:
        for i in range(2):
            rows.largest = maximum(rows.largest, add(samples[i], samples[i], size), size)
            samples[i] = fold_negatives(samples[i], size)
    for i in range(2):
        store(borrow(rows.keys[i], rows.row_bytes), x, bit_xor(samples[i], rows.flip_in))


cdef inline void decode_vector(
    const Transfer* rows, Py_ssize_t x, vec upper, vec lower, int size
) noexcept nogil:
    upper, lower = bit_xor(upper, rows.flip_out), bit_xor(lower, rows.flip_out)
    if size > 1 and rows.writes_floats:
        upper, lower = fold_negatives(upper, size), fold_negatives(lower, size)
    store(borrow(rows.results[0], rows.row_bytes), x, upper)
    store(borrow(rows.results[1], rows.row_bytes), x, lower)


cdef inline bint encoded_nan(const Transfer* rows, int size) noexcept nogil:
    return rows.reads_floats and any_bit(is_below(rows.infinity, rows.largest, size))
