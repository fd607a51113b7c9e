"""Reach the rows of a Pillow image in place.

The struct behind Pillow's capsule is not a stable interface, so the caller says where its fields
lie in the installed version, and no pointer is followed until the plain fields look right.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint8_t, uintptr_t

from .raster cimport Raster, Rows


cdef extern from *:
    """
    #include <sys/mman.h>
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


cdef bint is_aligned(uint8_t** rows, Py_ssize_t height, int sample_bytes) noexcept:
    """Rows that Pillow maps from a file or a buffer need not be."""
    cdef uintptr_t address_bits = 0
    cdef Py_ssize_t y
    for y in range(height):
        address_bits |= <uintptr_t>rows[y]
    return address_bits % sample_bytes == 0


def image_raster(core, (int, int) offsets, int sample_bytes, str kind):
    """Wrap an ImagingCore, given the offsets of its `bands` and `image8` fields."""
    cdef char* image = <char*>PyCapsule_GetPointer(core.ptr, "Pillow Imaging")
    cdef const Dimensions* size = <Dimensions*>(image + offsets[0])
    cdef const Storage* storage = <Storage*>(image + offsets[1])
    if (
        (size.width, size.height) != core.size
        or size.bands != core.bands
        or storage.pixel_bytes != (4 if size.bands > 1 else sample_bytes)
        or storage.row_bytes != <Py_ssize_t>size.width * storage.pixel_bytes
        or storage.rows != (storage.rows_32 if storage.pixel_bytes == 4 else storage.rows_8)
    ):
        raise RuntimeError("this Pillow image is not laid out in memory as its version implies")
    if not is_aligned(storage.rows, size.height, sample_bytes):
        return image_raster(core.copy(), offsets, sample_bytes, kind)

    cdef Raster raster = Raster.__new__(Raster)
    raster.describe(storage.pixel_bytes // sample_bytes, size.bands, sample_bytes, kind)
    raster.owner = core
    raster.rows.table = storage.rows
    raster.rows.planes = 1
    raster.rows.height = size.height
    raster.rows.width = size.width
    return raster


def prefer_huge_pages(Raster fresh not None):
    """Spare a large new image most of its page faults, which can cost more than filling it."""
    cdef const Rows* rows = &fresh.rows
    cdef Py_ssize_t y, first = 0, row_bytes = rows.width * rows.pixel_bytes
    cdef uintptr_t start, stop
    for y in range(1, rows.height + 1):
        if y < rows.height and rows.table[y] == rows.table[y - 1] + row_bytes:
            continue
        start = (<uintptr_t>rows.table[first] + PAGE_BYTES - 1) // PAGE_BYTES * PAGE_BYTES
        stop = <uintptr_t>rows.table[y - 1] + row_bytes
        if stop >= start + HUGE_BLOCK_BYTES:
            advise_huge_pages(<void*>start, stop - start)
        first = y
