"""Copy a view with any strides into plain rows. NumPy would start a loop for each pixel."""

cimport cython
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport uint8_t, uint32_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from .raster cimport WritableRaster
from .tiles cimport AUTOMATIC, CACHE_LINE, Kernel, Tile


cdef extern from *:
    uint32_t reverse_bytes "__builtin_bswap32"(uint32_t value) nogil


cdef enum:
    COLUMNS = 64  # of a transposed view, whose cache lines the next rows will use again


cdef struct Strided:
    const uint8_t* start
    Py_ssize_t pixel_step, channel_step


cdef inline void gather_pixels(
    uint8_t[::1] row, Strided source, Py_ssize_t channels, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t x, channel
    for x in range(row.shape[0] // (channels * size)):
        for channel in range(channels):
            memcpy(
                &row[(x * channels + channel) * size],
                source.start + x * source.pixel_step + channel * source.channel_step,
                size,
            )


cdef inline void gather_triples(uint8_t[::1] row, Strided source, bint is_reversed) noexcept nogil:
    """Of adjacent pixels. All but those at the ends are moved with a byte of a neighbour."""
    cdef Py_ssize_t x, last = row.shape[0] // 3 - 1
    cdef const uint8_t* start = source.start - 3 * is_reversed
    cdef uint32_t pixel
    gather_pixels(row[:3], source, 3, 1)
    for x in range(1, last):
        memcpy(&pixel, start + x * source.pixel_step, 4)
        pixel = reverse_bytes(pixel) if is_reversed else pixel
        <void>&row[3 * x + 3]
        memcpy(&row[3 * x], &pixel, 4)
    source.start += last * source.pixel_step
    gather_pixels(row[3 * last:], source, 3, 1)


cdef inline void gather_samples(
    uint8_t[::1] row, Strided source, Py_ssize_t channels, Py_ssize_t size
) noexcept nogil:
    if channels == 1:
        gather_pixels(row, source, 1, size)
    elif channels == 3:
        gather_pixels(row, source, 3, size)
    elif channels == 4:
        gather_pixels(row, source, 4, size)
    else:
        gather_pixels(row, source, channels, size)


cdef inline void gather_row(
    uint8_t[::1] row, Strided source, Py_ssize_t channels, Py_ssize_t size
) noexcept nogil:
    """Each common size of pixel gets a loop of its own, whose copies are single moves."""
    cdef bint is_whole = channels == 1 or source.channel_step == size
    if is_whole and source.pixel_step == channels * size:
        memcpy(&row[0], source.start, row.shape[0])
    elif channels == 3 and llabs(source.pixel_step) == 3 and source.channel_step == size == 1:
        gather_triples(row, source, False)
    elif channels == 3 and llabs(source.pixel_step) == 3 and -source.channel_step == size == 1:
        gather_triples(row, source, True)
    elif is_whole and channels * size == 3:
        gather_pixels(row, source, 1, 3)
    elif is_whole and channels * size == 4:
        gather_pixels(row, source, 1, 4)
    elif is_whole and channels * size == 12:
        gather_pixels(row, source, 1, 12)
    elif size == 1:
        gather_samples(row, source, channels, 1)
    elif size == 2:
        gather_samples(row, source, channels, 2)
    elif size == 4:
        gather_samples(row, source, channels, 4)
    elif size == 8:
        gather_samples(row, source, channels, 8)
    else:
        gather_pixels(row, source, channels, size)


@cython.final
cdef class Gather(Kernel):
    """The source is an array with the target's grid."""

    cdef Py_buffer source
    cdef WritableRaster target

    def __init__(self, source, WritableRaster target not None):
        PyObject_GetBuffer(source, &self.source, PyBUF_STRIDES)
        cdef const Py_ssize_t* strides = self.source.strides
        cdef bint is_transposed = llabs(strides[1]) < CACHE_LINE < llabs(strides[2])
        self.target = target
        self.cover(target, <Py_ssize_t>COLUMNS if is_transposed else <Py_ssize_t>AUTOMATIC)

    def __dealloc__(self):
        PyBuffer_Release(&self.source)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef const Py_ssize_t* strides = self.source.strides
        cdef Strided source = Strided(<uint8_t*>self.source.buf, strides[2], strides[3])
        source.start += tile.plane * strides[0] + tile.top * strides[1] + tile.left * strides[2]
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(tile.width * self.target.pixel_bytes):
                return
            gather_row(
                self.target.writable_row(tile.plane, y, tile.left, tile.width),
                source, self.target.channels, self.target.sample_bytes,
            )
            source.start += strides[1]
