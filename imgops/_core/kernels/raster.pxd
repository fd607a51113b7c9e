# The one layout that kernels know: planes of rows of interleaved pixels.

cimport cython
from cython cimport view
from libc.stdint cimport uint8_t, uintptr_t

from .views cimport borrow, const_borrow


cdef enum SampleKind:  # bool counts as unsigned
    UNSIGNED
    SIGNED
    FLOAT


cdef class Raster:
    # (plane, y, byte). An array's rows are a stride apart, and an Image's are listed in a table.
    cdef const uint8_t[:, ::view.generic, ::1] pixels
    cdef readonly Py_ssize_t planes, height, width, nbytes
    cdef readonly Py_ssize_t channels  # the samples stored for each pixel
    # Band b is in channel b * band_step. Pillow stores two or three bands in four channels.
    cdef readonly Py_ssize_t bands
    cdef Py_ssize_t band_step
    cdef readonly Py_ssize_t sample_bytes, pixel_bytes
    cdef SampleKind kind
    cdef readonly object dtype
    cdef Py_ssize_t alignment
    cdef Py_buffer buffer  # of what is attached

    cpdef bint attach(self, pixels) except -1
    cpdef void detach(self) noexcept
    cdef (uintptr_t, uintptr_t) extent(self) noexcept
    cdef bint overlaps(self, Raster other) noexcept
    cdef bint coincides(self, Raster other) noexcept

    @cython.final
    cdef inline const uint8_t[::1] row(
        self, Py_ssize_t plane, Py_ssize_t y, Py_ssize_t left, Py_ssize_t width
    ) noexcept nogil:
        """The bytes of `width` pixels, at least one."""
        cdef Py_ssize_t start = left * self.pixel_bytes, length = width * self.pixel_bytes
        <void>&self.pixels[plane, y, start + length - 1]
        return const_borrow(&self.pixels[plane, y, start], length)


cdef class WritableRaster(Raster):
    cdef uint8_t[:, ::view.generic, ::1] writable_pixels

    @cython.final
    cdef inline uint8_t[::1] writable_row(
        self, Py_ssize_t plane, Py_ssize_t y, Py_ssize_t left, Py_ssize_t width
    ) noexcept nogil:
        cdef Py_ssize_t start = left * self.pixel_bytes, length = width * self.pixel_bytes
        <void>&self.writable_pixels[plane, y, start + length - 1]
        return borrow(&self.writable_pixels[plane, y, start], length)
