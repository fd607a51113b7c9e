# For each output along one axis, the run of source samples that it sums, and their weights.

from libc.stdint cimport uint8_t


cdef enum Form:  # in the order of Form in _weights.py
    PAIRS  # WeightPair
    ALIGNED_PAIRS  # the same, with every run starting on an even sample, and all equally long
    ALIGNED_QUADS  # WeightQuad, aligned likewise to four samples
    FLOAT32
    FLOAT64


cdef struct Axis:
    Py_ssize_t* first
    Py_ssize_t* count
    uint8_t* weights
    Py_ssize_t stride  # bytes of weights for each output
    Py_ssize_t longest


cdef class Taps:
    cdef Axis axis
