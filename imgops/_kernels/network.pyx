"""Medians of small windows by selection networks, two rows of results at a time.

The networks themselves are generated: see codegen/networks.py. Interleaved channels need no
special care, since a neighbouring pixel is only a longer step along the row.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from .key_ring cimport KeyRing, holds_nan, key_ring, mend_nans, push_row
from .keys cimport ALL_LANES, Coding, ascending, key_t, write_keys
from .raster cimport Rows, pixel_at
from .simd cimport VECTOR_BYTES, greater, greater_given, lesser, load, prefetch, store, vec
from .tiles cimport Arena, Tile, Tiling, band_height, ceil_div, even_part, run_tiles, take
from .window cimport RankJob, Window


cdef struct Upcoming:  # rows to bring into the cache while the network computes
    const uint8_t* rows[4]


cdef struct Step:
    Py_ssize_t number
    uint8_t** rows
    uint8_t* results[2]
    Py_ssize_t bytes, pixel_bytes
    vec* history
    Upcoming upcoming


cdef inline void fetch_upcoming(const Upcoming* upcoming, Py_ssize_t x) noexcept nogil:
    cdef int i
    for i in range(4):
        prefetch(upcoming.rows[i] + x)


include "networks.pxi"


cdef struct Job:
    const Window* window
    int network
    Py_ssize_t history_vectors  # for each vector of a row


cdef struct Buffers:
    KeyRing ring
    Step step


cdef void carve(Buffers* buffers, Arena* arena, const Job* job, Py_ssize_t width) noexcept nogil:
    cdef Step* step = &buffers.step
    buffers.ring = key_ring(arena, job.window, width, job.window.height + 1)
    step.rows = buffers.ring.rows
    step.pixel_bytes = job.window.source.pixel_bytes
    step.bytes = width * step.pixel_bytes
    step.results[0] = <uint8_t*>take(arena, step.bytes)
    step.results[1] = <uint8_t*>take(arena, step.bytes)
    step.history = <vec*>take(
        arena, ceil_div(step.bytes, VECTOR_BYTES) * job.history_vectors * sizeof(vec)
    )


cdef inline const uint8_t* nearest_row(const Rows* rows, Tile tile, Py_ssize_t row) noexcept nogil:
    return pixel_at(rows, tile.plane, min(max(tile.top + row, 0), rows.height - 1), tile.left)


cdef void filter_tile(const Job* job, Tile tile, Arena scratch, key_t key) noexcept nogil:
    cdef const Window* window = job.window
    cdef Buffers buffers
    carve(&buffers, &scratch, job, tile.width)
    cdef Step* step = &buffers.step
    cdef Coding coding = ascending(&window.source)
    cdef Py_ssize_t number, i, row, radius = window.height // 2
    cdef key_t* results

    for number in range(radius + ceil_div(tile.height, 2)):
        step.number = number
        row = 2 * (number - radius)  # negative while the first window is still filling
        for i in range(2):
            push_row(&buffers.ring, window, coding, tile, 2 * number + i, key)
            step.upcoming.rows[i] = nearest_row(&window.source, tile, row + radius + 2 + i)
            step.upcoming.rows[2 + i] = nearest_row(&window.target, tile, row + i)
        run_step(job.network, step, key)
        for i in range(0 if row < 0 else min(2, tile.height - row)):
            results = <key_t*>step.results[i]
            if holds_nan(&buffers.ring):
                mend_nans(results, ceil_div(step.bytes, VECTOR_BYTES), &buffers.ring, window, i)
            write_keys(results, window, coding, tile, row + i, ALL_LANES)


cdef void filter_any_tile(const void* opaque, Tile tile, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    if job.window.source.sample_bytes == 1:
        filter_tile(job, tile, scratch, <uint8_t>0)
    elif job.window.source.sample_bytes == 2:
        filter_tile(job, tile, scratch, <uint16_t>0)
    elif job.window.source.sample_bytes == 4:
        filter_tile(job, tile, scratch, <uint32_t>0)
    else:
        filter_tile(job, tile, scratch, <uint64_t>0)


def run(RankJob rank_job not None, str name, int threads, Py_ssize_t strip_bytes=2048):
    """Take the median with the network of this name, such as "box5"."""
    cdef const Window* window = &rank_job.window
    cdef Job job
    job.window = window
    job.network, job.history_vectors = NETWORKS[name]
    cdef Py_ssize_t width = even_part(window.target.width, strip_bytes // window.target.pixel_bytes)
    cdef Arena arena = Arena(0, 0)
    cdef Buffers buffers
    carve(&buffers, &arena, &job, width)
    cdef Tiling tiling = Tiling(band_height(&window.target, width, threads), width, arena.used)
    run_tiles(filter_any_tile, &job, &window.target, tiling, threads)
