# The last few source rows of a tile, as padded keys, and rank selection straight from them.

from libc.stdint cimport uint8_t, uint64_t

from .keys cimport key_t
from .simd cimport VECTOR_BYTES, add, bit_xor, count_below, load, pick_below, splat, store, vec
from .tiles cimport CACHE_LINE, Arena, round_up, take
from .window cimport Window, rank_without_nan


cdef struct KeyRing:
    uint8_t** rows  # oldest first: a view that slides along a list of all the rows, twice over
    Py_ssize_t length, turns
    Py_ssize_t rows_since_nan
    const uint8_t** cells  # see point_at_cells
    vec* samples  # one vector for each cell


cdef inline KeyRing key_ring(
    Arena* arena, const Window* window, Py_ssize_t width, Py_ssize_t length
) noexcept nogil:
    # The centre cells are aligned, which makes their loads and stores cheaper.
    cdef Py_ssize_t i, lead = -(window.width // 2 * window.source.pixel_bytes) & (CACHE_LINE - 1)
    cdef Py_ssize_t row_bytes = round_up(
        lead + (width + window.width - 1) * window.source.pixel_bytes + VECTOR_BYTES, CACHE_LINE
    )
    cdef uint8_t* keys = <uint8_t*>take(arena, length * row_bytes)
    cdef KeyRing ring
    ring.rows = <uint8_t**>take(arena, 2 * length * sizeof(void*))
    ring.length = ring.rows_since_nan = length
    ring.turns = 0
    ring.cells = <const uint8_t**>take(arena, window.cells * sizeof(void*))
    ring.samples = <vec*>take(arena, window.cells * sizeof(vec))
    if arena.start:
        for i in range(length):
            ring.rows[i] = ring.rows[length + i] = keys + i * row_bytes + lead
    return ring


cdef inline uint8_t* recycle_row(KeyRing* ring) noexcept nogil:
    """Make the oldest row the newest, and return it to be filled."""
    ring.rows += 1
    ring.turns += 1
    if ring.turns == ring.length:
        ring.rows -= ring.length
        ring.turns = 0
    ring.rows_since_nan += 1
    return ring.rows[ring.length - 1]


cdef inline bint holds_nan(const KeyRing* ring) noexcept nogil:
    return ring.rows_since_nan < ring.length


cdef inline void point_at_cells(KeyRing* ring, const Window* window, Py_ssize_t top) noexcept nogil:
    """Point at the cells of the leftmost window that starts at ring.rows[top]."""
    cdef Py_ssize_t x, y, cell = 0
    for y in range(window.height):
        for x in range(window.width):
            if window.mask[y * window.width + x]:
                ring.cells[cell] = ring.rows[top + y] + x * window.source.pixel_bytes
                cell += 1


cdef inline void gather_cells(
    const KeyRing* ring, Py_ssize_t cells, Py_ssize_t offset, vec flip
) noexcept nogil:
    cdef vec* samples = ring.samples
    cdef const uint8_t** pointers = ring.cells
    cdef Py_ssize_t i
    for i in range(cells):
        samples[i] = bit_xor(load(pointers[i] + offset), flip)


cdef inline vec cells_below(
    const vec* samples, Py_ssize_t cells, vec limit, int size
) noexcept nogil:
    cdef vec even = splat(0, size), odd = even  # two sums, so that neither waits for the other
    cdef Py_ssize_t i
    for i in range(cells // 2):
        even = count_below(even, samples[2 * i], limit, size)
        odd = count_below(odd, samples[2 * i + 1], limit, size)
    if cells % 2:
        even = count_below(even, samples[cells - 1], limit, size)
    return add(even, odd, size)


cdef inline vec bisect(const vec* samples, Py_ssize_t cells, vec ranks, int size) noexcept nogil:
    """Find each lane's key of the given rank, a bit at a time. `cells` must fit in a lane."""
    cdef vec trial, found = splat(0, size)
    cdef int bit
    for bit in reversed(range(8 * size)):
        trial = add(found, splat(<uint64_t>1 << bit, size), size)
        found = pick_below(ranks, cells_below(samples, cells, trial, size), found, trial, size)
    return found


cdef inline void mend_nans(
    key_t* results, Py_ssize_t vectors, KeyRing* ring, const Window* window, Py_ssize_t top
) noexcept nogil:
    """Correct a row of results that were ranked as if NaN were the largest number."""
    cdef key_t lanes[VECTOR_BYTES]
    cdef int size = sizeof(key_t)
    cdef vec present, nan = splat(~<uint64_t>0, size), cells = splat(window.cells, size)
    cdef Py_ssize_t i, lane
    cdef key_t fewest
    point_at_cells(ring, window, top)
    for i in range(vectors):
        gather_cells(ring, window.cells, i * VECTOR_BYTES, splat(0, size))
        present = cells_below(ring.samples, window.cells, nan, size)
        if not window.omit_nan:
            (<vec*>results)[i] = pick_below(present, cells, nan, (<vec*>results)[i], size)
            continue
        store(lanes, present)
        fewest = window.cells
        for lane in range(VECTOR_BYTES // size):
            fewest = min(fewest, lanes[lane])
        if fewest < <key_t>window.cells:
            for lane in range(VECTOR_BYTES // size):
                lanes[lane] = rank_without_nan(window, lanes[lane])
            (<vec*>results)[i] = bisect(ring.samples, window.cells, load(lanes), size)
