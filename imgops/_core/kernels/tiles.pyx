"""The parallel loop that all kernels share, and the only module linked with OpenMP."""

cimport cython
from cpython.object cimport PyObject
from cpython.pythread cimport (
    NOWAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.time cimport monotonic
from cython.parallel cimport parallel, prange, threadid
from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc

from .atomics cimport atomic_add
from .openmp cimport WITH_OPENMP, omp_get_max_threads, omp_get_num_threads, pause_openmp


cdef extern from "pythread.h" nogil:
    bint PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, bint signals)


cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__
    #define WITH_SANITIZER 1
    #else
    #define WITH_SANITIZER 0
    #endif
    """
    bint WITH_SANITIZER


HAS_OPENMP = WITH_OPENMP

omp_get_max_threads()  # LLVM's runtime reads the environment at its first call, not as it loads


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
        self.scratch_bytes += nbytes
        # AddressSanitizer guards only whole allocations.
        if WITH_SANITIZER or self.owns_scratch or nbytes > ARENA_BYTES - start:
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
    if threads == 1 and grid.width * grid.pixel_bytes <= LONGEST_ROW_BYTES:
        return Tile(plane=0, top=0, left=0, height=height or grid.height, width=width or grid.width)
    if width == AUTOMATIC:
        width = ceil_div(grid.width, threads) if grid.planes * grid.height < threads else grid.width
        width = even_part(width, LONGEST_ROW_BYTES // grid.pixel_bytes)
    cdef Py_ssize_t columns = grid.planes * ceil_div(grid.width, width)
    cdef bint columns_suffice = columns % threads == 0 or columns >= 8 * threads
    if height == AUTOMATIC:
        height = grid.height if columns_suffice else ceil_div(grid.height, threads)
    return Tile(plane=0, top=0, left=0, height=height, width=width)


cdef inline Tile tile_at(Raster grid, Tile first, Py_ssize_t index) noexcept nogil:
    if first.width >= grid.width and first.height >= grid.height:  # dividing is slow
        return Tile(plane=index, top=0, left=0, height=grid.height, width=grid.width)
    cdef Py_ssize_t across = ceil_div(grid.width, first.width)
    cdef Py_ssize_t down = ceil_div(grid.height, first.height)
    cdef Tile tile
    tile.plane = index // across // down
    tile.top = index // across % down * first.height
    tile.left = index % across * first.width
    tile.height = min(first.height, grid.height - tile.top)
    tile.width = min(first.width, grid.width - tile.left)
    return tile


cdef inline void fill_tile(Kernel kernel, Tile first, Py_ssize_t index) noexcept nogil:
    if not kernel.watch.interrupted(1):
        kernel.fill(tile_at(kernel.grid, first, index))


@cython.final
@cython.internal
cdef class Countdown:
    """The tiles that are left. Unlike OpenMP's barrier, it lets a thread that waits see Ctrl-C."""

    cdef Py_ssize_t left
    cdef PyThread_type_lock lock  # held until none is

    def __cinit__(self, Py_ssize_t count):
        self.left, self.lock = count, PyThread_allocate_lock()
        if not self.lock:
            raise MemoryError("cannot allocate a lock")
        PyThread_acquire_lock(self.lock, NOWAIT_LOCK)

    def __dealloc__(self):
        if self.lock:
            PyThread_free_lock(self.lock)

    cdef void subtract(self, Py_ssize_t count) noexcept nogil:
        if atomic_add(&self.left, -count) == 0:
            PyThread_release_lock(self.lock)

    cdef void wait(self, Watch watch) noexcept nogil:
        cdef double spin_until = monotonic() + 50e-6  # sleeping and waking would take as long
        cdef long long microseconds = 0
        while not PyThread_acquire_lock_timed(self.lock, microseconds, False):
            microseconds = 0 if monotonic() < spin_until else 20_000
            watch.look()


# OpenMP waits for every helper, so where all the cores are busy a team is slower than one thread.
cdef double lost_seconds = 0, crowded_until = 0  # the GIL guards these


cdef void record_loss(double seconds) noexcept:
    """Add up what teams lose. Past 1 ms, avoid them for so long that the loss is a small part."""
    global lost_seconds, crowded_until
    lost_seconds = max(lost_seconds + seconds, 0)
    if lost_seconds > 0.001:
        crowded_until = monotonic() + min(30 * lost_seconds, 0.25)
        lost_seconds = 0


def is_crowded():
    """Whether helpers have lately cost more time than they saved."""
    return monotonic() < crowded_until


cdef fill_in_parallel(list team, Tile first, Py_ssize_t count, int threads):
    """Give each thread a run of tiles. Thread 0 is the calling one, and the others its helpers."""
    cdef Kernel kernel, leader = team[0]
    for kernel in team[1:]:
        kernel.watch.leader = leader.watch
    cdef PyObject** kernels = PySequence_Fast_ITEMS(team)
    cdef Countdown countdown = Countdown(count)
    cdef Py_ssize_t index, share
    cdef double start = monotonic(), own_start = 0, elapsed
    cdef double alone = 0  # how long the calling thread would take over all the tiles

    with nogil:
        # Threads that will get no tile are asked for too: a smaller team would end them.
        with parallel(num_threads=threads):
            share = ceil_div(count, omp_get_num_threads())  # the runtime may have given fewer
            # Only in a static schedule does the calling thread know which tile is its last.
            for index in prange(count, schedule="static", chunksize=share):
                if index == 0:
                    own_start = monotonic()
                fill_tile(<Kernel>kernels[threadid()], first, index)
                if index % share == share - 1 or index == count - 1:
                    countdown.subtract(index % share + 1)
                if index == share - 1:
                    alone += (monotonic() - own_start) * count / share
                    countdown.wait(leader.watch)
        elapsed = monotonic() - start  # before any wait for the GIL
    record_loss(elapsed - alone)


cdef inline Py_ssize_t count_tiles(Raster grid, Tile first) noexcept:
    return grid.planes * ceil_div(grid.height, first.height) * ceil_div(grid.width, first.width)


cdef int fill_alone(Kernel kernel) except -1:
    if not kernel.grid.nbytes:
        return 0
    cdef Tile first = first_tile(kernel, 1)
    cdef Py_ssize_t index, count = count_tiles(kernel.grid, first)
    kernel.watch.due, kernel.watch.steps = 0, 0
    with nogil:
        for index in range(count):
            fill_tile(kernel, first, index)
    return kernel.watch.raise_if_stopped()


def run(int threads, make_kernel, /, *arguments):
    """Make a kernel for each thread from the arguments, and fill every tile of its grid.

    An interrupt is raised once all the threads have stopped.
    """
    cdef Kernel kernel = make_kernel(*arguments)
    cdef Tile first
    cdef Py_ssize_t count = 1
    if threads > 1 and kernel.grid.nbytes:
        first = first_tile(kernel, threads)
        count = count_tiles(kernel.grid, first)
    if count == 1:
        fill_alone(kernel)
        return
    others = [make_kernel(*arguments) for _ in range(min(threads, count) - 1)]
    fill_in_parallel([kernel] + others, first, count, threads)
    kernel.watch.raise_if_stopped()


def end_helpers():
    """End the calling thread's helpers. Its next threaded call starts new ones."""
    with nogil:
        pause_openmp()
