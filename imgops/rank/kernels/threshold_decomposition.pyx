"""Any rank of any large 8-bit footprint, without sorting.

An answer is above a level if few enough samples are at most that level (Fitch, Coyle and
Gallagher, 1984). Each sample becomes a byte with one bit for each of an octet of levels, and
carry-save adders count all eight bits at once, for a vector of windows sliding down. Each row of
windows bisects the octets, and so visits few but those that hold its answers.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t

from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, add_bits, any_bit, bit_and, bit_or, bit_xor, count_byte_bits, is_below,
    maximum, pick_below, splat, vec
)
from imgops._core.kernels.simd.memory cimport load_once
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, allocate_rows, ceil_div, round_up
from imgops._core.kernels.views cimport borrow, bytes_of, clear

from .job cimport RankJob
from .keys cimport ascending, read_keys, write_keys
from .runs cimport BOTTOM, TOP, find_runs, most_runs


cdef enum:
    OCTETS = 32
    PAIRS_AT_ONCE = 4
    LOW_DIGITS = 3  # those that the 8 cells of PAIRS_AT_ONCE pairs change before they carry
    MOVE_COST = 8  # of carrying through the other digits, in pairs


cdef inline Py_ssize_t pad(uint32_t[:, ::1] pairs, Py_ssize_t cells, uint32_t zeros) noexcept nogil:
    """Round up to a multiple of PAIRS_AT_ONCE pairs, and return how many that is."""
    cdef Py_ssize_t i, count = round_up(cells, 2 * PAIRS_AT_ONCE) // 2
    for i in range(cells, 2 * count):
        pairs[i % 2, i // 2] = zeros
    return count


@cython.final
cdef class ThresholdDecomposition(Kernel):
    """Filter 8-bit samples, in tiles one vector wide and this high."""

    cdef RankJob job
    cdef Py_ssize_t vectors  # in a row of keys or tails; a row of bits ends with one more, of zeros
    cdef vec[::1] keys
    cdef vec[::1] tails  # each key's bits in its own octet
    cdef vec[::1] bits  # in the present octet
    cdef uint32_t[:, ::1] cells, runs  # pairs of offsets into the bits: all, and the ends of runs
    cdef Py_ssize_t cell_pairs, run_pairs
    cdef vec[::1] digits  # of the counts in binary, the lowest first
    cdef vec[::1] carries
    cdef uint8_t[::1] first_octets, last_octets  # that may hold each row's answers
    cdef vec[::1] answers

    def __init__(self, RankJob job not None, Py_ssize_t height):
        cdef Py_ssize_t cells = job.window.cells, rows = height + job.window.height - 1
        cdef Py_ssize_t digit_count = LOW_DIGITS + 1
        while cells >> (digit_count - 1):
            digit_count += 1
        self.job = job
        self.vectors = 1 + ceil_div(job.window.width - 1, VECTOR_BYTES)
        self.keys = allocate[vec](self, rows * self.vectors)
        self.tails = allocate[vec](self, rows * self.vectors)
        self.bits = allocate[vec](self, rows * (self.vectors + 1))
        self.cells = allocate_rows[uint32_t](self, 2, cells // 2 + PAIRS_AT_ONCE)
        self.runs = allocate_rows[uint32_t](self, 2, most_runs(job.window) + PAIRS_AT_ONCE)
        self.digits = allocate[vec](self, digit_count)
        self.carries = allocate[vec](self, cells // PAIRS_AT_ONCE + 2)
        self.first_octets = allocate[uint8_t](self, height)
        self.last_octets = allocate[uint8_t](self, height)
        self.answers = allocate[vec](self, height)
        self.cover(job.target, VECTOR_BYTES, height)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t band, channel, row
        if not self.cell_pairs:
            self.list_pairs()
        for band in range(self.job.source.bands):
            channel = band * self.job.source.band_step
            self.read_tile(tile, channel)
            for row in range(tile.height):
                self.first_octets[row], self.last_octets[row] = 0, OCTETS - 1
                self.answers[row] = splat(0, 1)
            self.search_octets(tile.height, 0, OCTETS)
            if self.watch.interrupted(self.keys.shape[0]):
                return
            for row in range(tile.height):
                write_keys(
                    bytes_of(borrow(&self.answers[row], 1)),
                    self.job, ascending(self.job.source), tile, row, channel,
                )

    cdef void list_pairs(self) noexcept nogil:
        cdef uint32_t zeros = self.vectors * VECTOR_BYTES, stride = zeros + VECTOR_BYTES
        cdef Py_ssize_t x, y, count = 0
        for y in range(self.job.window.height):
            for x in range(self.job.window.width):
                if self.job.mask[y, x]:
                    self.cells[count % 2, count // 2] = y * stride + x
                    count += 1
        self.cell_pairs = pad(self.cells, count, zeros)
        self.run_pairs = pad(self.runs, 2 * find_runs(self.runs, self.job, stride), zeros)
        clear(self.bits)

    cdef void read_tile(self, Tile tile, Py_ssize_t channel) noexcept nogil:
        cdef vec[::1] keys = self.keys, all_tails = self.tails
        cdef Py_ssize_t row, i, rows = tile.height + self.job.window.height - 1
        cdef vec places, tails
        cdef int place
        for row in range(rows):
            read_keys(
                bytes_of(borrow(&keys[row * self.vectors], self.vectors)),
                self.job, ascending(self.job.source), tile, row, channel,
            )
        for i in range(rows * self.vectors):
            places, tails = bit_and(keys[i], splat(7, 1)), splat(0x80, 1)
            for place in range(7, 0, -1):
                tails = pick_below(places, splat(place, 1), splat(0xFF << (place - 1), 1), tails, 1)
            all_tails[i] = tails

    cdef void search_octets(self, Py_ssize_t height, int first, int count) noexcept nogil:
        if count:
            self.search_octet(height, first + count // 2)
            self.search_octets(height, first, count // 2)
            self.search_octets(height, first + count // 2 + 1, (count - 1) // 2)

    cdef void search_octet(self, Py_ssize_t height, int octet) noexcept nogil:
        """Reach each row that needs this octet by sliding, or afresh if that is cheaper."""
        cdef Py_ssize_t row, tall = self.job.window.height, last_row = height + tall - 2
        cdef Py_ssize_t longest_slide = self.cell_pairs // (self.run_pairs + MOVE_COST)
        cdef Py_ssize_t counted = -1 - longest_slide, made = 0
        cdef uint32_t limit = 0
        for row in range(height):
            if not self.first_octets[row] <= octet <= self.last_octets[row]:
                continue
            if self.watch.interrupted(self.cell_pairs):
                return
            if row - counted > longest_slide:
                made = max(made, row)
            # Working ahead lets the stores finish before the unaligned loads that span them.
            while made <= min(row + tall + 1, last_row):
                make_bits(self.bits, self.keys, self.tails, self.vectors, made, octet)
                made += 1
            if row - counted > longest_slide:
                clear(self.digits)
                self.add_pairs(self.cells, self.cell_pairs, row, False)
                counted, limit = row, self.job.rank + 1
            while counted < row:
                counted, limit = counted + 1, limit + self.run_pairs
                self.add_pairs(self.runs, self.run_pairs, counted, True)
            self.record(row, octet, counts_below(self.digits, limit))

    cdef inline void add_pairs(
        self, uint32_t[:, ::1] pairs, Py_ssize_t count, Py_ssize_t row, bint sliding
    ) noexcept nogil:
        """Add each cell to the counts; or, for each run, its new cell and 1 less the one gone."""
        cdef uint8_t[::1] bits = bytes_of(self.bits)
        cdef Py_ssize_t stride = (self.vectors + 1) * VECTOR_BYTES
        count_bits_of_pairs(
            self.digits,
            self.carries,
            bits[(row - sliding) * stride:],
            bits[row * stride:],
            pairs,
            count // PAIRS_AT_ONCE,
            sliding,
        )

    cdef inline void record(self, Py_ssize_t row, int octet, vec above) noexcept nogil:
        """Take in which of the octet's levels the row's answers are above."""
        cdef vec zero = splat(0, 1)
        cdef vec least = add(splat(8 * octet, 1), count_byte_bits(above), 1)
        self.answers[row] = maximum(self.answers[row], pick_below(zero, above, least, zero, 1), 1)
        if not any_bit(bit_and(above, splat(0x80, 1))):
            self.last_octets[row] = octet
        if not any_bit(bit_and(bit_xor(above, splat(1, 1)), splat(1, 1))):
            self.first_octets[row] = octet


cdef inline void make_bits(
    vec[::1] bits,
    const vec[::1] keys,
    const vec[::1] tails,
    Py_ssize_t vectors,
    Py_ssize_t row,
    int octet,
) noexcept nogil:
    """Bit i tells whether a key is at most the octet's level i."""
    cdef Py_ssize_t i
    for i in range(row * vectors, (row + 1) * vectors):
        bits[i + row] = bit_or(
            is_below(keys[i], splat(8 * octet, 1), 1),
            pick_below(splat(8 * octet + 7, 1), keys[i], splat(0, 1), tails[i], 1),
        )


