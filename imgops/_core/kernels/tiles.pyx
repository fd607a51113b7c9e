"""The parallel loop that all kernels share, and the only module linked with OpenMP."""

from cython.parallel cimport prange, threadid
from libc.stdlib cimport free, malloc


cdef extern from *:
    """
    #ifdef _OPENMP
    #define WITH_OPENMP 1
    #else
    #define WITH_OPENMP 0
    #endif
    """
    bint WITH_OPENMP


HAS_OPENMP = WITH_OPENMP


cdef inline Tile tile_at(const Rows* target, Tiling tiling, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t across = ceil_div(target.width, tiling.width)
    cdef Py_ssize_t down = ceil_div(target.height, tiling.height)
    cdef Tile tile
    tile.plane = index // across // down
    tile.top = index // across % down * tiling.height
    tile.left = index % across * tiling.width
    tile.height = min(tiling.height, target.height - tile.top)
    tile.width = min(tiling.width, target.width - tile.left)
    return tile


cdef int run_tiles(
    TileKernel kernel, const void* job, const Rows* target, Tiling tiling, int threads
) except -1:
    cdef Py_ssize_t index, count = (
        target.planes
        * ceil_div(target.height, tiling.height)
        * ceil_div(target.width, tiling.width)
    )
    if count == 1:
        threads = 1
    cdef void* memory = malloc(threads * tiling.scratch_bytes + CACHE_LINE)
    if not memory:
        raise MemoryError(f"cannot allocate {threads * tiling.scratch_bytes:,} bytes of scratch")
    cdef uintptr_t scratch = (<uintptr_t>memory // CACHE_LINE + 1) * CACHE_LINE

    with nogil:
        if threads == 1:  # stays out of OpenMP altogether, which a forked child must
            for index in range(count):
                kernel(job, tile_at(target, tiling, index), Arena(scratch, 0))
        else:
            for index in prange(count, num_threads=threads, schedule="guided"):
                kernel(
                    job,
                    tile_at(target, tiling, index),
                    Arena(scratch + threadid() * tiling.scratch_bytes, 0),
                )
    free(memory)
    return 0
