"""Any rank of any large footprint, for any sample type.

A tile is sorted. Each column of windows keeps a pivot near its last answer and the count of
ordinals below it, updated a vector of columns at a time. From the pivot, it tests the positions of
64 ordinals at a time for being in the window (Weiss, "Fast isotropic median filtering", 2025).
"""

from imgops._core.kernels.simd cimport within_distance
from imgops._core.kernels.tiles cimport Kernel
from imgops._core.kernels.views cimport const_borrow

from .runs cimport offset_of

include "ordinals.pxi"


cdef inline uint64_t members_from(
    const uint32_t[::1] by_ordinal,
    Py_ssize_t ordinal,
    const uint8_t[::1] inside,
    vec centre,
    vec limit,
    bint disk,
) noexcept nogil:
    """A bit for each of the next 64 ordinals that lies in the window."""
    cdef uint64_t members = 0
    cdef vec points
    cdef int i
    if disk:
        for i in range(64 // LANES):
            points = load(by_ordinal, ordinal + i * LANES)
            members |= within_distance(points, centre, limit) << i * LANES
    else:
        for i in reversed(range(64)):
            members = 2 * members + inside[by_ordinal[ordinal + i]]
    return members


@cython.final
cdef class Pivot(Kernel):
    """Filter in tiles of width by height."""

    cdef RankJob job
    cdef bint disk
    cdef Ordinals ordinals
    cdef uint32_t[::1] pivots  # multiples of 64
    cdef uint32_t[::1] below
    cdef uint32_t[::1] points  # for a disk: x and y by ordinal, 16 bits each
    cdef uint8_t[::1] inside  # otherwise: a flag for each offset from a corner, from -capacity up

    def __init__(self, RankJob job not None, bint disk, Py_ssize_t width, Py_ssize_t height):
        self.job, self.disk = job, disk
        self.ordinals = Ordinals(self, job, width, height)
        self.pivots = allocate[uint32_t](self, round_up(width, LANES))
        self.below = allocate[uint32_t](self, round_up(width, LANES))
        self.points = allocate[uint32_t](self, round_up(self.ordinals.capacity, 64) * disk)
        self.inside = allocate[uint8_t](self, 2 * self.ordinals.capacity * (not disk))
        self.cover(job.target, width, height)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t band, channel, row, x, start
        if not self.disk:
            self.lay_out_mask()
        for band in range(self.job.source.bands):
            channel = band * self.job.source.band_step
            self.ordinals.sort_tile(tile, channel)
            if self.watch.interrupted(self.ordinals.count):
                return
            if self.disk:
                self.locate_ordinals()
            start = self.ordinals.count * self.job.rank // self.job.window.cells // 64 * 64
            for x in range(self.ordinals.width):
                self.pivots[x] = start
            for row in range(tile.height):
                self.ordinals.choose_ranks(row)
                self.ordinals.count_below_pivots(self.below, self.pivots, row)
                if self.disk:
                    self.search_row(self.points, row, True)
                else:
                    self.search_row(self.ordinals.positions, row, False)
                if self.watch.interrupted(0):
                    return
                self.ordinals.write_found(tile, row, channel)

    cdef void lay_out_mask(self) noexcept nogil:
        cdef uint8_t[::1] inside = self.inside
        cdef Py_ssize_t x, y, corner = self.ordinals.capacity, stride = self.ordinals.stride
        clear(inside)
        for y in range(self.job.window.height):
            for x in range(self.job.mask.shape[1]):
                inside[corner + offset_of(self.job.window, y, x, stride)] = self.job.mask[y, x]

    cdef void locate_ordinals(self) noexcept nogil:
        cdef Py_ssize_t x, y, stride = self.ordinals.stride, count = self.ordinals.count
        clear(self.points[count:round_up(count, 64)])
        for y in range(count // stride):
            for x in range(stride):
                self.points[self.ordinals.of_position[y * stride + x]] = y << 16 | x

    cdef inline void search_row(
        self, const uint32_t[::1] by_ordinal, Py_ssize_t row, bint disk
    ) noexcept nogil:
        cdef Py_ssize_t x, side = self.job.window.width, capacity = self.ordinals.capacity
        cdef uint32_t pivot, below, rank
        cdef uint64_t members
        cdef vec centre, limit = splat(side * side // 4 + 1, 4)
        cdef const uint8_t[::1] inside = const_borrow(<const uint8_t*>NULL, 0)
        cdef Py_ssize_t moved = 0
        for x in range(self.ordinals.width):
            if self.watch.interrupted(moved):
                return
            if disk:
                centre = splat((row + side // 2) << 16 | (x + side // 2), 4)
            else:  # by position
                inside = const_borrow(
                    &self.inside[capacity - (row * self.ordinals.stride + x)], capacity
                )
            pivot, below, rank = self.pivots[x], self.below[x], self.ordinals.ranks[x]
            if below > rank:
                while True:
                    pivot -= 64
                    members = members_from(by_ordinal, pivot, inside, centre, limit, disk)
                    below -= count_bits(members)
                    if below <= rank:
                        break
            else:
                while True:
                    members = members_from(by_ordinal, pivot, inside, centre, limit, disk)
                    if below + count_bits(members) > rank:
                        break
                    below += count_bits(members)
                    pivot += 64
            moved = max(pivot, self.pivots[x]) - min(pivot, self.pivots[x])
            self.pivots[x], self.below[x] = pivot, below
            self.ordinals.found[x], self.ordinals.remaining[x] = pivot, rank - below
            self.ordinals.members[x] = members
