# The non-zero weights of a window, in the order and the groups in which they are summed.

from libc.stdint cimport int16_t

from imgops._core.kernels.tiles cimport Scratch


cpdef enum SumForm:
    PLAIN  # first + Σ w·a, where `first` is a constant
    FUSED  # the same, each product but a group's first fused with its addition; float32 only
    FOLDED  # first·centre + Σ w·(a + b), where b lies opposite a
    OPPOSED  # first·centre + Σ w·(a - b); float64 only
    DIFFERENCES  # centre + Σ w·(a + b - 2·centre), which leaves a flat picture exactly as it is


cpdef enum StoreMode:  # how a sum becomes a sample
    OURS  # rounded, and kept within the type's range
    AS_PILLOW  # truncated and clamped, with the pixels near an edge copied
    AS_SCIPY  # cast as C does


cdef struct Tap:
    int row, column  # from the centre
    int16_t fixed  # of 15 fractional bits
    float single
    double weight


cdef class Taps(Scratch):
    cdef Tap* taps  # and an empty one after them, for loops that read ahead
    cdef readonly Py_ssize_t count
    cdef Py_ssize_t group  # the taps that are added at a time
    cdef readonly Py_ssize_t reach_across, reach_down  # from the centre
    cdef readonly SumForm form
    cdef double first
    cdef int16_t fixed_first

    cdef void add(self, int row, int column, double weight) noexcept
