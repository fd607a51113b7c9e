# How every kernel runs: cut the target into tiles, and give each thread its own scratch memory.

from libc.stdint cimport uintptr_t

from .raster cimport Rows


cdef extern from *:
    """
    #if defined(__SANITIZE_ADDRESS__)
    #include <sanitizer/asan_interface.h>
    #define GUARD_BYTES 64
    static inline void guard(uintptr_t start, uintptr_t end) {
        /* A tile of another size may have left its own guards inside this buffer. */
        ASAN_UNPOISON_MEMORY_REGION((void *)start, end - start);
        ASAN_POISON_MEMORY_REGION((void *)end, GUARD_BYTES);
    }
    #else
    #define GUARD_BYTES 0
    #define guard(start, end) ((void)0)
    #endif
    """
    enum: GUARD_BYTES
    void guard(uintptr_t start, uintptr_t end) nogil


cdef enum:
    CACHE_LINE = 64


cdef struct Tile:
    Py_ssize_t plane, top, left, height, width


# A kernel carves its buffers in one function, called first on an empty arena to measure them.
cdef struct Arena:
    uintptr_t start
    size_t used


ctypedef void (*TileKernel)(const void* job, Tile tile, Arena scratch) noexcept nogil


cdef struct Tiling:
    Py_ssize_t height, width  # the largest tile
    size_t scratch_bytes


cdef int run_tiles(
    TileKernel kernel, const void* job, const Rows* target, Tiling tiling, int threads
) except -1


cdef inline Py_ssize_t ceil_div(Py_ssize_t total, Py_ssize_t part) noexcept nogil:
    return (total + part - 1) // part


cdef inline Py_ssize_t round_up(Py_ssize_t total, Py_ssize_t part) noexcept nogil:
    return ceil_div(total, part) * part


cdef inline Py_ssize_t even_part(Py_ssize_t total, Py_ssize_t limit) noexcept nogil:
    """The size of the fewest equal parts, at most `limit` each, that cover `total`."""
    return ceil_div(total, ceil_div(total, max(limit, 1)))


cdef inline Py_ssize_t band_height(
    const Rows* target, Py_ssize_t width, int threads
) noexcept nogil:
    """The tallest tiles of this width that still share out evenly between the threads."""
    cdef Py_ssize_t columns = target.planes * ceil_div(target.width, width)
    if columns % threads == 0 or columns >= 8 * threads:
        return target.height
    return ceil_div(target.height, threads)


cdef inline void* take(Arena* arena, size_t count) noexcept nogil:
    """Reserve `count` bytes, rounded up to whole cache lines and so to whole vectors."""
    cdef uintptr_t buffer = arena.start + arena.used
    arena.used += round_up(count, CACHE_LINE)
    if arena.start:
        guard(buffer, arena.start + arena.used)
    arena.used += GUARD_BYTES
    return <void*>buffer
