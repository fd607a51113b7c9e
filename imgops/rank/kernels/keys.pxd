# Rank kernels compare keys: unsigned integers in the order of the samples they stand for.
# A signed integer flips its sign bit; a negative float flips its other bits too.
# Reading a row as keys also pads it, so no kernel tests for a border.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .raster cimport FLOAT, UNSIGNED, Rows, pixel_at
from .tiles cimport Tile
from .window cimport Window, border_index


ctypedef fused key_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef struct Coding:
    uint64_t flip
    uint64_t infinity  # its bits, or 0 for integers
    uint64_t nan_key


cdef inline Coding ascending(const Rows* rows) noexcept nogil:
    """Keys that rise with the samples, NaN last."""
    cdef uint64_t sign = <uint64_t>1 << (8 * rows.sample_bytes - 1)
    cdef int mantissa = 10 if rows.sample_bytes == 2 else 23 if rows.sample_bytes == 4 else 52
    return Coding(
        flip=0 if rows.kind == UNSIGNED else sign,
        infinity=(sign - 1) >> mantissa << mantissa if rows.kind == FLOAT else 0,
        nan_key=sign | (sign - 1),
    )


cdef inline key_t magnitude(key_t bits) noexcept nogil:
    return <key_t>(bits << 1) >> 1


cdef inline key_t fold_negative(key_t bits) noexcept nogil:
    return bits ^ (<key_t>-(bits >> (8 * sizeof(key_t) - 1)) >> 1)


cdef inline bint encode(
    key_t* keys, const key_t* samples, Py_ssize_t step, Py_ssize_t count, Coding coding
) noexcept nogil:
    """Encode every `step`th sample, and return whether any was NaN."""
    cdef key_t flip = coding.flip, infinity = coding.infinity, largest = 0
    cdef Py_ssize_t i
    if sizeof(key_t) == 1 or not infinity:
        for i in range(count):
            keys[i] = samples[i * step] ^ flip
        return False
    for i in range(count):
        keys[i] = fold_negative(samples[i * step]) ^ flip
        largest = max(largest, magnitude(samples[i * step]))
    if largest <= infinity:
        return False
    for i in range(count):
        keys[i] = <key_t>coding.nan_key if magnitude(samples[i * step]) > infinity else keys[i]
    return True


cdef inline void decode(
    key_t* samples, Py_ssize_t step, const key_t* keys, Py_ssize_t count, Coding coding
) noexcept nogil:
    cdef key_t flip = coding.flip, nan_key = coding.nan_key
    cdef key_t quiet_nan = coding.infinity | coding.infinity >> 1
    cdef Py_ssize_t i
    if sizeof(key_t) == 1 or not coding.infinity:
        for i in range(count):
            samples[i * step] = keys[i] ^ flip
    else:
        for i in range(count):
            samples[i * step] = (
                quiet_nan if keys[i] == nan_key else fold_negative(<key_t>(keys[i] ^ flip))
            )


cdef enum:
    ALL_LANES = -1


cdef inline const uint8_t* source_row(
    const Window* window, Tile tile, Py_ssize_t row
) noexcept nogil:
    """Row 0 is the top of the tile's first window. A row of the constant border is NULL."""
    cdef Py_ssize_t y = tile.top + row - (window.height >> 1)
    y = border_index(y, window.source.height, window.border)
    return pixel_at(&window.source, tile.plane, y, 0) if y >= 0 else NULL


cdef inline bint read_columns(
    key_t* keys,
    const Window* window,
    Coding coding,
    const uint8_t* row,
    Py_ssize_t x,
    Py_ssize_t stop,
    Py_ssize_t lane,
) noexcept nogil:
    """Read one lane, or all, of the pixels from x to stop. Return whether any is NaN."""
    cdef const Rows* source = &window.source
    cdef Py_ssize_t run, column, lanes = source.lanes if lane == ALL_LANES else 1
    cdef const key_t* samples = <const key_t*>row + max(lane, 0) if row else NULL
    cdef key_t fill = window.fill
    cdef bint found_nan = False
    while x < stop:
        column = border_index(x, source.width, window.border)
        run = min(stop, source.width) - x if column == x and x >= 0 else 1
        if not samples or column < 0:
            found_nan |= encode(keys, &fill, 0, run * lanes, coding)
        elif lanes != source.lanes and source.lanes == 3:  # a constant step vectorises
            found_nan |= encode(keys, samples + column * 3, 3, run, coding)
        elif lanes != source.lanes and source.lanes == 4:
            found_nan |= encode(keys, samples + column * 4, 4, run, coding)
        elif lanes != source.lanes:
            found_nan |= encode(keys, samples + column * source.lanes, source.lanes, run, coding)
        elif run * lanes == 1:
            found_nan |= encode(keys, samples + column, 1, 1, coding)
        elif coding.flip or run == 1:
            found_nan |= encode(keys, samples + column * lanes, 1, run * lanes, coding)
        else:
            memcpy(keys, samples + column * lanes, run * lanes * sizeof(key_t))
        keys += run * lanes
        x += run
    return found_nan


cdef inline bint read_keys(
    key_t* keys, const Window* window, Coding coding, Tile tile, Py_ssize_t row, Py_ssize_t lane
) noexcept nogil:
    """Read the tile.width + window.width - 1 pixels of a row under the tile's windows."""
    cdef Py_ssize_t x = tile.left - (window.width >> 1), stop = x + tile.width + window.width - 1
    return read_columns(keys, window, coding, source_row(window, tile, row), x, stop, lane)


cdef inline void write_keys(
    const key_t* keys,
    const Window* window,
    Coding coding,
    Tile tile,
    Py_ssize_t row,
    Py_ssize_t lane,
) noexcept nogil:
    """Write one lane, or all, of a row of the tile."""
    cdef Py_ssize_t lanes = window.target.lanes
    cdef key_t* samples = <key_t*>pixel_at(&window.target, tile.plane, tile.top + row, tile.left)
    if lane != ALL_LANES and lanes > 1:
        decode(samples + lane, lanes, keys, tile.width, coding)
    elif coding.flip:
        decode(samples, 1, keys, tile.width * lanes, coding)
    else:
        memcpy(samples, keys, tile.width * lanes * sizeof(key_t))
