# The one layout that kernels know: planes of rows of interleaved pixels.

from libc.stdint cimport uint8_t, uint32_t


cdef extern from *:
    """
    #include <stdint.h>
    typedef uint32_t __attribute__((aligned(1))) whole_pixel_t;
    """
    # Four 8-bit lanes at once. A picture that Pillow maps from a file can start at any byte.
    ctypedef uint32_t whole_pixel_t


cdef enum Kind:  # NumPy's dtype.kind; bool counts as unsigned
    UNSIGNED = 117
    SIGNED = 105
    FLOAT = 102


cdef struct Rows:
    uint8_t** table  # an Image's rows, which lie in several blocks; NULL for an array
    uint8_t* origin
    Py_ssize_t plane_stride, row_stride
    Py_ssize_t planes, height, width
    Py_ssize_t lanes  # samples stored for each pixel
    # Band b is in lane b * band_step. Pillow stores two or three bands in four lanes.
    Py_ssize_t bands, band_step
    Py_ssize_t sample_bytes, pixel_bytes
    Kind kind


cdef class Raster:
    cdef Rows rows
    cdef object owner

    cdef void describe(
        self, Py_ssize_t lanes, Py_ssize_t bands, Py_ssize_t sample_bytes, str kind
    ) noexcept


cdef inline uint8_t* pixel_at(
    const Rows* rows, Py_ssize_t plane, Py_ssize_t y, Py_ssize_t x
) noexcept nogil:
    if rows.table:
        return rows.table[y] + x * rows.pixel_bytes
    return rows.origin + plane * rows.plane_stride + y * rows.row_stride + x * rows.pixel_bytes
