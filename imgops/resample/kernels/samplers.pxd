# The weighted sums of a warp's windows: across each line of a window, and then down the lines.

from libc.stdint cimport uint8_t, uint32_t

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add_reals, any_bit, bit_or, either_is_nan, in_register, multiply_reals, splat,
    splat_real, vec
)
from imgops._core.kernels.simd.memory cimport load, load_spread, scatter_blocks, store
from imgops._core.kernels.views cimport const_borrow, from_byte

from .pairs cimport APART, BLOCK, PACKED, ZIPPED, Gathering, Pair, gather_pairs, offsets_per_block


cdef struct Sampling:
    int side, work_bytes
    Py_ssize_t channels, pixel_bytes
    bint is_packed
    const uint8_t* weights  # a row for each tap across, and then for each down
    Py_ssize_t weights_pitch
    const uint8_t* orders  # for packed integers,
    float gain  # and what undoes their scaling


cdef struct Windows:
    const uint8_t* data
    Py_ssize_t length, stride  # in bytes: of the data, and from one line of a window to the next
    const uint32_t* offsets  # of each window; whole vectors of them
    Py_ssize_t start, stop  # their pixels' places in the run


cdef inline vec weights_at(
    const Sampling* how, int tap, Py_ssize_t i, bint is_grey, int size
) noexcept nogil:
    cdef const uint8_t[::1] row = const_borrow(
        how.weights + tap * how.weights_pitch, how.weights_pitch
    )
    return load(row, i * size) if is_grey else load_spread(row, i * size, size)


cdef inline bint sum_windows(
    uint8_t[::1] sums,
    Sampling how,
    Windows windows,
    Py_ssize_t start,
    Gathering gathering,
    int unit_bytes,
    int side,
    int size,
) noexcept nogil:
    """Of the block of channels that starts at that byte of a pixel."""
    cdef const uint8_t[::1] data = const_borrow(windows.data + start, windows.length - start)
    cdef int line, tap, step = offsets_per_block(gathering, unit_bytes)
    cdef Py_ssize_t at = 0, count = windows.stop - windows.start, floats = how.channels * size
    cdef const uint32_t[::1] offsets = const_borrow(windows.offsets, count + VECTOR_BYTES // 4)
    cdef const uint8_t[::1] shuffles = const_borrow(how.orders, 2 * VECTOR_BYTES)
    cdef Pair pair, orders = Pair(load(shuffles, 0), load(shuffles, VECTOR_BYTES))
    cdef vec part, total, nans = splat(0, 4)
    cdef vec across[4]
    while at < count:
        for tap in range(side):
            across[tap] = weights_at(&how, tap, windows.start + at, step > 1, size)
        for line in range(side):
            for tap in range(side // 2):
                pair = gather_pairs(
                    from_byte(data, line * windows.stride + 2 * tap * how.pixel_bytes), offsets, at,
                    how.pixel_bytes, orders, gathering, unit_bytes,
                )
                pair.near = multiply_reals(pair.near, across[2 * tap], size)
                part = add_reals(part, pair.near, size) if tap else pair.near
                part = add_reals(part, multiply_reals(pair.far, across[2 * tap + 1], size), size)
            part = multiply_reals(
                part, weights_at(&how, side + line, windows.start + at, step > 1, size), size
            )
            total = in_register(add_reals(total, part, size) if line else part)
        if gathering == PACKED:
            total = multiply_reals(total, splat_real(how.gain, 4), 4)
        else:
            nans = bit_or(nans, either_is_nan(total, total, size))
        if step > 1:
            store(sums, (windows.start + at) * size, total)
        else:
            scatter_blocks(sums, (windows.start + at) * floats + start, floats, total)
        at += step * VECTOR_BYTES // BLOCK
    return gathering != PACKED and any_bit(nans)


cdef inline bint sample_with(
    uint8_t[::1] sums, const Sampling* how, const Windows* windows, int side
) noexcept nogil:
    cdef Py_ssize_t block
    cdef bint has_nan = False
    if how.is_packed and how.channels == 1:
        return sum_windows(sums, how[0], windows[0], 0, PACKED, 4, side, 4)
    if how.is_packed:
        return sum_windows(sums, how[0], windows[0], 0, PACKED, BLOCK, side, 4)
    if how.channels == 1 and how.work_bytes == 4:
        return sum_windows(sums, how[0], windows[0], 0, ZIPPED, 8, side, 4)
    if how.channels == 1:
        return sum_windows(sums, how[0], windows[0], 0, ZIPPED, BLOCK, side, 8)
    # A pixel's last block may have lanes to spare. It goes first, to be partly overwritten.
    for block in reversed(range((how.pixel_bytes + BLOCK - 1) // BLOCK)):
        if how.work_bytes == 4:
            has_nan |= sum_windows(sums, how[0], windows[0], block * BLOCK, APART, BLOCK, side, 4)
        else:
            has_nan |= sum_windows(sums, how[0], windows[0], block * BLOCK, APART, BLOCK, side, 8)
    return has_nan