cdef inline void count_bits_of_pairs(
    vec[::1] digits,
    vec[::1] carries,
    const uint8_t[::1] top_bits,
    const uint8_t[::1] bottom_bits,
    const uint32_t[:, ::1] pairs,
    Py_ssize_t count,
    bint invert_top,
) noexcept nogil:
    """Add `count` times PAIRS_AT_ONCE pairs of vectors of bits to the digits."""
    cdef vec ones = digits[0], twos = digits[1], fours = digits[2], digit, carry
    cdef vec to_twos[2]
    cdef vec to_fours[2]
    cdef Py_ssize_t i, half, quarter, place, pair = 0
    for i in range(count):
        for half in range(2):
            for quarter in range(2):
                to_twos[quarter] = add_bits(
                    &ones,
                    load_once(bottom_bits, pairs[BOTTOM, pair]),
                    load_once(top_bits, pairs[TOP, pair]),
                    invert_top,
                )
                pair += 1
            to_fours[half] = add_bits(&twos, to_twos[0], to_twos[1], False)
        carries[i] = add_bits(&fours, to_fours[0], to_fours[1], False)
    digits[0], digits[1], digits[2] = ones, twos, fours
    place = LOW_DIGITS
    while count > 1:
        carries[count], digit = splat(0, 1), digits[place]
        count = (count + 1) >> 1
        for i in range(count):
            carries[i] = add_bits(&digit, carries[2 * i], carries[2 * i + 1], False)
        digits[place] = digit
        place += 1
    carry = carries[0]
    for i in range(place, digits.shape[0]):
        carry = add_bits(&digits[i], carry, splat(0, 1), False)


cdef inline vec counts_below(const vec[::1] digits, uint32_t limit) noexcept nogil:
    """The sign of each count less the limit."""
    cdef vec digit, carry = splat(0, 1)
    cdef uint32_t addend = -limit
    cdef Py_ssize_t place
    for place in range(digits.shape[0]):
        digit = digits[place]
        carry = add_bits(&digit, splat(-(addend >> place & 1), 4), carry, False)
    return digit
