# For each output along one axis, the run of source samples that it sums, and their weights.

from libc.stdint cimport int64_t, uint8_t

from imgops._core.kernels.tiles cimport Scratch


cdef enum:
    # Words and floats are divided by this. Their magnitudes then add up to less than 1, so no sum
    # of finite samples overflows.
    HEADROOM = 2


cpdef enum WeightFormat:
    PAIRS  # of fixed-point weights: WeightPair
    ALIGNED_PAIRS  # the same, with every run starting on an even sample, and all equally long
    SPLIT_QUADS  # the WeightGroup of AVX2, aligned likewise to four samples
    DIGIT_QUADS  # and that of VNNI
    WORDS  # of 15 fractional bits, each twice over
    FLOAT32
    FLOAT64
    PILLOW_FLOAT64  # Pillow's own weights, with no headroom


cdef class WeightTable(Scratch):
    cdef int64_t[::1] first, count
    cdef uint8_t[:, ::1] weights  # a row for each output, in the table's format
    cdef readonly Py_ssize_t longest
    # If `run` is not 0, the table is for a packed row: so many samples from each of the origins.
    cdef Py_ssize_t run
    cdef int64_t[::1] origins
    cdef WeightFormat format
    # An output's short weights have 23 fractional bits, less its `spare_bits`.
    cdef bint is_short
    cdef uint8_t[::1] spare_bits
