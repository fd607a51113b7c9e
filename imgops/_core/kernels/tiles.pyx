"""The parallel loop that all kernels share, and the only module linked with OpenMP."""

from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc


cdef extern from *:
    """
    #ifdef _OPENMP
    #define WITH_OPENMP 1
    #else
    #define WITH_OPENMP 0
    #endif
    #ifdef __SANITIZE_ADDRESS__
    #define WITH_SANITIZER 1
    #else
    #define WITH_SANITIZER 0
    #endif
    """
    bint WITH_OPENMP, WITH_SANITIZER


HAS_OPENMP = WITH_OPENMP


cdef enum:
    ARENA_BYTES = 4 << 20  # of addresses: only the pages that are used cost memory


# Kernels' arenas are kept for the next call. Given back to malloc, their pages would often be
# returned to the system, and fault again. Like allocations, each holds the next one's address.
cdef void** spare_arenas = NULL


cdef void** new_block(size_t nbytes) except NULL:
    """An address, then `nbytes` from `aligned_start` on."""
    cdef void** block = <void**>malloc(sizeof(void*) + CACHE_LINE + nbytes)
    if not block:
        raise MemoryError(f"cannot allocate {nbytes:,} bytes of scratch")
    return block


cdef inline char* aligned_start(void** block) noexcept:
    return <char*>&block[1] + -<uintptr_t>&block[1] % CACHE_LINE


cdef class Scratch:
    """The owner of some buffers. Each fills whole cache lines, so no two threads write to one."""

    cdef void* reserve(self, size_t nbytes) except NULL:
        cdef void** block = new_block(round_up(nbytes, CACHE_LINE))
        block[0] = self.last_allocation
        self.last_allocation = block
        return aligned_start(block)

    def __dealloc__(self):
        cdef void** block
        while self.last_allocation:
            block = self.last_allocation
            self.last_allocation = <void**>block[0]
            free(block)


cdef class Kernel(Scratch):
    """One thread's share of an operation. __init__ allocates its buffers and calls `cover`."""

    def __cinit__(self):
        self.watch = Watch.__new__(Watch)

    cdef void* reserve(self, size_t nbytes) except NULL:
        global spare_arenas
        cdef size_t start = self.arena_used
        # AddressSanitizer guards only whole allocations.
        if WITH_SANITIZER or nbytes > ARENA_BYTES - start:
            return Scratch.reserve(self, nbytes)
        if not self.arena and spare_arenas:
            self.arena, spare_arenas = spare_arenas, <void**>spare_arenas[0]
        elif not self.arena:
            self.arena = new_block(ARENA_BYTES)
        self.arena_used += round_up(nbytes, CACHE_LINE)
        return aligned_start(self.arena) + start

    def __dealloc__(self):
        global spare_arenas
        if self.arena:
            self.arena[0] = spare_arenas
            spare_arenas = self.arena

    cdef void cover(
        self, Raster grid, Py_ssize_t tile_width=AUTOMATIC, Py_ssize_t tile_height=AUTOMATIC
    ):
        """Say which raster is cut into tiles, and their largest size."""
        self.grid, self.tile_width, self.tile_height = grid, tile_width, tile_height

    cdef void fill(self, Tile tile) noexcept nogil:
        """Compute one tile, or return early if `watch` says so. Every kernel overrides this."""


cdef Tile first_tile(Kernel kernel, int threads) noexcept:
    """The largest tiles that the kernel allows, and that still share out evenly."""
    cdef Raster grid = kernel.grid
    cdef Py_ssize_t width = kernel.tile_width, height = kernel.tile_height
    if width == AUTOMATIC:
        width = ceil_div(grid.width, threads) if grid.planes * grid.height < threads else grid.width
        width = even_part(width, LONGEST_ROW_BYTES // grid.pixel_bytes)
    cdef Py_ssize_t columns = grid.planes * ceil_div(grid.width, width)
    cdef bint columns_suffice = columns % threads == 0 or columns >= 8 * threads
    if height == AUTOMATIC:
        height = grid.height if columns_suffice else ceil_div(grid.height, threads)
    return Tile(plane=0, top=0, left=0, height=height, width=width)


cdef inline Tile tile_at(Raster grid, Tile first, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t across = ceil_div(grid.width, first.width)
    cdef Py_ssize_t down = ceil_div(grid.height, first.height)
    cdef Tile tile
    tile.plane = index // across // down
    tile.top = index // across % down * first.height
    tile.left = index % across * first.width
    tile.height = min(first.height, grid.height - tile.top)
    tile.width = min(first.width, grid.width - tile.left)
    return tile


cdef void fill_tiles(Kernel kernel, Tile first, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(start, stop):
        if kernel.watch.interrupted(1):
            return
        kernel.fill(tile_at(kernel.grid, first, index))


cdef struct Work:
    Tile first
    Py_ssize_t count, claimed  # tiles
    Py_ssize_t threads
    PyObject** kernels  # one for each thread


include "team.pxi"


cdef void take_share(Work* work, Py_ssize_t member) noexcept nogil:
    """Claim ever shorter runs of tiles, as OpenMP's guided schedule does."""
    cdef Py_ssize_t start, length
    while True:
        length = max(ceil_div(work.count - read_count(&work.claimed), work.threads), 1)
        start = add_to_count(&work.claimed, length)
        if start >= work.count:
            return
        fill_tiles(<Kernel>work.kernels[member], work.first, start, min(start + length, work.count))


def run(int threads, make_kernel, /, *arguments, **keywords):
    """Make a kernel for each thread from the arguments, and fill every tile of its grid.

    An interrupt is raised once all the threads have stopped.
    """
    cdef Kernel kernel = make_kernel(*arguments, **keywords)
    cdef Raster grid = kernel.grid
    if not grid.nbytes:
        return
    cdef Tile first = first_tile(kernel, threads)
    cdef Py_ssize_t count = (
        grid.planes * ceil_div(grid.height, first.height) * ceil_div(grid.width, first.width)
    )
    if threads == 1 or count == 1:
        with nogil:
            fill_tiles(kernel, first, 0, count)
    else:
        others = [make_kernel(*arguments, **keywords) for _ in range(min(threads, count) - 1)]
        share_out([kernel] + others, first, count)
    kernel.watch.raise_if_stopped()


cdef share_out(list team, Tile first, Py_ssize_t count):
    cdef Kernel kernel, leader = team[0]
    for kernel in team[1:]:
        kernel.watch.leader = leader.watch
    cdef Work work = Work(first, count, 0, len(team), PySequence_Fast_ITEMS(team))
    work_with_helpers(&work, leader.watch)
