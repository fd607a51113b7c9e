"""Any rank of any large footprint, for any sample type.

A tile is sorted. Each column of windows keeps a pivot near its last answer and the count of
ordinals below it, updated a vector of columns at a time. From the pivot, it tests the positions of
64 ordinals at a time for being in the window (Weiss, "Fast isotropic median filtering", 2025).
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .ordinals cimport (
    Ordinals, carve_ordinals, choose_ranks, count_below_pivots, sort_tile, write_found
)
from .simd cimport VECTOR_BYTES, count_bits, nth_set_bit, splat, vec, within_distance
from .tiles cimport Arena, Tile, Tiling, round_up, run_tiles, take
from .window cimport RankJob, Window


cdef struct Job:
    const Window* window
    bint disk
    Py_ssize_t width


cdef struct Search:
    Ordinals tile
    uint32_t* pivots  # multiples of 64
    uint32_t* below
    uint32_t* points  # for a disk: x and y by ordinal, 16 bits each
    uint8_t* inside  # otherwise: a flag for each offset from a window's corner, from -count up


cdef void carve(Search* search, Arena* arena, const Job* job, Py_ssize_t height) noexcept nogil:
    carve_ordinals(&search.tile, arena, job.window, job.width, height)
    search.pivots = <uint32_t*>take(arena, 4 * job.width)
    search.below = <uint32_t*>take(arena, 4 * job.width)
    search.points = <uint32_t*>take(arena, 4 * round_up(search.tile.count, 64) * job.disk)
    search.inside = <uint8_t*>take(arena, 2 * search.tile.count * (not job.disk))


cdef void locate_ordinals(const Search* search) noexcept nogil:
    cdef const uint32_t* ordinals = search.tile.of_position
    cdef uint32_t* points = search.points
    cdef Py_ssize_t x, y, stride = search.tile.stride, count = search.tile.count
    memset(points + count, 0, 4 * (round_up(count, 64) - count))
    for y in range(count // stride):
        for x in range(stride):
            points[ordinals[y * stride + x]] = y << 16 | x


cdef void lay_out_mask(const Search* search) noexcept nogil:
    cdef const Ordinals* tile = &search.tile
    cdef Py_ssize_t y, side = tile.window.width
    memset(search.inside, 0, 2 * tile.count)
    for y in range(tile.window.height):
        memcpy(search.inside + tile.count + y * tile.stride, tile.window.mask + y * side, side)


cdef struct Place:  # one window, ready for its members to be tested
    const uint32_t* by_ordinal
    const uint8_t* inside
    vec centre, limit


cdef inline uint64_t members_from(const Place* place, uint32_t ordinal, bint disk) noexcept nogil:
    """A bit for each of the next 64 ordinals that lies in the window."""
    cdef const uint32_t* block = place.by_ordinal + ordinal
    cdef uint64_t members = 0
    cdef int i, lanes = VECTOR_BYTES // 4
    if disk:
        for i in range(64 // lanes):
            members |= within_distance((<vec*>block)[i], place.centre, place.limit) << i * lanes
    else:
        for i in reversed(range(64)):
            members = 2 * members + place.inside[block[i]]
    return members


cdef inline void search_row(Search* search, Py_ssize_t row, bint disk) noexcept nogil:
    cdef Ordinals* tile = &search.tile
    cdef Py_ssize_t x, side = tile.window.width
    cdef uint32_t pivot, below, rank
    cdef uint64_t members
    cdef Place place
    place.by_ordinal = search.points if disk else tile.positions
    place.limit = splat(side * side // 4 + 1, 4)
    for x in range(tile.width):
        if disk:
            place.centre = splat((row + side // 2) << 16 | (x + side // 2), 4)
        else:
            place.inside = search.inside + tile.count - (row * tile.stride + x)
        pivot, below, rank = search.pivots[x], search.below[x], tile.ranks[x]
        if below > rank:
            while True:
                pivot -= 64
                members = members_from(&place, pivot, disk)
                below -= count_bits(members)
                if below <= rank:
                    break
        else:
            while True:
                members = members_from(&place, pivot, disk)
                if below + count_bits(members) > rank:
                    break
                below += count_bits(members)
                pivot += 64
        search.pivots[x], search.below[x] = pivot, below
        tile.found[x] = pivot + nth_set_bit(members, rank - below)


cdef void filter_tile(const void* opaque, Tile area, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef const Window* window = job.window
    cdef Py_ssize_t band, lane, row, x
    cdef Search search
    carve(&search, &scratch, job, area.height)
    if not job.disk:
        lay_out_mask(&search)
    for band in range(window.source.bands):
        lane = band * window.source.band_step
        sort_tile(&search.tile, area, lane)
        if job.disk:
            locate_ordinals(&search)
        for x in range(job.width):
            search.pivots[x] = search.tile.count * window.rank // window.cells // 64 * 64
        for row in range(area.height):
            choose_ranks(&search.tile, row)
            count_below_pivots(&search.tile, search.below, search.pivots, row)
            if job.disk:
                search_row(&search, row, True)
            else:
                search_row(&search, row, False)
            write_found(&search.tile, area, row, lane)


def run(RankJob rank_job not None, bint disk, Py_ssize_t width, Py_ssize_t height, int threads):
    """Filter in tiles of width by height."""
    cdef Job job = Job(&rank_job.window, disk, width)
    cdef Arena arena = Arena(0, 0)
    cdef Search search
    carve(&search, &arena, &job, height)
    run_tiles(filter_tile, &job, &job.window.target, Tiling(height, width, arena.used), threads)
