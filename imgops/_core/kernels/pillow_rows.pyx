"""Reach the rows of a Pillow image in place.

The struct behind Pillow's capsule is not a stable interface, so the caller says where its fields
lie in the installed version, and no pointer is followed until the plain fields look right.
"""

cimport cython
from cpython.buffer cimport PyBUF_INDIRECT
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint8_t, uintptr_t


cdef extern from *:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #endif
    #ifdef MADV_HUGEPAGE
    #define advise_huge_pages(start, length) madvise(start, length, MADV_HUGEPAGE)
    #else
    #define advise_huge_pages(start, length) 0
    #endif
    """
    int advise_huge_pages(void* start, size_t length) nogil


cdef enum:
    PAGE_BYTES = 4096
    HUGE_BLOCK_BYTES = 4 << 20  # where NumPy starts to ask for huge pages


cdef struct Dimensions:
    int bands, width, height


cdef struct Storage:
    uint8_t** rows_8
    uint8_t** rows_32
    uint8_t** rows
    void* block
    void* blocks
    int pixel_bytes, row_bytes


@cython.final
@cython.internal
cdef class ImageRows:
    """Pillow's table of rows, as a buffer with suboffsets (PEP 3118), which is what it is."""

    cdef object core
    cdef uint8_t** table
    cdef Py_ssize_t height, row_bytes
    cdef Py_ssize_t[3] shape, strides, suboffsets

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        if flags & PyBUF_INDIRECT != PyBUF_INDIRECT:
            raise BufferError("an Image's rows are not contiguous, so its buffer needs suboffsets")
        self.shape[:] = [1, self.height, self.row_bytes]
        self.strides[:] = [0, sizeof(uint8_t*), 1]
        self.suboffsets[:] = [-1, 0, -1]
        buffer.obj, buffer.buf, buffer.len = self, self.table, self.height * self.row_bytes
        buffer.format, buffer.itemsize, buffer.readonly = b"B", 1, False
        buffer.ndim, buffer.shape = 3, self.shape
        buffer.strides, buffer.suboffsets = self.strides, self.suboffsets

    cdef bint is_aligned(self, int sample_bytes) noexcept:
        """Rows that Pillow maps from a file or a buffer need not be."""
        cdef uintptr_t address_bits = 0
        cdef Py_ssize_t y
        for y in range(self.height):
            address_bits |= <uintptr_t>self.table[y]
        return address_bits % sample_bytes == 0

    cdef void prefer_huge_pages(self) noexcept:
        """Spare a large new image most of its page faults, which can cost more than filling it."""
        cdef Py_ssize_t y, first = 0
        cdef uintptr_t start, stop
        for y in range(1, self.height + 1):
            if y < self.height and self.table[y] == self.table[y - 1] + self.row_bytes:
                continue
            start = (<uintptr_t>self.table[first] + PAGE_BYTES - 1) // PAGE_BYTES * PAGE_BYTES
            stop = <uintptr_t>self.table[y - 1] + self.row_bytes
            if stop >= start + HUGE_BLOCK_BYTES:
                advise_huge_pages(<void*>start, stop - start)
            first = y


cdef ImageRows rows_of(core, (int, int) offsets, int sample_bytes):
    cdef const char* image = <const char*>PyCapsule_GetPointer(core.ptr, "Pillow Imaging")
    cdef const Dimensions* size = <const Dimensions*>(image + offsets[0])
    cdef const Storage* storage = <const Storage*>(image + offsets[1])
    if (
        (size.width, size.height) != core.size
        or size.bands != core.bands
        or storage.pixel_bytes != (4 if size.bands > 1 else sample_bytes)
        or storage.row_bytes != <Py_ssize_t>size.width * storage.pixel_bytes
        or storage.rows != (storage.rows_32 if storage.pixel_bytes == 4 else storage.rows_8)
    ):
        raise RuntimeError("this Pillow image is not laid out in memory as its version implies")
    cdef ImageRows rows = ImageRows.__new__(ImageRows)
    rows.core, rows.table = core, storage.rows
    rows.height, rows.row_bytes = size.height, storage.row_bytes
    return rows


def image_rows(core, (int, int) offsets, int sample_bytes):
    """View an ImagingCore, given the offsets of its `bands` and `image8` fields."""
    cdef ImageRows rows = rows_of(core, offsets, sample_bytes)
    if sample_bytes > 1 and not rows.is_aligned(sample_bytes):
        rows = rows_of(core.copy(), offsets, sample_bytes)
    return rows


def new_image_rows(core, (int, int) offsets, int sample_bytes):
    """The same, for an image that was just allocated and is about to be filled."""
    cdef ImageRows rows = rows_of(core, offsets, sample_bytes)
    if rows.height * rows.row_bytes >= HUGE_BLOCK_BYTES:
        rows.prefer_huge_pages()
    return rows
