"""Pixels that kernels can index without the GIL, and what their bytes mean."""

cimport cython
from cpython.buffer cimport (
    PyBUF_INDIRECT, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer
)
from libc.stdint cimport uintptr_t


cdef extern from "views.h":
    uint8_t[:, ::view.generic, ::1] borrow_planes "PLANES"(
        void* start,
        Py_ssize_t planes,
        Py_ssize_t height,
        Py_ssize_t length,
        Py_ssize_t plane_stride,
        Py_ssize_t row_stride,
        Py_ssize_t suboffset,
    )


cdef bint merge_axes(
    const Py_buffer* buffer, int* stop, Py_ssize_t count, Py_ssize_t* stride
) noexcept:
    """Take axes from before `stop` until they have `count` items, if those are evenly spaced."""
    cdef Py_ssize_t taken = 1
    while taken < count and stop[0]:
        stop[0] -= 1
        if taken == 1:
            stride[0] = buffer.strides[stop[0]]
        elif buffer.shape[stop[0]] > 1 and buffer.strides[stop[0]] != taken * stride[0]:
            return False
        taken *= buffer.shape[stop[0]]
    return taken == count


cdef class Raster:
    """The grid is planes, height, width and channels. It has no pixels until some are attached."""

    def __init__(self, grid, dtype, Py_ssize_t bands=0):
        self.planes, self.height, self.width, self.channels = grid
        self.dtype, self.bands, self.sample_bytes = dtype, bands or self.channels, dtype.itemsize
        self.band_step = self.channels - 1 if bands == 2 else 1
        self.pixel_bytes, self.alignment = self.channels * self.sample_bytes, dtype.alignment
        self.kind = FLOAT if dtype.kind == "f" else SIGNED if dtype.kind == "i" else UNSIGNED
        self.nbytes = self.planes * self.height * self.width * self.pixel_bytes

    def __dealloc__(self):
        PyBuffer_Release(&self.buffer)

    cpdef bint attach(self, pixels) except -1:
        """View an array, or an Image's rows. Return False if its rows are not plain and aligned."""
        self.detach()
        PyObject_GetBuffer(pixels, &self.buffer, PyBUF_INDIRECT)
        cdef const Py_buffer* buffer = &self.buffer
        cdef Py_ssize_t row_bytes = self.width * self.pixel_bytes, step = buffer.itemsize
        cdef Py_ssize_t row_stride = row_bytes, plane_stride = self.height * row_bytes
        cdef int axis = buffer.ndim
        if buffer.len != self.nbytes:
            raise ValueError(f"expected {self.nbytes:,} bytes of pixels, but got {buffer.len:,}")
        if buffer.suboffsets:
            row_stride = sizeof(uint8_t*)
        elif self.nbytes and not (
            PyBuffer_IsContiguous(buffer, b"C")
            or merge_axes(buffer, &axis, row_bytes // buffer.itemsize, &step)
            and step == buffer.itemsize
            and merge_axes(buffer, &axis, self.height, &row_stride)
            and merge_axes(buffer, &axis, self.planes, &plane_stride)
        ):
            return False
        self.pixels = borrow_planes(
            buffer.buf, self.planes, self.height, row_bytes, plane_stride, row_stride,
            0 if buffer.suboffsets else -1,
        )
        return not (<uintptr_t>buffer.buf | row_stride | plane_stride) & (self.alignment - 1)

    cpdef void detach(self) noexcept:
        PyBuffer_Release(&self.buffer)

    cdef (uintptr_t, uintptr_t) extent(self) noexcept:
        """The first address of the pixels, and the one after the last."""
        cdef uintptr_t start = <uintptr_t>self.buffer.buf, stop = start + self.pixels.shape[2]
        cdef Py_ssize_t axis, reach, y
        if self.buffer.suboffsets:
            start, stop = ~<uintptr_t>0, 0
            for y in range(self.height):
                start = min(start, (<uintptr_t*>self.buffer.buf)[y])
                stop = max(stop, (<uintptr_t*>self.buffer.buf)[y] + self.pixels.shape[2])
            return start, stop
        for axis in range(2):
            reach = (self.pixels.shape[axis] - 1) * self.pixels.strides[axis]
            start, stop = start + min(reach, 0), stop + max(reach, 0)
        return start, stop

    cdef bint overlaps(self, Raster other) noexcept:
        cdef (uintptr_t, uintptr_t) own = self.extent(), others = other.extent()
        return own[0] < others[1] and others[0] < own[1]

    cdef bint coincides(self, Raster other) noexcept:
        return (
            self.buffer.buf == other.buffer.buf
            and self.nbytes == other.nbytes
            and self.pixels.strides[0] == other.pixels.strides[0]
            and self.pixels.strides[1] == other.pixels.strides[1]
        )

    @property
    def size(self):
        return self.width, self.height

    @property
    def grid(self):
        return self.planes, self.height, self.width, self.channels

    @property
    def rows(self):
        """The attached array, as (planes, height, samples in a row)."""
        if not <void*>self.buffer.obj:
            raise ValueError("the raster has no pixels attached")
        return self.buffer.obj.reshape(self.planes, self.height, self.width * self.channels)


@cython.final
cdef class WritableRaster(Raster):
    cpdef bint attach(self, pixels) except -1:
        if not Raster.attach(self, pixels) or self.buffer.readonly:
            return False
        self.writable_pixels = borrow_planes(
            self.buffer.buf, self.planes, self.height, self.pixels.shape[2],
            self.pixels.strides[0], self.pixels.strides[1], self.pixels.suboffsets[1],
        )
        return True
