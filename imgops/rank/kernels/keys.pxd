# Rank kernels compare keys: unsigned integers in the order of the samples they stand for.
# A signed integer flips its sign bit; a negative float flips its other bits too.
# Reading a row as keys also pads it, so no kernel tests for a border.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.borders cimport (
    FILL, Stretch, border_index, next_stretch, repeat_first_pixel
)
from imgops._core.kernels.raster cimport FLOAT, UNSIGNED, Raster
from imgops._core.kernels.tiles cimport Tile
from imgops._core.kernels.views cimport (
    borrow, const_borrow, const_view_as, copy, from_item, view_as
)

from .job cimport RankJob


ctypedef fused key_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef struct Coding:
    uint64_t flip
    uint64_t infinity  # its bits, or 0 for integers
    uint64_t nan_key


cdef enum:
    ALL_CHANNELS = -1


cdef inline Coding ascending(Raster like) noexcept nogil:
    """Keys that rise with the samples, NaN last."""
    cdef uint64_t sign = <uint64_t>1 << (8 * like.sample_bytes - 1)
    cdef int mantissa = 10 if like.sample_bytes == 2 else 23 if like.sample_bytes == 4 else 52
    return Coding(
        flip=0 if like.kind == UNSIGNED else sign,
        infinity=(sign - 1) >> mantissa << mantissa if like.kind == FLOAT else 0,
        nan_key=sign | (sign - 1),
    )


cdef inline key_t magnitude(key_t bits) noexcept nogil:
    return <key_t>(bits << 1) >> 1


cdef inline key_t fold_negative(key_t bits) noexcept nogil:
    return bits ^ (<key_t>-(bits >> (8 * sizeof(key_t) - 1)) >> 1)


cdef inline bint encode(
    key_t[::1] keys, const key_t[::1] samples, Py_ssize_t first, Py_ssize_t step, Coding coding
) noexcept nogil:
    """Fill `keys` from every `step`th sample, and return whether any was NaN."""
    cdef key_t flip = coding.flip, infinity = coding.infinity, largest = 0
    cdef Py_ssize_t i
    if sizeof(key_t) == 1 or not infinity:
        for i in range(keys.shape[0]):
            keys[i] = samples[first + i * step] ^ flip
        return False
    for i in range(keys.shape[0]):
        keys[i] = fold_negative(samples[first + i * step]) ^ flip
        largest = max(largest, magnitude(samples[first + i * step]))
    if largest <= infinity:
        return False
    for i in range(keys.shape[0]):
        if magnitude(samples[first + i * step]) > infinity:
            keys[i] = coding.nan_key
    return True


cdef inline bint encode_in_place(key_t[::1] keys, Coding coding) noexcept nogil:
    cdef bint found_nan = False
    cdef key_t sample
    cdef Py_ssize_t i
    for i in range(keys.shape[0]):
        sample = keys[i]
        found_nan |= encode(borrow(&keys[i], 1), const_borrow(&sample, 1), 0, 1, coding)
    return found_nan


cdef inline void decode(
    key_t[::1] samples, Py_ssize_t first, Py_ssize_t step, const key_t[::1] keys, Coding coding
) noexcept nogil:
    cdef key_t flip = coding.flip, nan_key = coding.nan_key
    cdef key_t quiet_nan = coding.infinity | coding.infinity >> 1
    cdef Py_ssize_t i
    if sizeof(key_t) == 1 or not coding.infinity:
        for i in range(keys.shape[0]):
            samples[first + i * step] = keys[i] ^ flip
    else:
        for i in range(keys.shape[0]):
            samples[first + i * step] = (
                quiet_nan if keys[i] == nan_key else fold_negative(<key_t>(keys[i] ^ flip))
            )


cdef inline bint encode_pixels(
    key_t[::1] keys,
    const key_t[::1] row,
    Py_ssize_t x,
    Py_ssize_t channel,
    Py_ssize_t channels,
    Coding coding,
) noexcept nogil:
    cdef Py_ssize_t first = x * channels + max(channel, 0)
    if channel != ALL_CHANNELS and channels == 3:  # a constant step vectorises
        return encode(keys, row, first, 3, coding)
    if channel != ALL_CHANNELS and channels == 4:
        return encode(keys, row, first, 4, coding)
    if channel != ALL_CHANNELS and channels > 1:
        return encode(keys, row, first, channels, coding)
    if coding.flip:
        return encode(keys, row, first, 1, coding)
    copy(keys, row[first:first + keys.shape[0]])
    return False


cdef inline Py_ssize_t source_y(RankJob job, Tile tile, Py_ssize_t row) noexcept nogil:
    """Row 0 is the top of the tile's first window."""
    cdef Py_ssize_t y = tile.top + row - (job.window.height >> 1)
    return border_index(y, job.source.height, job.border.mode)


