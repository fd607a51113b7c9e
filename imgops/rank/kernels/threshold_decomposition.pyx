"""Any rank of any large 8-bit footprint, without sorting.

An answer is above a level if few enough samples are at most that level (threshold decomposition:
Fitch, Coyle and Gallagher, 1984). Each sample becomes a byte with one bit for each of an octet of
levels, and carry-save adders count all eight bits at once, for a vector of windows sliding down.
Each row of windows bisects the octets, and so visits few but those that hold its answers.
"""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from .keys cimport ascending, read_keys, write_keys
from .runs cimport Run, carve_runs, find_runs
from .simd cimport (
    VECTOR_BYTES, add, add_bits, any_bit, bit_and, bit_or, bit_xor, count_byte_bits, greater,
    is_below, load_once, pick_below, splat, vec
)
from .tiles cimport Arena, Tile, Tiling, ceil_div, round_up, run_tiles, take
from .window cimport RankJob, Window


cdef enum:
    OCTETS = 32
    PAIRS_AT_ONCE = 4
    LOW_DIGITS = 3  # those that the 8 cells of PAIRS_AT_ONCE pairs change before they carry
    MOVE_COST = 8  # of carrying through the other digits, in pairs


cdef struct Pairs:  # of cells, padded to a multiple of PAIRS_AT_ONCE
    Run* offsets
    Py_ssize_t count


cdef struct Range:  # of the octets that may hold a row's answers
    int first, last


cdef struct Strip:  # a tile one vector wide
    const Window* window
    Py_ssize_t height
    Py_ssize_t vectors  # in a row of keys or tails; a row of bits ends with one more, of zeros
    vec* keys
    vec* tails  # each key's bits in its own octet
    vec* bits  # in the present octet
    Pairs cells  # all of them
    Pairs runs
    vec* digits  # of the counts in binary, the lowest first
    int digit_count
    vec* carries
    Range* ranges
    vec* answers


