"""The two middle values along the planes of a stack, found a bit at a time from the top.

Each lane of a vector is a stack of its own. A bit is set if few enough keys lie below the result
with it, so the time for each sample does not grow with the planes, and each lane may have a rank of
its own, as omitting NaN needs.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, bit_and, bit_xor, is_less, maximum, pick_below, splat, subtract,
    vec
)
from imgops._core.kernels.simd.memory cimport load, prefetch, store
from imgops._core.kernels.tiles cimport (
    CACHE_LINE, Kernel, Tile, allocate, allocate_rows, ceil_div, round_up
)
from imgops._core.kernels.views cimport borrow, const_view_as, row_of, view_as

from .keys cimport Coding, ascending, decode, encode, key_t


cdef enum:
    TOGETHER = 4  # vectors, so that one's sum does not wait for another's
    KEYS_BYTES = 256 << 10  # of a strip of every plane, within the second cache
    STRIP_BYTES = 2048


ctypedef fused lane_t:  # wide enough for a key, and for the number of planes
    uint16_t
    uint32_t
    uint64_t


cdef inline void count_less(
    vec* counts, uint8_t[:, ::1] lanes, Py_ssize_t x, const vec* limits, int size
) noexcept nogil:
    """The lanes and the limits have their top bits flipped, since signed ones compare faster."""
    cdef Py_ssize_t plane, i
    for i in range(<int>TOGETHER):
        counts[i] = splat(0, size)
    for plane in range(lanes.shape[0]):
        for i in range(<int>TOGETHER):
            counts[i] = subtract(
                counts[i],
                is_less(load(row_of(lanes, plane), x + i * VECTOR_BYTES), limits[i], size),
                size,
            )


@cython.final
cdef class Middles(Kernel):
    """The source has one row in each plane. The target's two rows get the lower and the upper."""

    cdef Raster source
    cdef WritableRaster target
    cdef bint omit_nan
    cdef int lane_bytes
    cdef uint8_t[:, ::1] lanes, found
    cdef uint8_t[::1] keys

    def __init__(self, Raster source not None, WritableRaster target not None, bint omit_nan):
        self.source, self.target, self.omit_nan = source, target, omit_nan
        self.lane_bytes = max(source.sample_bytes, 2 if source.planes < 1 << 16 else 4)
        cdef Py_ssize_t strip = min(KEYS_BYTES // source.planes, source.width * self.lane_bytes)
        strip = round_up(min(max(strip, 1), <Py_ssize_t>STRIP_BYTES), TOGETHER * VECTOR_BYTES)
        # An odd number of cache lines keeps the rows from competing for the same cache sets.
        cdef Py_ssize_t pitch = (ceil_div(strip, CACHE_LINE) | 1) * CACHE_LINE
        self.lanes = allocate_rows[uint8_t](self, source.planes, pitch)
        self.found = allocate_rows[uint8_t](self, 2, strip)
        self.keys = allocate[uint8_t](self, strip)
        self.cover(target, strip // self.lane_bytes, 2)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t size = self.source.sample_bytes
        if size == 1 and self.lane_bytes == 2:
            self.fill_as(tile, <uint8_t>0, <uint16_t>0)
        elif size == 1:
            self.fill_as(tile, <uint8_t>0, <uint32_t>0)
        elif self.lane_bytes == 2:
            self.fill_as(tile, <uint16_t>0, <uint16_t>0)
        elif size == 2:
            self.fill_as(tile, <uint16_t>0, <uint32_t>0)
        elif size == 4:
            self.fill_as(tile, <uint32_t>0, <uint32_t>0)
        else:
            self.fill_as(tile, <uint64_t>0, <uint64_t>0)

    cdef inline void fill_as(self, Tile tile, key_t key, lane_t lane) noexcept nogil:
        cdef Coding coding = ascending(self.source)
        cdef key_t[::1] keys = view_as[key_t](self.keys)[:tile.width]
        cdef lane_t[::1] lanes = borrow(&lane, 1)
        cdef lane_t top = <lane_t>1 << 8 * sizeof(lane_t) - 1
        cdef Py_ssize_t plane, i, y
        cdef const uint8_t[::1] row = self.source.row(0, 0, 0, 1)
        cdef bint has_nan = False
        for plane in range(self.source.planes):
            if self.watch.interrupted(self.lanes.shape[1]):
                return
            row = self.source.row(min(plane + 2, self.source.planes - 1), 0, tile.left, tile.width)
            for i in range(ceil_div(row.shape[0], CACHE_LINE)):
                prefetch(row, i * CACHE_LINE)
            row = self.source.row(plane, 0, tile.left, tile.width)
            has_nan |= encode(keys, const_view_as[key_t](row), 0, 1, coding)
            lanes = view_as[lane_t](row_of(self.lanes, plane))
            for i in range(tile.width):
                lanes[i] = keys[i] ^ top
        for i in range(ceil_div(tile.width * sizeof(lane_t), TOGETHER * VECTOR_BYTES)):
            self.bisect(i * TOGETHER * VECTOR_BYTES, has_nan, 8 * sizeof(key_t), lane)
        for y in range(2):
            lanes = view_as[lane_t](row_of(self.found, y))
            for i in range(tile.width):
                keys[i] = <key_t>lanes[i]
            decode(
                view_as[key_t](self.target.writable_row(0, y, tile.left, tile.width)), 0, 1, keys,
                coding,
            )

    cdef void bisect(self, Py_ssize_t x, bint has_nan, int bits, lane_t _) noexcept nogil:
        cdef int bit, i, size = sizeof(lane_t)
        cdef Py_ssize_t plane, planes = self.source.planes
        cdef vec top = splat(<uint64_t>1 << 8 * size - 1, size)
        cdef vec key, nan = splat(~<uint64_t>0 >> 64 - bits, size)
        cdef vec[TOGETHER] counts, limits, ranks, is_single, upper, lower
        for i in range(TOGETHER):
            counts[i], limits[i] = splat(planes, size), bit_xor(nan, top)
        if has_nan:
            count_less(counts, self.lanes, x, limits, size)
        self.choose_ranks(ranks, is_single, counts, _)

        for i in range(TOGETHER):
            upper[i] = top
        for bit in reversed(range(bits)):
            if self.watch.interrupted(planes * TOGETHER):
                return
            for i in range(TOGETHER):
                limits[i] = bit_xor(upper[i], splat(<uint64_t>1 << bit, size))
            count_less(counts, self.lanes, x, limits, size)
            for i in range(TOGETHER):
                upper[i] = pick_below(ranks[i], counts[i], upper[i], limits[i], size)

        # The lower one is the greatest key below the upper, unless too few are below that.
        count_less(counts, self.lanes, x, upper, size)
        for i in range(TOGETHER):
            lower[i] = splat(0, size)
        for plane in range(planes):
            for i in range(TOGETHER):
                key = load(row_of(self.lanes, plane), x + i * VECTOR_BYTES)
                key = bit_and(bit_xor(key, top), is_less(key, upper[i], size))
                lower[i] = maximum(lower[i], key, size)
        for i in range(TOGETHER):
            upper[i] = bit_xor(upper[i], top)
            ranks[i] = add(ranks[i], is_single[i], size)
            lower[i] = pick_below(counts[i], ranks[i], upper[i], lower[i], size)
            store(row_of(self.found, 0), x + i * VECTOR_BYTES, lower[i])
            store(row_of(self.found, 1), x + i * VECTOR_BYTES, upper[i])

    cdef inline void choose_ranks(
        self, vec* ranks, vec* is_single, const vec* numbers, lane_t _
    ) noexcept nogil:
        """Of each upper middle, and 1 where the lower is the same. NaN sorts last."""
        cdef const lane_t* present = <const lane_t*>numbers
        cdef lane_t planes = self.source.planes
        cdef Py_ssize_t i
        cdef bint is_nan
        for i in range(<Py_ssize_t>(TOGETHER * VECTOR_BYTES // sizeof(lane_t))):
            is_nan = present[i] < (1 if self.omit_nan else planes)
            (<lane_t*>ranks)[i] = planes - 1 if is_nan else present[i] >> 1
            (<lane_t*>is_single)[i] = 1 if is_nan else present[i] & 1
