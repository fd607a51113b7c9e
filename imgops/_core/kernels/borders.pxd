# What lies beyond a picture's edge, along any axis, and how a kernel pads a row with it.

from libc.stdint cimport uint64_t

from .views cimport item_t


cpdef enum BorderMode:
    REPLICATE
    REFLECT
    MIRROR
    WRAP
    CONSTANT


cdef struct Border:
    BorderMode mode
    uint64_t fill  # the bits of a sample, for CONSTANT


cdef enum:
    FILL = -1  # the position of the constant


cdef struct Stretch:  # of a padded row: neighbouring pixels of the picture, or one repeated
    Py_ssize_t first, count
    int step  # from one to the next: 1, -1 or 0


cdef struct Extent:  # the pixels of a padded row; those at its ends repeat some that are read
    Py_ssize_t start, read_from, read_to, stop


cdef inline Py_ssize_t border_index(
    Py_ssize_t index, Py_ssize_t length, BorderMode mode
) noexcept nogil:
    """The position whose sample stands at `index`, or FILL."""
    if 0 <= index < length:
        return index
    if mode == CONSTANT:
        return FILL
    if mode == REPLICATE or length == 1:
        return 0 if index < 0 else length - 1
    cdef Py_ssize_t period = length if mode == WRAP else 2 * (length - (mode == MIRROR))
    if not 0 <= index + period < 2 * period:  # seldom, and dividing is slow
        index %= period
    index += period if index < 0 else 0
    return index if index < length else period - index - (mode == REFLECT)


cdef inline Stretch next_stretch(
    Py_ssize_t x, Py_ssize_t stop, Py_ssize_t length, BorderMode mode
) noexcept nogil:
    """The start of the pixels from x to stop of a padded row. Walk on by its count."""
    if 0 <= x < length:
        return Stretch(x, min(stop, length) - x, 1)
    cdef Py_ssize_t count = (min(stop, 0) if x < 0 else stop) - x
    cdef Py_ssize_t first = border_index(x, length, mode)
    if mode == REPLICATE or mode == CONSTANT or length == 1:
        return Stretch(first, count, 0)
    cdef Py_ssize_t step = 1 if mode == WRAP else border_index(x + 1, length, mode) - first
    cdef Py_ssize_t to_edge = length - first if step > 0 else first + 1 if step else 1
    return Stretch(first, min(count, to_edge), step)


cdef inline void repeat_first_pixel(item_t[::1] samples, Py_ssize_t channels) noexcept nogil:
    cdef Py_ssize_t channel, i
    cdef item_t sample
    if channels == 1 and samples.shape[0] > 16:  # long enough to repay a vector loop
        sample = samples[0]
        for i in range(1, samples.shape[0]):
            samples[i] = sample
        return
    for channel in range(channels):
        sample, i = samples[channel], channel + channels
        while i < samples.shape[0]:
            samples[i] = sample
            i += channels


cdef inline Extent extent_under(
    Py_ssize_t left, Py_ssize_t width, Py_ssize_t reach, Py_ssize_t length, BorderMode mode
) noexcept nogil:
    """For `width` windows, which reach so far to each side."""
    cdef Py_ssize_t start = left - reach, stop = left + width + reach
    if mode == WRAP and width < length:  # the far side of the picture is not at hand
        return Extent(start, start, stop, stop)
    return Extent(start, max(start, 0), min(stop, length), stop)


cdef inline void pad_row(
    item_t[::1] row, Extent extent, const item_t[::1] fill, Py_ssize_t length, BorderMode mode
) noexcept nogil:
    """Complete an extent, of which the part that is read is in place. `fill` is one pixel."""
    cdef Py_ssize_t i, channel, to, at, x = extent.start, channels = fill.shape[0]
    cdef Stretch stretch
    while x < extent.stop:
        if x == extent.read_from:
            x = extent.read_to
            continue
        stretch = next_stretch(x, extent.stop, length, mode)
        to, at = (x - extent.start) * channels, (stretch.first - extent.start) * channels
        for channel in range(channels):
            row[to + channel] = fill[channel] if stretch.first == FILL else row[at + channel]
        if not stretch.step:
            repeat_first_pixel(row[to:to + stretch.count * channels], channels)
        for channel in range(channels if stretch.step else 0):
            for i in range(1, stretch.count):
                row[to + i * channels + channel] = row[at + i * stretch.step * channels + channel]
        x += stretch.count
