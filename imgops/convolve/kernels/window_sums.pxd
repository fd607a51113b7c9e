# The sum of each run of `width` pixels in a row, without a subtraction, so that a NaN or a huge
# value reaches only the runs that hold it.
#
# Four runs of one pixel make a run of 4, four of those a run of 16, and so on. The digits of the
# width, in base 4, say how many of each to add: 13 is 1 + 4 + 4 + 4.

from libc.stdint cimport uint16_t, uint32_t

from imgops._core.kernels.simd cimport VECTOR_BYTES, add, add_reals, vec
from imgops._core.kernels.simd.memory cimport load, store


ctypedef fused sum_t:
    uint16_t  # these two wrap round
    uint32_t
    double


cdef inline void add_runs(
    sum_t[::1] target,
    const sum_t[::1] base,
    const sum_t[::1] runs,
    Py_ssize_t start,
    Py_ssize_t step,
    int count,
    Py_ssize_t length,
) noexcept nogil:
    """target[i] = base[i] + the `count` runs from runs[start + i] on. It ends on a whole vector."""
    cdef Py_ssize_t term, i = 0
    cdef vec total, run
    while i < length:
        total = load(base, i)
        for term in range(count):
            run = load(runs, start + i + term * step)
            if sum_t is double:
                total = add_reals(total, run, 8)
            else:
                total = add(total, run, sizeof(sum_t))
        store(target, i, total)
        i += VECTOR_BYTES // sizeof(sum_t)


cdef inline void add_some_runs(
    sum_t[::1] target,
    const sum_t[::1] base,
    const sum_t[::1] runs,
    Py_ssize_t start,
    Py_ssize_t step,
    int count,
    Py_ssize_t length,
) noexcept nogil:
    if count == 3:
        add_runs(target, base, runs, start, step, 3, length)
    elif count == 2:
        add_runs(target, base, runs, start, step, 2, length)
    elif count == 1:
        add_runs(target, base, runs, start, step, 1, length)
    else:
        add_runs(target, base, runs, start, step, 0, length)


cdef inline void sum_runs(
    sum_t[::1] totals,
    sum_t[::1] spare,
    const sum_t[::1] row,
    Py_ssize_t width,
    Py_ssize_t channels,
    Py_ssize_t length,
) noexcept nogil:
    """Give `length` totals. Each buffer needs a vector's room past the samples of the row."""
    cdef Py_ssize_t digit, run = 1, done = 0, padded = length + (width - 1) * channels
    cdef const sum_t[::1] runs = row, base = row
    while True:
        digit = width // run & 3
        if digit and done:
            add_some_runs(totals, base, runs, done * channels, run * channels, digit, length)
            base = totals
        elif digit and (digit * run > 1 or width == 1):  # a single pixel stays where it is
            add_some_runs(totals, runs, runs, run * channels, run * channels, digit - 1, length)
            base = totals
        done += digit * run
        if done == width:
            return
        add_runs(
            spare, runs, runs, run * channels, run * channels, 3, padded - (4 * run - 1) * channels
        )
        runs, run = spare, 4 * run
