# Sort the samples under a tile's windows, and give each its place in that order: its ordinal.
# Ordinals are distinct and dense whatever the sample type, so a search needs to know no more.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from .keys cimport ascending, key_t, read_keys, write_keys
from .runs cimport Run, carve_runs, find_runs
from .simd cimport VECTOR_BYTES, add, count_below, count_bits, load, splat, subtract, vec
from .tiles cimport Arena, Tile, ceil_div, round_up, take
from .window cimport Window, rank_without_nan


cdef enum:
    DIGIT_BITS = 11


cdef struct Ordinals:
    const Window* window
    Py_ssize_t width  # of the tile
    Py_ssize_t stride, count  # of the samples under it
    Py_ssize_t numbers  # how many of them are not NaN
    void* keys  # by position
    uint32_t* of_position
    uint32_t* positions  # by ordinal, padded to a multiple of 64
    uint16_t* digits
    uint32_t* digit_starts
    Run* runs
    Py_ssize_t run_count
    # One for each window in a row:
    uint32_t* ranks
    uint32_t* found
    uint32_t* nan_ordinal
    uint32_t* present
    void* results


cdef inline void carve_ordinals(
    Ordinals* tile, Arena* arena, const Window* window, Py_ssize_t width, Py_ssize_t height
) noexcept nogil:
    tile.window = window
    tile.width = width
    tile.stride = width + window.width - 1
    tile.count = tile.stride * (height + window.height - 1)
    tile.keys = take(arena, tile.count * window.source.sample_bytes)
    tile.of_position = <uint32_t*>take(arena, 4 * round_up(tile.count, 64) + VECTOR_BYTES)
    tile.positions = <uint32_t*>take(arena, 4 * round_up(tile.count, 64) + VECTOR_BYTES)
    tile.digits = <uint16_t*>take(arena, 2 * tile.count)
    tile.digit_starts = <uint32_t*>take(arena, 4 << DIGIT_BITS)
    tile.runs = carve_runs(arena, window)
    tile.run_count = 0
    tile.ranks = <uint32_t*>take(arena, 4 * width)
    tile.found = <uint32_t*>take(arena, 4 * width)
    tile.nan_ordinal = <uint32_t*>take(arena, 4 * width)
    tile.present = <uint32_t*>take(arena, 4 * width)
    tile.results = take(arena, width * window.source.sample_bytes)


cdef inline void sort_by_digits(Ordinals* tile, int bits, bint first) noexcept nogil:
    """One stable pass of a radix sort of the positions."""
    cdef const uint16_t* digits = tile.digits
    cdef uint32_t* starts = tile.digit_starts
    cdef uint32_t* source = tile.positions
    cdef uint32_t* target = tile.of_position
    cdef Py_ssize_t i, part, count = tile.count, quarter = count // 4
    cdef uint32_t position, place, total = 0
    cdef uint32_t* start
    memset(starts, 0, 4 << bits)
    # Neighbours often share a digit, and would wait for each other's counter.
    for i in range(quarter):
        for part in range(4):
            starts[digits[part * quarter + i]] += 1
    for i in range(4 * quarter, count):
        starts[digits[i]] += 1
    for i in range(1 << bits):
        starts[i], total = total, total + starts[i]
    for i in range(count):
        position = i if first else source[i]
        start = starts + digits[position]
        place = start[0]
        start[0] = place + 1
        target[place] = position
    tile.positions, tile.of_position = target, source


cdef inline int bit_length(uint64_t value) noexcept nogil:
    cdef int level
    for level in range(6):
        value |= value >> (1 << level)
    return count_bits(value)


