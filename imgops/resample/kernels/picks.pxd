# Gather the pixels, or short runs of them, that a table of columns names.

from libc.stdint cimport int64_t, uint8_t

from imgops._core.kernels.copies cimport copy_bytes
from imgops._core.kernels.simd.memory cimport prefetch


cdef enum:
    UNROLLED = 8


cdef inline void pick_moving(
    uint8_t[::1] target,
    const uint8_t[::1] source,
    const uint8_t[::1] upcoming,
    const int64_t[::1] columns,
    Py_ssize_t pixel_bytes,
    Py_ssize_t size,
    Py_ssize_t moved,
) noexcept nogil:
    """Where there is room, move more than `size` bytes: the next move overwrites the rest."""
    cdef Py_ssize_t i, x = 0, roomy = columns.shape[0] - (moved > size)
    while roomy and columns[roomy - 1] * pixel_bytes + moved > source.shape[0]:
        roomy -= 1
    while x + UNROLLED <= roomy:
        for i in range(<int>UNROLLED):
            if i % (4 if moved <= 4 else 2 if moved <= 16 else 1) == 0:
                prefetch(upcoming, columns[x + i] * pixel_bytes)
            copy_bytes(target, (x + i) * size, source, columns[x + i] * pixel_bytes, moved)
        x += UNROLLED
    for i in range(x, columns.shape[0]):
        copy_bytes(target, i * size, source, columns[i] * pixel_bytes, size)


cdef inline void pick(
    uint8_t[::1] target,
    const uint8_t[::1] source,
    const uint8_t[::1] upcoming,
    const int64_t[::1] columns,
    Py_ssize_t pixel_bytes,
    Py_ssize_t run,
) noexcept nogil:
    """The columns must rise. `upcoming` is a later source row: the CPU cannot foresee a jump."""
    cdef Py_ssize_t size = run * pixel_bytes
    if size == 1:
        pick_moving(target, source, upcoming, columns, 1, 1, 1)
    elif size == 2:
        pick_moving(target, source, upcoming, columns, pixel_bytes, 2, 2)
    elif size == pixel_bytes == 4:
        pick_moving(target, source, upcoming, columns, 4, 4, 4)
    elif size <= 4:
        pick_moving(target, source, upcoming, columns, pixel_bytes, size, 4)
    elif size <= 8:
        pick_moving(target, source, upcoming, columns, pixel_bytes, size, 8)
    elif size <= 16:
        pick_moving(target, source, upcoming, columns, pixel_bytes, size, 16)
    elif size <= 32:
        pick_moving(target, source, upcoming, columns, pixel_bytes, size, 32)
    else:
        pick_moving(target, source, upcoming, columns, pixel_bytes, size, size)