cdef inline Py_ssize_t source_plane(RankJob job, Tile tile, Py_ssize_t layer) noexcept nogil:
    """Layer 0 is the first plane of the tile's windows."""
    cdef Py_ssize_t planes = job.volume_planes, z = tile.plane % planes, first = tile.plane - z
    if job.target.planes < job.source.planes:
        first, z = tile.plane * planes, planes >> 1
    z = border_index(z + layer - (job.window.depth >> 1), planes, job.border.mode)
    return FILL if z == FILL else first + z


cdef inline const key_t[::1] source_row(
    RankJob job, Py_ssize_t plane, Py_ssize_t y, key_t _
) noexcept nogil:
    if y == FILL or plane == FILL:
        return const_borrow(<const key_t*>NULL, 0)
    return const_view_as[key_t](job.source.row(plane, y, 0, job.source.width))


cdef inline bint read_columns(
    key_t[::1] keys,
    RankJob job,
    Coding coding,
    const key_t[::1] row,
    Py_ssize_t x,
    Py_ssize_t stop,
    Py_ssize_t channel,
) noexcept nogil:
    """Read one channel, or all, of the pixels from x to stop. Return whether any is NaN.

    An empty row is one of the constant border.
    """
    cdef Py_ssize_t width = job.source.width, channels = job.source.channels
    cdef Py_ssize_t i, own, first, done = 0, taken = channels if channel == ALL_CHANNELS else 1
    cdef key_t sample
    cdef key_t[::1] part = borrow(&keys[0], 0)
    cdef Stretch stretch
    cdef bint found_nan = False
    while x < stop:
        if not row.shape[0]:
            stretch = Stretch(FILL, stop - x, 0)
        else:
            stretch = next_stretch(x, stop, width, job.border.mode)
        <void>&keys[done + stretch.count * taken - 1]
        part = borrow(&keys[done], stretch.count * taken)
        if not stretch.step:
            for i in range(taken):
                if stretch.first == FILL:
                    sample = job.border.fill
                else:
                    sample = row[stretch.first * channels + max(channel, 0) + i]
                found_nan |= encode(borrow(&part[i], 1), const_borrow(&sample, 1), 0, 1, coding)
            if stretch.count > 1:
                repeat_first_pixel(part, taken)
        elif stretch.step < 0:
            first = stretch.first * channels + max(channel, 0)
            for i in range(stretch.count):
                for own in range(taken):
                    part[i * taken + own] = row[first - i * channels + own]
            if coding.flip:
                found_nan |= encode_in_place(part, coding)
        else:
            found_nan |= encode_pixels(part, row, stretch.first, channel, channels, coding)
        done += part.shape[0]
        x += stretch.count
    return found_nan


cdef inline bint read_keys(
    key_t[::1] keys, RankJob job, Coding coding, Tile tile, Py_ssize_t row, Py_ssize_t channel
) noexcept nogil:
    """Read the tile.width + window.width - 1 pixels of a row under the tile's windows."""
    cdef Py_ssize_t x = tile.left - (job.window.width >> 1)
    cdef Py_ssize_t stop = x + tile.width + job.window.width - 1
    cdef const key_t[::1] samples = source_row(job, tile.plane, source_y(job, tile, row), <key_t>0)
    return read_columns(keys, job, coding, samples, x, stop, channel)


cdef inline bint read_layers(
    key_t[::1] keys,
    Py_ssize_t pitch,
    RankJob job,
    Coding coding,
    Tile tile,
    Py_ssize_t row,
    Py_ssize_t channel,
) noexcept nogil:
    """The same row of each plane under the windows, side by side and `pitch` keys apart."""
    cdef Tile part = tile
    cdef Py_ssize_t layer
    cdef bint found_nan = False
    for layer in range(job.window.depth):
        if job.window.depth > 1:
            part.plane = source_plane(job, tile, layer)
        found_nan |= read_keys(from_item(keys, layer * pitch), job, coding, part, row, channel)
    return found_nan


cdef inline void write_keys(
    const key_t[::1] keys, RankJob job, Coding coding, Tile tile, Py_ssize_t row, Py_ssize_t channel
) noexcept nogil:
    """Write one channel, or all, of a row of the tile."""
    cdef key_t[::1] samples = view_as[key_t](
        job.target.writable_row(tile.plane, tile.top + row, tile.left, tile.width)
    )
    <void>&keys[(samples.shape[0] if channel == ALL_CHANNELS else tile.width) - 1]
    if channel != ALL_CHANNELS and job.target.channels > 1:
        decode(samples, channel, job.target.channels, keys[:tile.width], coding)
    elif coding.flip:
        decode(samples, 0, 1, keys[:samples.shape[0]], coding)
    else:
        copy(samples, keys[:samples.shape[0]])