cdef inline void sort_keys(Ordinals* tile, key_t* keys, Tile area, Py_ssize_t lane) noexcept nogil:
    cdef const Window* window = tile.window
    cdef Py_ssize_t i, count = tile.count
    cdef bint found_nan = False
    area.width = tile.width  # a narrower last tile reads on into the border
    for i in range(count // tile.stride):
        found_nan |= read_keys(
            keys + i * tile.stride, window, ascending(&window.source), area, i, lane
        )
    tile.numbers = count
    if found_nan:
        for i in range(count):
            tile.numbers -= keys[i] == <key_t>~0

    # Only the bits that vary within this tile need sorting.
    cdef key_t least = keys[0], most = keys[0], varying = 0
    for i in range(count):
        least = min(least, keys[i])
        most = max(most, keys[i])
        varying |= keys[i] ^ keys[0]
    cdef int shift = max(bit_length(<key_t>(varying & -varying)) - 1, 0)
    cdef int bits = max(bit_length(<key_t>(most - least)) - shift, 1)
    cdef int done, passes = ceil_div(bits, DIGIT_BITS), digit_bits = ceil_div(bits, passes)
    cdef uint16_t* digits = tile.digits
    for done in range(passes):
        for i in range(count):
            digits[i] = <key_t>(keys[i] - least) >> shift & ((1 << digit_bits) - 1)
        if done:
            sort_by_digits(tile, digit_bits, False)
        else:
            sort_by_digits(tile, digit_bits, True)
        shift += digit_bits


cdef inline void sort_tile(Ordinals* tile, Tile area, Py_ssize_t lane) noexcept nogil:
    cdef Py_ssize_t i, size = tile.window.source.sample_bytes
    if size == 1:
        sort_keys(tile, <uint8_t*>tile.keys, area, lane)
    elif size == 2:
        sort_keys(tile, <uint16_t*>tile.keys, area, lane)
    elif size == 4:
        sort_keys(tile, <uint32_t*>tile.keys, area, lane)
    else:
        sort_keys(tile, <uint64_t*>tile.keys, area, lane)
    cdef uint32_t* ordinals = tile.of_position
    cdef uint32_t* positions = tile.positions
    for i in range(tile.count):
        ordinals[positions[i]] = i
    for i in range(tile.count, round_up(tile.count, 64)):
        positions[i] = 0
    for i in range(tile.width):
        tile.ranks[i] = tile.window.rank
        tile.nan_ordinal[i] = tile.numbers


cdef inline void count_below_pivots(
    Ordinals* tile, uint32_t* counts, const uint32_t* pivots, Py_ssize_t row
) noexcept nogil:
    """Count the ordinals below each window's pivot, from the counts for the row above."""
    if not tile.run_count:
        tile.run_count = find_runs(tile.runs, tile.window, tile.stride)
    cdef const Run* runs = tile.runs
    cdef const uint32_t* corner
    cdef const uint32_t* cell
    cdef Py_ssize_t i, run, stride = tile.stride
    cdef vec pivot, entered, left
    for i in range(ceil_div(4 * tile.width, VECTOR_BYTES)):
        corner = tile.of_position + row * stride + i * (VECTOR_BYTES // 4)
        pivot = (<const vec*>pivots)[i]
        entered = left = splat(0, 4)
        if row:
            for run in range(tile.run_count):
                entered = count_below(entered, load(corner + runs[run].bottom), pivot, 4)
                left = count_below(left, load(corner - stride + runs[run].top), pivot, 4)
            entered = add(entered, (<vec*>counts)[i], 4)
        else:
            for run in range(tile.run_count):
                cell = corner + runs[run].top
                while cell <= corner + runs[run].bottom:
                    entered = count_below(entered, load(cell), pivot, 4)
                    cell += stride
        (<vec*>counts)[i] = subtract(entered, left, 4)


cdef inline void choose_ranks(Ordinals* tile, Py_ssize_t row) noexcept nogil:
    """Set `ranks` for the next row of windows. Only NaN makes them differ."""
    cdef Py_ssize_t x
    if tile.numbers < tile.count:
        count_below_pivots(tile, tile.present, tile.nan_ordinal, row)
        for x in range(tile.width):
            tile.ranks[x] = tile.window.rank
            if tile.present[x] < tile.window.cells:
                tile.ranks[x] = rank_without_nan(tile.window, tile.present[x])


cdef inline void write_found_keys(
    const Ordinals* tile, const key_t* keys, Tile area, Py_ssize_t row, Py_ssize_t lane
) noexcept nogil:
    cdef key_t* results = <key_t*>tile.results
    cdef const uint32_t* positions = tile.positions
    cdef const uint32_t* found = tile.found
    cdef Py_ssize_t x
    for x in range(area.width):
        results[x] = keys[positions[found[x]]]
    write_keys(results, tile.window, ascending(&tile.window.source), area, row, lane)


cdef inline void write_found(
    const Ordinals* tile, Tile area, Py_ssize_t row, Py_ssize_t lane
) noexcept nogil:
    """Write the samples whose ordinals are in `found`."""
    cdef Py_ssize_t size = tile.window.source.sample_bytes
    if size == 1:
        write_found_keys(tile, <const uint8_t*>tile.keys, area, row, lane)
    elif size == 2:
        write_found_keys(tile, <const uint16_t*>tile.keys, area, row, lane)
    elif size == 4:
        write_found_keys(tile, <const uint32_t*>tile.keys, area, row, lane)
    else:
        write_found_keys(tile, <const uint64_t*>tile.keys, area, row, lane)
