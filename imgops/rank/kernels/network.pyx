"""Common ranks of small windows by selection networks, two rows of results at a time.

The networks themselves are generated: see codegen/networks.py. Interleaved channels need no
special care, since a neighbouring pixel is only a longer step along the row.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from .key_ring cimport KeyRing, holds_nan, key_ring, mend_nans, recycle_row
from .keys cimport ALL_LANES, Coding, ascending, key_t, read_columns, source_row, write_keys
from .raster cimport Rows, pixel_at
from .simd cimport VECTOR_BYTES, vec
from .stream cimport Stream, set_codings
from .tiles cimport Arena, Tile, Tiling, band_height, ceil_div, even_part, run_tiles, take
from .window cimport RankJob, Window


cdef enum:
    STRIP_BYTES = 8192
    CACHED_BYTES = 6 << 20  # prefetching only slows a smaller picture


cdef struct Step:
    size_t number
    uint8_t** rows
    Py_ssize_t vectors, pixel_bytes
    vec* history
    Stream stream


include "networks.pxi"


cdef struct Job:
    const Window* window
    int network
    Py_ssize_t history_vectors  # for each vector of a row


cdef struct Buffers:
    KeyRing ring  # the rows of two windows, then the two being read
    uint8_t* results[2]  # for when they cannot go straight to the target
    Step step


cdef void carve(Buffers* buffers, Arena* arena, const Job* job, Py_ssize_t width) noexcept nogil:
    cdef Step* step = &buffers.step
    cdef const Rows* source = &job.window.source
    step.pixel_bytes = source.pixel_bytes
    step.vectors = ceil_div(width * step.pixel_bytes, VECTOR_BYTES)
    step.stream.last = max(width * step.pixel_bytes - VECTOR_BYTES, 0)
    step.stream.fetches_ahead = (
        source.planes * source.height * source.width * source.pixel_bytes > CACHED_BYTES
    )
    step.history = <vec*>take(arena, step.vectors * job.history_vectors * sizeof(vec))
    buffers.ring = key_ring(arena, job.window, width, job.window.height + 3)
    buffers.results[0] = <uint8_t*>take(arena, step.vectors * sizeof(vec))
    buffers.results[1] = <uint8_t*>take(arena, step.vectors * sizeof(vec))


cdef inline uint8_t* nearest_row(const Rows* rows, Tile tile, Py_ssize_t row) noexcept nogil:
    return pixel_at(rows, tile.plane, min(max(tile.top + row, 0), rows.height - 1), tile.left)


cdef inline bint complete_row(
    key_t* keys, const Window* window, Coding coding, Tile tile, const uint8_t* row, bint streamed
) noexcept nogil:
    """Read what the stream did not: both margins, or the whole row. Return whether any is NaN."""
    cdef Py_ssize_t radius = window.width >> 1, x = tile.left - radius
    cdef Py_ssize_t right = tile.left + tile.width
    cdef bint found_nan = False
    if streamed:
        found_nan = read_columns(keys, window, coding, row, x, tile.left, ALL_LANES)
        keys += (right - x) * window.source.lanes
        x = right
    return read_columns(keys, window, coding, row, x, right + radius, ALL_LANES) or found_nan


cdef void filter_tile(const Job* job, Tile tile, Arena scratch, key_t key) noexcept nogil:
    cdef const Window* window = job.window
    cdef Buffers buffers
    carve(&buffers, &scratch, job, tile.width)
    cdef KeyRing* ring = &buffers.ring
    cdef Step* step = &buffers.step
    cdef Stream* stream = &step.stream
    cdef Coding coding = ascending(&window.source)
    cdef Py_ssize_t number, i, row, radius = window.height // 2
    cdef bint direct, streamed, wide = tile.width * step.pixel_bytes >= VECTOR_BYTES
    cdef const uint8_t* sources[2]
    cdef uint8_t* keys[2]

    for number in range(radius + 1 + ceil_div(tile.height, 2)):
        row = 2 * (number - radius - 1)  # negative while the first window is still filling
        for i in range(2):
            keys[i], sources[i] = recycle_row(ring), source_row(window, tile, 2 * number + i)
        streamed = wide and sources[0] != NULL and sources[1] != NULL
        direct = wide and 0 <= row < tile.height - 1 and not holds_nan(ring)
        for i in range(2):
            stream.keys[i] = keys[i] + radius * step.pixel_bytes
            stream.samples[i] = sources[i] + tile.left * step.pixel_bytes if streamed else keys[i]
            stream.results[i] = (
                nearest_row(&window.target, tile, row + i) if direct else buffers.results[i]
            )
            stream.later_samples[i] = nearest_row(&window.source, tile, row + radius + 4 + i)
            stream.later_results[i] = nearest_row(&window.target, tile, row + 2 + i)
        set_codings(stream, coding, coding if direct else Coding(0, 0, 0), key)
        step.number, step.rows = number, ring.rows
        if run_step(job.network, step, key):
            streamed = False  # NaN needs a key of its own

        for i in range(0 if direct or row < 0 else min(2, tile.height - row)):
            if holds_nan(ring):
                mend_nans(<key_t*>buffers.results[i], step.vectors, ring, window, i)
            write_keys(<key_t*>buffers.results[i], window, coding, tile, row + i, ALL_LANES)
        for i in range(2):
            if complete_row(<key_t*>keys[i], window, coding, tile, sources[i], streamed):
                ring.rows_since_nan = 0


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


def run(RankJob rank_job not None, str name, int threads):
    """Filter with the network of this name, such as "box5_rank12"."""
    cdef const Window* window = &rank_job.window
    cdef Job job
    job.window = window
    job.network, job.history_vectors = NETWORKS[name]
    cdef Py_ssize_t width = even_part(window.target.width, STRIP_BYTES // window.target.pixel_bytes)
    cdef Arena arena = Arena(0, 0)
    cdef Buffers buffers
    carve(&buffers, &arena, &job, width)
    cdef Tiling tiling = Tiling(band_height(&window.target, width, threads), width, arena.used)
    run_tiles(filter_any_tile, &job, &window.target, tiling, threads)
