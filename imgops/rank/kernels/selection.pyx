"""Any rank of any small footprint, a vector of neighbouring windows at a time.

A rank near either end is bubbled out, at one pass over the cells for each place from that end.
Others are found by bisection on the key's bits, at one pass for each bit.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from .key_ring cimport (
    KeyRing, bisect, gather_cells, holds_nan, key_ring, mend_nans, point_at_cells, recycle_row
)
from .keys cimport ALL_LANES, Coding, ascending, key_t, read_keys, write_keys
from .simd cimport VECTOR_BYTES, bit_xor, greater_given, lesser, splat, vec
from .tiles cimport Arena, Tile, Tiling, band_height, ceil_div, even_part, run_tiles, take
from .window cimport RankJob, Window


cdef enum:
    STRIP_BYTES = 4096


cdef struct Buffers:
    KeyRing ring
    vec* results


cdef inline Buffers carve(Arena* arena, const Window* window, Py_ssize_t width) noexcept nogil:
    return Buffers(
        key_ring(arena, window, width, window.height),
        <vec*>take(arena, width * window.source.pixel_bytes),
    )


cdef inline vec bubble(vec* samples, Py_ssize_t cells, Py_ssize_t rank, int size) noexcept nogil:
    """Remove the least sample rank + 1 times, and return the last one removed."""
    cdef vec least = samples[0], carried
    cdef Py_ssize_t removed, i
    for removed in range(rank + 1):
        least = samples[removed]
        for i in range(removed + 1, cells):
            carried = least
            least = lesser(carried, samples[i], size)
            samples[i] = greater_given(carried, samples[i], least, size)
    return least


cdef void filter_tile(const Window* window, Tile tile, Arena scratch, key_t _) noexcept nogil:
    cdef Buffers buffers = carve(&scratch, window, tile.width)
    cdef KeyRing* ring = &buffers.ring
    cdef Coding coding = ascending(&window.source)
    cdef int size = sizeof(key_t)
    cdef Py_ssize_t row, i, cells = window.cells
    cdef Py_ssize_t vectors = ceil_div(tile.width * window.source.pixel_bytes, VECTOR_BYTES)
    # Inverted keys turn a rank near the top into one near the bottom.
    cdef Py_ssize_t rank = min(window.rank, cells - 1 - window.rank)
    cdef vec found, flip = splat(0 if rank == window.rank else ~<uint64_t>0, size)

    for row in range(tile.height + window.height - 1):
        if read_keys(<key_t*>recycle_row(ring), window, coding, tile, row, ALL_LANES):
            ring.rows_since_nan = 0
        if row < window.height - 1:
            continue
        point_at_cells(ring, window, 0)
        for i in range(vectors):
            gather_cells(ring, cells, i * VECTOR_BYTES, flip)
            if rank < 8 * size:
                found = bubble(ring.samples, cells, rank, size)
            else:
                found = bisect(ring.samples, cells, splat(rank, size), size)
            buffers.results[i] = bit_xor(found, flip)
        if holds_nan(ring):
            mend_nans(<key_t*>buffers.results, vectors, ring, window, 0)
        write_keys(
            <key_t*>buffers.results, window, coding, tile, row - window.height + 1, ALL_LANES
        )


cdef void filter_any_tile(const void* job, Tile tile, Arena scratch) noexcept nogil:
    cdef const Window* window = <const Window*>job
    if window.source.sample_bytes == 1:
        filter_tile(window, tile, scratch, <uint8_t>0)
    elif window.source.sample_bytes == 2:
        filter_tile(window, tile, scratch, <uint16_t>0)
    elif window.source.sample_bytes == 4:
        filter_tile(window, tile, scratch, <uint32_t>0)
    else:
        filter_tile(window, tile, scratch, <uint64_t>0)


def run(RankJob job not None, int threads):
    """Filter with a footprint whose number of cells fits in a sample."""
    cdef const Window* window = &job.window
    cdef Py_ssize_t width = even_part(window.target.width, STRIP_BYTES // window.target.pixel_bytes)
    cdef Arena arena = Arena(0, 0)
    carve(&arena, window, width)
    cdef Tiling tiling = Tiling(band_height(&window.target, width, threads), width, arena.used)
    run_tiles(filter_any_tile, window, &window.target, tiling, threads)
