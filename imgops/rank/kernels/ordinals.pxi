# Sort the samples under a tile's windows, and give each its place in that order: its ordinal.
# Ordinals are distinct and dense whatever the sample type, so a search needs to know no more.

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, count_below, count_bits, splat, subtract, vec
)
from imgops._core.kernels.simd.memory cimport load, store
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, allocate_rows, ceil_div, round_up
from imgops._core.kernels.views cimport clear, view_as
from imgops._core.kernels.watch cimport Watch

from .job cimport RankJob, rank_without_nan
from .keys cimport ascending, key_t, read_layers, write_keys
from .runs cimport BOTTOM, TOP, find_runs, most_runs


cdef enum:
    DIGIT_BITS = 11
    LEVELS_PER_SAMPLE = 4  # up to which one pass with a counter for every level is the quicker
    LANES = VECTOR_BYTES // 4


cdef inline int bit_length(uint64_t value) noexcept nogil:
    cdef int level
    for level in range(6):
        value |= value >> (1 << level)
    return count_bits(value)


cdef inline void sort_by_digits(
    uint32_t[::1] target,
    const uint32_t[::1] source,
    const uint16_t[::1] digits,
    uint32_t[::1] starts,
    bint is_first,
) noexcept nogil:
    """One stable pass of a radix sort of the positions. The first needs no source."""
    cdef Py_ssize_t i, part, count = digits.shape[0], quarter = count // 4
    cdef uint32_t position, digit, place, total = 0
    clear(starts)
    # Neighbours often share a digit, and would wait for each other's counter.
    for i in range(quarter):
        for part in range(4):
            starts[digits[part * quarter + i]] += 1
    for i in range(4 * quarter, count):
        starts[digits[i]] += 1
    for i in range(starts.shape[0]):
        starts[i], total = total, total + starts[i]
    for i in range(count):
        position = i if is_first else source[i]
        digit = digits[position]
        place = starts[digit]
        starts[digit] = place + 1
        target[place] = position


cdef inline bint finish_sort(uint32_t[::1] positions, const key_t[::1] keys) noexcept nogil:
    """An insertion sort, which gives up and returns False unless they are nearly in order."""
    cdef Py_ssize_t i, place, moves_left = positions.shape[0] // 4
    cdef uint32_t position
    for i in range(1, positions.shape[0]):
        place, position = i, positions[i]
        while place and keys[position] < keys[positions[place - 1]]:
            positions[place], positions[place - 1] = positions[place - 1], position
            place -= 1
        moves_left -= i - place
        if moves_left < 0:
            return False
    return True


cdef inline uint32_t nth_set_bit(uint32_t low, uint32_t high, uint32_t n) noexcept nogil:
    """Of 64. A loop of these vectorises, and x86's pdep takes 100 cycles on some CPUs."""
    cdef uint32_t counts[6]
    cdef uint32_t level, below, skips, place = 0
    count_in_fields(counts, low)
    skips = -<uint32_t>(counts[5] <= n)
    n -= counts[5] & skips
    count_in_fields(counts, high & skips | low & ~skips)
    cdef uint32_t half = 32 & skips
    for level in range(5):
        below = counts[4 - level] >> place & (1 << (16 >> level)) - 1
        skips = -<uint32_t>(below <= n)
        n -= below & skips
        place += 16 >> level & skips
    return half + place


cdef inline void count_in_fields(uint32_t* counts, uint32_t bits) noexcept nogil:
    """counts[i] has, in each field of 2 ** i bits, how many of them are set."""
    counts[0] = bits
    counts[1] = bits - (bits >> 1 & 0x55555555U)
    counts[2] = (counts[1] & 0x33333333U) + (counts[1] >> 2 & 0x33333333U)
    counts[3] = counts[2] + (counts[2] >> 4) & 0x0F0F0F0FU
    counts[4] = counts[3] + (counts[3] >> 8) & 0x00FF00FFU
    counts[5] = counts[4] + (counts[4] >> 16) & 0xFFU


