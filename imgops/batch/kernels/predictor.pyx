"""Undoing TIFF's horizontal predictor (TIFF 6.0, section 14), without the GIL."""

from libc.stdint cimport uint8_t, uint16_t

from imgops._core.kernels.views cimport const_borrow, const_view_as, row_of, view_as


ctypedef fused sample_t:
    uint8_t
    uint16_t


cdef enum:
    MOST_CHANNELS = 4


cdef inline void add_up(
    sample_t[::1] row, const sample_t[::1] differences, int channels
) noexcept nogil:
    cdef sample_t sums[MOST_CHANNELS]
    cdef Py_ssize_t x
    cdef int channel
    for channel in range(channels):
        sums[channel] = 0
    for x in range(row.shape[0] // channels):
        for channel in range(channels):
            sums[channel] += differences[x * channels + channel]
            row[x * channels + channel] = sums[channel]


cdef void undo_row(
    uint8_t[::1] target, const uint8_t[::1] source, int channels, sample_t _
) noexcept nogil:
    """Each number of channels gets a loop of its own, which keeps the sums in registers."""
    cdef sample_t[::1] row = view_as[sample_t](target)
    cdef const sample_t[::1] differences = const_view_as[sample_t](source)
    if channels == 1:
        add_up(row, differences, 1)
    elif channels == 2:
        add_up(row, differences, 2)
    elif channels == 3:
        add_up(row, differences, 3)
    else:
        add_up(row, differences, 4)


def undo(
    uint8_t[:, ::1] rows not None,
    const uint8_t[:, ::1] differences not None,
    int channels,
    int sample_bytes,
):
    """Add to each sample the one to its left. Samples have one byte, or two in native order."""
    cdef const uint8_t[::1] source = differences[0]
    cdef Py_ssize_t y
    with nogil:
        for y in range(rows.shape[0]):
            source = const_borrow(&differences[y, 0], rows.shape[1])
            if sample_bytes == 1:
                undo_row(row_of(rows, y), source, channels, <uint8_t>0)
            else:
                undo_row(row_of(rows, y), source, channels, <uint16_t>0)
