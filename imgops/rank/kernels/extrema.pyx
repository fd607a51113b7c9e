"""The minimum or maximum of a box, which separates into a row pass and a column pass.

Along a row, each pass takes the least of four runs, and so covers four times the width. Down the
columns, any window is a suffix of one block of rows and a prefix of the next (van Herk, 1992; Gil
and Werman, 1993). A maximum is the minimum of inverted keys.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from .keys cimport ALL_LANES, Coding, ascending, key_t, read_keys, write_keys
from .simd cimport VECTOR_BYTES, lesser, load, vec
from .tiles cimport Arena, Tile, Tiling, band_height, ceil_div, even_part, run_tiles, take
from .window cimport RankJob, Window


cdef enum:
    STRIP_BYTES = 4096


cdef struct Buffers:
    Py_ssize_t vectors  # in a row of results
    vec* line
    vec* prefix
    vec* block  # this block's rows so far, then the previous block's suffixes


cdef struct Runs:  # the byte offsets of the second to fourth runs
    Py_ssize_t second, third, fourth


cdef inline Buffers carve(Arena* arena, const Window* window, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t pixel_bytes = window.source.pixel_bytes
    cdef Py_ssize_t vectors = ceil_div(width * pixel_bytes, VECTOR_BYTES)
    return Buffers(
        vectors=vectors,
        line=<vec*>take(arena, (width + window.width) * pixel_bytes + VECTOR_BYTES),
        prefix=<vec*>take(arena, vectors * sizeof(vec)),
        block=<vec*>take(arena, window.height * vectors * sizeof(vec)),
    )


cdef inline Runs runs_to_cover(
    Py_ssize_t covered, Py_ssize_t wanted, Py_ssize_t pixel_bytes
) noexcept nogil:
    cdef Py_ssize_t run = covered * pixel_bytes, last = (wanted - covered) * pixel_bytes
    return Runs(min(run, last), min(2 * run, last), last)


cdef inline vec least_of_runs(const vec* line, Runs runs, int size) noexcept nogil:
    cdef const uint8_t* start = <const uint8_t*>line
    return lesser(
        lesser(line[0], load(start + runs.second), size),
        lesser(load(start + runs.third), load(start + runs.fourth), size),
        size,
    )


cdef inline Runs cover_row(
    vec* line, const Window* window, Py_ssize_t width, int size
) noexcept nogil:
    """Make all the row passes but the last, and return that one's runs."""
    cdef Py_ssize_t i, covered = 1, pixel_bytes = window.source.pixel_bytes
    cdef Runs runs
    while 4 * covered < window.width:
        runs = runs_to_cover(covered, 4 * covered, pixel_bytes)
        covered *= 4
        for i in range(ceil_div((width + window.width - covered) * pixel_bytes, VECTOR_BYTES)):
            line[i] = least_of_runs(line + i, runs, size)
    return runs_to_cover(covered, window.width, pixel_bytes)


cdef inline Coding least_first(const Window* window) noexcept nogil:
    """Keys whose least is the wanted one; that is NaN unless it is to be omitted."""
    cdef Coding coding = ascending(&window.source)
    if window.rank:
        coding.flip ^= coding.nan_key
    if not window.omit_nan:
        coding.nan_key = 0
    return coding


cdef void filter_tile(const Window* window, Tile tile, Arena scratch, key_t _) noexcept nogil:
    cdef Buffers buffers = carve(&scratch, window, tile.width)
    cdef Coding coding = least_first(window)
    cdef int size = sizeof(key_t)
    cdef Py_ssize_t row, i, slot, vectors = buffers.vectors, last = window.height - 1
    cdef vec* line = buffers.line
    cdef vec* prefix = buffers.prefix
    cdef vec* kept
    cdef vec* suffix
    cdef vec least
    cdef Runs runs

    for row in range(tile.height + last):
        read_keys(<key_t*>line, window, coding, tile, row, ALL_LANES)
        runs = cover_row(line, window, tile.width, size)
        slot = row % window.height
        kept = buffers.block + slot * vectors
        suffix = kept + vectors if slot < last else kept
        for i in range(vectors):
            kept[i] = least = least_of_runs(line + i, runs, size)
            if slot:
                least = lesser(least, prefix[i], size)
            prefix[i] = least
            line[i] = lesser(least, suffix[i], size)
        if row >= last:
            write_keys(<key_t*>line, window, coding, tile, row - last, ALL_LANES)
        if slot == last:
            for i in reversed(range(vectors, last * vectors)):
                buffers.block[i] = lesser(buffers.block[i], buffers.block[i + vectors], size)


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
    """Filter with a box, taking its first or last rank."""
    cdef const Window* window = &job.window
    cdef Py_ssize_t width = even_part(
        window.target.width, max(STRIP_BYTES // window.target.pixel_bytes, window.width)
    )
    cdef Arena arena = Arena(0, 0)
    carve(&arena, window, width)
    cdef Tiling tiling = Tiling(band_height(&window.target, width, threads), width, arena.used)
    run_tiles(filter_any_tile, window, &window.target, tiling, threads)