cdef void carve(Strip* strip, Arena* arena, const Window* window, Py_ssize_t height) noexcept nogil:
    strip.window, strip.height = window, height
    strip.vectors = 1 + ceil_div(window.width - 1, VECTOR_BYTES)
    cdef Py_ssize_t row_bytes = strip.vectors * VECTOR_BYTES
    strip.keys = <vec*>take(arena, (height + window.height) * row_bytes)
    strip.tails = <vec*>take(arena, (height + window.height) * row_bytes)
    strip.bits = <vec*>take(arena, (height + window.height) * (row_bytes + VECTOR_BYTES))
    strip.cells.offsets = <Run*>take(arena, (window.cells // 2 + PAIRS_AT_ONCE) * sizeof(Run))
    strip.runs.offsets = carve_runs(arena, window)
    take(arena, PAIRS_AT_ONCE * sizeof(Run))
    strip.digit_count = LOW_DIGITS + 1
    while window.cells >> (strip.digit_count - 1):
        strip.digit_count += 1
    strip.digits = <vec*>take(arena, strip.digit_count * VECTOR_BYTES)
    strip.carries = <vec*>take(arena, (window.cells // PAIRS_AT_ONCE + 2) * VECTOR_BYTES)
    strip.ranges = <Range*>take(arena, height * sizeof(Range))
    strip.answers = <vec*>take(arena, height * VECTOR_BYTES)


cdef void list_pairs(Strip* strip) noexcept nogil:
    cdef const Window* window = strip.window
    cdef uint32_t zeros = strip.vectors * VECTOR_BYTES, stride = zeros + VECTOR_BYTES
    cdef uint32_t* cells = <uint32_t*>strip.cells.offsets
    cdef Py_ssize_t x, y, count = 0
    for y in range(window.height):
        for x in range(window.width):
            if window.mask[y * window.width + x]:
                cells[count] = y * stride + x
                count += 1
    pad(&strip.cells, count, zeros)
    pad(&strip.runs, 2 * find_runs(strip.runs.offsets, window, stride), zeros)


cdef void pad(Pairs* pairs, Py_ssize_t cells, uint32_t zeros) noexcept nogil:
    cdef Py_ssize_t i
    pairs.count = round_up(cells, 2 * PAIRS_AT_ONCE) // 2
    for i in range(cells, 2 * pairs.count):
        (<uint32_t*>pairs.offsets)[i] = zeros


cdef void read_strip(const Strip* strip, Tile tile, Py_ssize_t lane) noexcept nogil:
    cdef const Window* window = strip.window
    cdef Py_ssize_t row, i, rows = tile.height + window.height - 1
    cdef vec places, tails
    cdef int place
    for row in range(rows):
        read_keys(
            <uint8_t*>(strip.keys + row * strip.vectors),
            window, ascending(&window.source), tile, row, lane,
        )
    for i in range(rows * strip.vectors):
        places, tails = bit_and(strip.keys[i], splat(7, 1)), splat(0x80, 1)
        for place in range(7, 0, -1):
            tails = pick_below(places, splat(place, 1), splat(0xFF << (place - 1), 1), tails, 1)
        strip.tails[i] = tails


cdef inline void make_bits(const Strip* strip, Py_ssize_t row, int octet) noexcept nogil:
    """Bit i tells whether a key is at most the octet's level i."""
    cdef const vec* keys = strip.keys + row * strip.vectors
    cdef const vec* tails = strip.tails + row * strip.vectors
    cdef vec* bits = strip.bits + row * (strip.vectors + 1)
    cdef Py_ssize_t i
    for i in range(strip.vectors):
        bits[i] = bit_or(
            is_below(keys[i], splat(8 * octet, 1), 1),
            pick_below(splat(8 * octet + 7, 1), keys[i], splat(0, 1), tails[i], 1),
        )


cdef inline vec add_pair(
    vec* ones, const uint8_t* corner, Py_ssize_t stride, Run pair, bint sliding
) noexcept nogil:
    cdef const uint8_t* top = corner - stride if sliding else corner
    return add_bits(ones, load_once(corner + pair.bottom), load_once(top + pair.top), sliding)


cdef inline void add_pairs(const Strip* strip, Py_ssize_t row, bint sliding) noexcept nogil:
    """Add each cell to the counts; or, for each run, its new cell and 1 less the one that left."""
    cdef Py_ssize_t stride = (strip.vectors + 1) * VECTOR_BYTES
    cdef const uint8_t* corner = <const uint8_t*>strip.bits + row * stride
    cdef Pairs pairs = strip.runs if sliding else strip.cells
    cdef vec* digits = strip.digits
    cdef vec* carries = strip.carries
    cdef vec ones = digits[0], twos = digits[1], fours = digits[2], digit, first, second
    cdef vec halves[2]
    cdef Py_ssize_t i, half, place, count = pairs.count // PAIRS_AT_ONCE
    for i in range(count):
        for half in range(2):
            first = add_pair(&ones, corner, stride, pairs.offsets[0], sliding)
            second = add_pair(&ones, corner, stride, pairs.offsets[1], sliding)
            halves[half] = add_bits(&twos, first, second, False)
            pairs.offsets += 2
        carries[i] = add_bits(&fours, halves[0], halves[1], False)
    digits[0], digits[1], digits[2] = ones, twos, fours
    place = LOW_DIGITS
    while count > 1:
        carries[count], digit = splat(0, 1), digits[place]
        count = (count + 1) >> 1
        for i in range(count):
            carries[i] = add_bits(&digit, carries[2 * i], carries[2 * i + 1], False)
        digits[place] = digit
        place += 1
    first = carries[0]
    for i in range(place, strip.digit_count):
        first = add_bits(digits + i, first, splat(0, 1), False)


cdef inline vec counts_below(const Strip* strip, uint32_t limit) noexcept nogil:
    """The sign of each count less the limit."""
    cdef vec digit, carry = splat(0, 1)
    cdef uint32_t addend = -limit
    cdef int place
    for place in range(strip.digit_count):
        digit = strip.digits[place]
        carry = add_bits(&digit, splat(-(addend >> place & 1), 4), carry, False)
    return digit


cdef inline void record(const Strip* strip, Py_ssize_t row, int octet, vec above) noexcept nogil:
    """Take in which of the octet's levels the row's answers are above."""
    cdef vec zero = splat(0, 1)
    cdef vec least = add(splat(8 * octet, 1), count_byte_bits(above), 1)
    strip.answers[row] = greater(strip.answers[row], pick_below(zero, above, least, zero, 1), 1)
    if not any_bit(bit_and(above, splat(0x80, 1))):
        strip.ranges[row].last = octet
    if not any_bit(bit_and(bit_xor(above, splat(1, 1)), splat(1, 1))):
        strip.ranges[row].first = octet


cdef void search_octet(const Strip* strip, int octet) noexcept nogil:
    """Reach each row that needs this octet by sliding, or by counting afresh if that is cheaper."""
    cdef Py_ssize_t row, tall = strip.window.height, last_row = strip.height + tall - 2
    cdef Py_ssize_t longest_slide = strip.cells.count // (strip.runs.count + MOVE_COST)
    cdef Py_ssize_t counted = -1 - longest_slide, made = 0
    cdef uint32_t limit = 0
    for row in range(strip.height):
        if not strip.ranges[row].first <= octet <= strip.ranges[row].last:
            continue
        if row - counted > longest_slide:
            made = max(made, row)
        # Working ahead lets the stores finish before the unaligned loads that span them.
        while made <= min(row + tall + 1, last_row):
            make_bits(strip, made, octet)
            made += 1
        if row - counted > longest_slide:
            memset(strip.digits, 0, strip.digit_count * VECTOR_BYTES)
            add_pairs(strip, row, False)
            counted, limit = row, strip.window.rank + 1
        while counted < row:
            counted, limit = counted + 1, limit + strip.runs.count
            add_pairs(strip, counted, True)
        record(strip, row, octet, counts_below(strip, limit))


cdef void search_octets(const Strip* strip, int first, int count) noexcept nogil:
    if count:
        search_octet(strip, first + count // 2)
        search_octets(strip, first, count // 2)
        search_octets(strip, first + count // 2 + 1, (count - 1) // 2)


cdef void filter_tile(const void* job, Tile tile, Arena scratch) noexcept nogil:
    cdef const Window* window = <const Window*>job
    cdef Py_ssize_t band, lane, row
    cdef Strip strip
    carve(&strip, &scratch, window, tile.height)
    list_pairs(&strip)
    for row in range(tile.height + window.height):
        strip.bits[row * (strip.vectors + 1) + strip.vectors] = splat(0, 1)
    for band in range(window.source.bands):
        lane = band * window.source.band_step
        read_strip(&strip, tile, lane)
        for row in range(tile.height):
            strip.ranges[row], strip.answers[row] = Range(0, OCTETS - 1), splat(0, 1)
        search_octets(&strip, 0, OCTETS)
        for row in range(tile.height):
            write_keys(
                <uint8_t*>(strip.answers + row), window, ascending(&window.source), tile, row, lane
            )


def run(RankJob job not None, Py_ssize_t height, int threads):
    """Filter 8-bit samples, in strips of this height."""
    cdef const Window* window = &job.window
    cdef Arena arena = Arena(0, 0)
    cdef Strip strip
    carve(&strip, &arena, window, height)
    cdef Tiling tiling = Tiling(height, VECTOR_BYTES, arena.used)
    run_tiles(filter_tile, window, &window.target, tiling, threads)