@cython.final
@cython.internal
cdef class Ordinals:
    """After an interrupt, its tables and counts are unfinished, and must not be followed."""

    cdef RankJob job
    cdef Watch watch
    cdef Py_ssize_t width  # of a tile; a narrower last one reads on into the border
    cdef Py_ssize_t stride, capacity  # the samples under a row of windows, and under the most rows
    cdef Py_ssize_t pitch  # the part of a row that comes from one plane
    cdef Py_ssize_t count, numbers  # the samples under this tile, and those that are not NaN
    cdef uint8_t[::1] keys  # by position
    cdef uint32_t[::1] of_position
    cdef uint32_t[::1] positions  # by ordinal, padded to a multiple of 64
    cdef uint16_t[::1] digits
    cdef uint32_t[::1] digit_starts
    cdef int leading_digits
    cdef uint32_t[:, ::1] runs
    cdef Py_ssize_t run_count
    # One for each window in a row, padded to whole vectors:
    cdef uint32_t[::1] ranks, nan_ordinal, present
    # A search leaves the first of 64 ordinals, which of them are in the window, and a rank there.
    cdef uint32_t[::1] found, remaining
    cdef uint64_t[::1] members
    cdef uint8_t[::1] results

    def __init__(self, Kernel owner, RankJob job, Py_ssize_t width, Py_ssize_t height):
        self.job, self.watch, self.width = job, owner.watch, width
        self.leading_digits = 2
        self.pitch = width + job.window.width - 1
        self.stride = self.pitch * job.window.depth
        self.capacity = self.stride * (height + job.window.height - 1)
        self.keys = allocate[uint8_t](owner, self.capacity * job.source.sample_bytes)
        self.of_position = allocate[uint32_t](owner, round_up(self.capacity, 64) + LANES)
        self.positions = allocate[uint32_t](owner, round_up(self.capacity, 64) + LANES)
        self.digits = allocate[uint16_t](owner, self.capacity)
        self.digit_starts = allocate[uint32_t](
            owner, min(max(LEVELS_PER_SAMPLE * self.capacity, 1 << DIGIT_BITS), 1 << 16)
        )
        self.runs = allocate_rows[uint32_t](owner, 2, most_runs(job.window))
        self.ranks = allocate[uint32_t](owner, round_up(width, LANES))
        self.found = allocate[uint32_t](owner, round_up(width, LANES))
        self.remaining = allocate[uint32_t](owner, round_up(width, LANES))
        self.members = allocate[uint64_t](owner, round_up(width, LANES))
        self.nan_ordinal = allocate[uint32_t](owner, round_up(width, LANES))
        self.present = allocate[uint32_t](owner, round_up(width, LANES))
        self.results = allocate[uint8_t](owner, width * job.source.sample_bytes)

    cdef void sort_tile(self, Tile tile, Py_ssize_t channel) noexcept nogil:
        cdef Py_ssize_t i, size = self.job.source.sample_bytes
        tile.width = self.width
        self.count = self.stride * (tile.height + self.job.window.height - 1)
        if size == 1:
            self.sort_keys(self.keys, tile, channel)
        elif size == 2:
            self.sort_keys(view_as[uint16_t](self.keys), tile, channel)
        elif size == 4:
            self.sort_keys(view_as[uint32_t](self.keys), tile, channel)
        else:
            self.sort_keys(view_as[uint64_t](self.keys), tile, channel)
        if self.watch.interrupted(self.count):
            return
        for i in range(self.count):
            self.of_position[self.positions[i]] = i
        for i in range(self.count, round_up(self.count, 64)):
            self.positions[i] = 0
        for i in range(self.width):
            self.ranks[i], self.nan_ordinal[i] = self.job.rank, self.numbers

    cdef void sort_keys(self, key_t[::1] keys, Tile tile, Py_ssize_t channel) noexcept nogil:
        cdef Py_ssize_t i, count = self.count, nans = 0
        cdef bint found_nan = False
        for i in range(count // self.stride):
            found_nan |= read_layers(
                keys[i * self.stride:], self.pitch, self.job, ascending(self.job.source), tile, i,
                channel,
            )
        if found_nan:
            for i in range(count):
                nans += keys[i] == <key_t>~0
        self.numbers = count - nans

        # Only the bits that vary within this tile need sorting.
        cdef key_t least = keys[0], most = keys[0], varying = 0
        for i in range(count):
            least = min(least, keys[i])
            most = max(most, keys[i])
            varying |= keys[i] ^ keys[0]
        cdef int shift = max(bit_length(<key_t>(varying & -varying)) - 1, 0)
        cdef int bits = max(bit_length(<key_t>(most - least)) - shift, 1)
        cdef uint64_t greatest = <key_t>(most - least) >> shift
        cdef uint16_t[::1] digits = self.digits
        if greatest < <uint64_t>min(LEVELS_PER_SAMPLE * count, 1 << 16):
            for i in range(count):
                digits[i] = <key_t>(keys[i] - least) >> shift
            self.sort_positions(greatest + 1, True)
            return
        # The first digits of a long key nearly always decide. If not, later tiles take more.
        cdef int leading = self.leading_digits * DIGIT_BITS
        if bits > leading + DIGIT_BITS:
            sort_bits(self, keys, least, shift + bits - leading, leading)
            if self.watch.interrupted(count) or finish_sort(self.positions[:count], keys):
                return
            self.leading_digits += 1
        sort_bits(self, keys, least, shift, bits)

    cdef void sort_positions(self, Py_ssize_t levels, bint is_first) noexcept nogil:
        cdef uint32_t[::1] source = self.positions, target = self.of_position
        cdef uint32_t[::1] starts = self.digit_starts[:levels]
        if is_first:
            sort_by_digits(target, source, self.digits[:self.count], starts, True)
        else:
            sort_by_digits(target, source, self.digits[:self.count], starts, False)
        self.positions, self.of_position = target, source

    cdef void count_below_pivots(
        self, uint32_t[::1] counts, const uint32_t[::1] pivots, Py_ssize_t row
    ) noexcept nogil:
        """Count the ordinals below each window's pivot, from the counts for the row above."""
        if not self.run_count:
            self.run_count = find_runs(self.runs, self.job, self.stride)
        cdef uint32_t[:, ::1] runs = self.runs
        cdef uint32_t[::1] ordinals = self.of_position, window, window_above
        cdef Py_ssize_t i, x, run, cell, stride = self.stride
        cdef vec pivot, entered, left
        for i in range(ceil_div(self.width, LANES)):
            if self.watch.interrupted(self.run_count if row else self.job.window.cells):
                return
            x = i * LANES
            window = ordinals[row * stride + x:]
            pivot = load(pivots, x)
            entered = left = splat(0, 4)
            if row:
                window_above = ordinals[(row - 1) * stride + x:]
                for run in range(self.run_count):
                    entered = count_below(entered, load(window, runs[BOTTOM, run]), pivot, 4)
                    left = count_below(left, load(window_above, runs[TOP, run]), pivot, 4)
                entered = add(entered, load(counts, x), 4)
            else:
                for run in range(self.run_count):
                    cell = runs[TOP, run]
                    while cell <= runs[BOTTOM, run]:
                        entered = count_below(entered, load(window, cell), pivot, 4)
                        cell += stride
            store(counts, x, subtract(entered, left, 4))

    cdef inline void choose_ranks(self, Py_ssize_t row) noexcept nogil:
        """Set `ranks` for the next row of windows. Only NaN makes them differ."""
        cdef Py_ssize_t x
        if self.numbers < self.count:
            self.count_below_pivots(self.present, self.nan_ordinal, row)
            for x in range(self.width):
                self.ranks[x] = self.job.rank
                if self.present[x] < self.job.window.cells:
                    self.ranks[x] = rank_without_nan(self.job, self.present[x])

    cdef void write_found(self, Tile tile, Py_ssize_t row, Py_ssize_t channel) noexcept nogil:
        cdef Py_ssize_t x, size = self.job.source.sample_bytes
        cdef uint32_t[::1] found = self.found, remaining = self.remaining
        cdef uint64_t[::1] members = self.members
        for x in range(round_up(tile.width, LANES)):
            found[x] += nth_set_bit(<uint32_t>members[x], members[x] >> 32, remaining[x])
        if size == 1:
            self.write_found_keys(self.keys, tile, row, channel)
        elif size == 2:
            self.write_found_keys(view_as[uint16_t](self.keys), tile, row, channel)
        elif size == 4:
            self.write_found_keys(view_as[uint32_t](self.keys), tile, row, channel)
        else:
            self.write_found_keys(view_as[uint64_t](self.keys), tile, row, channel)

    cdef void write_found_keys(
        self, key_t[::1] keys, Tile tile, Py_ssize_t row, Py_ssize_t channel
    ) noexcept nogil:
        cdef key_t[::1] results = view_as[key_t](self.results)
        cdef Py_ssize_t x
        for x in range(tile.width):
            results[x] = keys[self.positions[self.found[x]]]
        write_keys(results, self.job, ascending(self.job.source), tile, row, channel)


cdef void sort_bits(
    Ordinals tile, const key_t[::1] keys, key_t least, int shift, int bits
) noexcept nogil:
    """Sort the positions by so many bits of each key's distance from the least."""
    cdef int done, passes = ceil_div(bits, DIGIT_BITS), digit_bits = ceil_div(bits, passes)
    cdef uint16_t[::1] digits = tile.digits
    cdef Py_ssize_t i, count = tile.count
    for done in range(passes):
        if tile.watch.interrupted(count):
            return
        for i in range(count):
            digits[i] = <key_t>(keys[i] - least) >> shift & ((1 << digit_bits) - 1)
        tile.sort_positions(1 << digit_bits, done == 0)
        shift += digit_bits
