# Typed memoryviews of memory that something else keeps alive: a picture's row, or scratch.
#
# Cython's own `<uint16_t[:n]>pointer` needs the GIL, and threads that slice one owned view contend
# for its count of users. A borrowed view has None for its owner, which Cython does not count, so it
# costs what a pointer costs and is still checked in a debug build. It must never reach Python.
#
# Here and in the kernels, `<void>&items[i]` is a bounds check, which other builds compile away.

cimport cython
from cython cimport view
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .simd cimport Bins16, vec


ctypedef fused item_t:
    uint8_t
    int8_t
    uint16_t
    int16_t
    uint32_t
    int32_t
    uint64_t
    int64_t
    float
    double
    vec
    Bins16


ctypedef const uint8_t[::view.indirect_contiguous, ::1] RowList
ctypedef uint8_t[::view.indirect_contiguous, ::1] WritableRowList


cdef extern from "views.h" nogil:
    # Four 8-bit channels at once. A picture that Pillow maps from a file can start at any byte.
    ctypedef uint32_t whole_pixel_t

    # Rows that lie anywhere, from a table of their addresses.
    RowList listed_rows "LISTED_ROWS"(const uint8_t** table, Py_ssize_t count, Py_ssize_t length)
    WritableRowList listed_writable_rows "LISTED_ROWS"(
        uint8_t** table, Py_ssize_t count, Py_ssize_t length
    )

    # Rows that lie `stride` bytes apart.
    uint8_t[:, ::1] borrow_rows "STRIDED_ROWS"(
        uint8_t* start, Py_ssize_t count, Py_ssize_t length, Py_ssize_t stride
    )
    const uint8_t[:, ::1] const_borrow_rows "STRIDED_ROWS"(
        const uint8_t* start, Py_ssize_t count, Py_ssize_t length, Py_ssize_t stride
    )

    const whole_pixel_t[::1] borrow_whole_pixels "ITEMS"(
        const whole_pixel_t* start, Py_ssize_t length
    )

    # An external function cannot be fused, so these take any pointer, for the functions below.
    uint8_t[::1] _items "ITEMS"(...)
    uint8_t[:, ::1] _rows "STRIDED_ROWS"(...)


cdef inline item_t[::1] borrow(item_t* start, Py_ssize_t length) noexcept nogil:
    cdef item_t[::1] items = cython.cast(cython.typeof(items), _items(start, length))
    return items


cdef inline const item_t[::1] const_borrow(const item_t* start, Py_ssize_t length) noexcept nogil:
    cdef const item_t[::1] items = cython.cast(cython.typeof(items), _items(start, length))
    return items


cdef inline item_t[:, ::1] borrow_table(
    item_t* start, Py_ssize_t count, Py_ssize_t length
) noexcept nogil:
    cdef item_t[:, ::1] rows = cython.cast(
        cython.typeof(rows), _rows(start, count, length, length * sizeof(item_t))
    )
    return rows


cdef inline item_t[::1] row_of(item_t[:, ::1] rows, Py_ssize_t y) noexcept nogil:
    """rows[y], for inner loops: of an attribute, that would test for an owner each time."""
    return borrow(&rows[y, 0], rows.shape[1])


cdef inline item_t[::1] from_item(item_t[::1] items, Py_ssize_t start) noexcept nogil:
    """items[start:], for inner loops: without a slice's clamping."""
    return borrow(&items[start], items.shape[0] - start)


cdef inline const uint8_t[::1] from_byte(const uint8_t[::1] data, Py_ssize_t start) noexcept nogil:
    """The same, of bytes that are only read."""
    return const_borrow(&data[start], data.shape[0] - start)


cdef inline item_t[::1] view_as(uint8_t[::1] data, item_t* _=NULL) noexcept nogil:
    """view_as[float](data) is the floats that these bytes hold. There must be some."""
    return borrow(<item_t*>&data[0], <size_t>data.shape[0] // sizeof(item_t))


cdef inline const item_t[::1] const_view_as(const uint8_t[::1] data, item_t* _=NULL) noexcept nogil:
    return const_borrow(<const item_t*>&data[0], <size_t>data.shape[0] // sizeof(item_t))


cdef inline uint8_t[::1] bytes_of(item_t[::1] items) noexcept nogil:
    return borrow(<uint8_t*>&items[0], items.shape[0] * sizeof(item_t))


cdef inline const whole_pixel_t[::1] whole_pixels(const uint8_t[::1] data) noexcept nogil:
    return borrow_whole_pixels(<const whole_pixel_t*>&data[0], data.shape[0] >> 2)


cdef inline void copy(item_t[::1] target, const item_t[::1] source) noexcept nogil:
    """Copy all of the source to the start of the target."""
    if source.shape[0]:
        <void>&target[source.shape[0] - 1]
        memcpy(&target[0], &source[0], source.shape[0] * sizeof(item_t))


cdef inline void clear(item_t[::1] items) noexcept nogil:
    if items.shape[0]:
        memset(&items[0], 0, items.shape[0] * sizeof(item_t))
