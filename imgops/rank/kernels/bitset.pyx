"""Any rank of a large box or cross, for any sample type, at a cost that ignores the picture.

A tile is sorted, so a window is a set of ordinals: a bitset (Suomela, "Median filtering is
equivalent to sorting", 2014). No window's set is ever built. It is the intersection of the set for
its columns and the set for its rows, which are shared across the tile. Column histograms, as in
histogram.pyx, find the bucket of ordinals that holds the wanted rank, and counting that
bucket's bits finds the ordinal. Nothing branches on a sample.
"""

from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .ordinals cimport Ordinals, carve_ordinals, choose_ranks, sort_tile, write_found
from .simd cimport (
    VECTOR_BYTES,
    add,
    bit_and,
    bit_or,
    count_bits_of_512,
    lanes_at_most,
    nth_set_bit_of_512,
    splat,
    subtract,
    vec,
)
from .tiles cimport Arena, Tile, Tiling, ceil_div, run_tiles, take
from .window cimport RankJob, Window


cdef enum:
    LINE_WORDS = 8  # a set is searched a cache line, 512 ordinals, at a time


ctypedef fused count_t:
    uint16_t
    uint32_t


cdef struct Job:
    const Window* window
    bint cross
    Py_ssize_t width
    int bucket_bits  # a bucket is 2 ** bucket_bits ordinals


cdef struct Sets:
    Py_ssize_t words  # in each set
    uint64_t* columns  # a set for each window in a row
    uint64_t* rows
    uint64_t* centre_columns  # these two are for a cross
    uint64_t* centre_row


cdef struct Histograms:  # bin i counts the ordinals before bucket i
    int bucket_bits
    Py_ssize_t buckets
    Py_ssize_t vectors  # in each histogram
    vec* one_sample  # vector by vector, then by the sample's bucket
    vec* columns  # vector by vector, then column by column
    vec* windows  # window by window


cdef struct Search:
    Ordinals tile
    Sets sets
    Histograms histograms
    uint32_t* words  # where each window's answer lies,
    uint32_t* remaining  # and its rank from there


cdef void carve(
    Search* search, Arena* arena, const Job* job, Py_ssize_t height, int count_bytes
) noexcept nogil:
    carve_ordinals(&search.tile, arena, job.window, job.width, height)
    cdef Py_ssize_t buckets = ceil_div(search.tile.count, 1 << job.bucket_bits)
    cdef Py_ssize_t vectors = ceil_div(buckets * count_bytes, VECTOR_BYTES)
    # An odd number of cache lines, or one bucket of every set would share a slot of the cache.
    cdef Py_ssize_t words = LINE_WORDS * (ceil_div(buckets << job.bucket_bits, 512) | 1)
    search.sets = Sets(
        words=words,
        columns=<uint64_t*>take(arena, 8 * words * job.width),
        rows=<uint64_t*>take(arena, 8 * words),
        centre_columns=<uint64_t*>take(arena, 8 * words * job.width * job.cross),
        centre_row=<uint64_t*>take(arena, 8 * words),
    )
    search.histograms = Histograms(
        bucket_bits=job.bucket_bits,
        buckets=buckets,
        vectors=vectors,
        one_sample=<vec*>take(arena, vectors * buckets * sizeof(vec)),
        columns=<vec*>take(arena, vectors * search.tile.stride * sizeof(vec)),
        windows=<vec*>take(arena, vectors * job.width * sizeof(vec)),
    )
    search.words = <uint32_t*>take(arena, 4 * job.width)
    search.remaining = <uint32_t*>take(arena, 4 * job.width)


cdef inline void toggle(
    uint64_t* members, const uint32_t* ordinals, Py_ssize_t step, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        members[ordinals[i * step] >> 6] ^= <uint64_t>1 << (ordinals[i * step] & 63)


cdef void build_column_sets(const Search* search, bint cross) noexcept nogil:
    cdef const Ordinals* tile = &search.tile
    cdef Py_ssize_t x, words = search.sets.words, side = tile.window.width
    cdef Py_ssize_t height = tile.count // tile.stride
    cdef uint64_t* members = search.sets.columns
    memset(members, 0, 8 * words)
    for x in range(side):
        toggle(members, tile.of_position + x, tile.stride, height)
    for x in range(1, tile.width):
        members = <uint64_t*>memcpy(members + words, members, 8 * words)
        toggle(members, tile.of_position + x - 1, tile.stride, height)
        toggle(members, tile.of_position + x + side - 1, tile.stride, height)
    if cross:
        for x in range(tile.width):
            members = <uint64_t*>memset(search.sets.centre_columns + x * words, 0, 8 * words)
            toggle(members, tile.of_position + x + side // 2, tile.stride, height)


cdef inline void tabulate_one_sample(const Histograms* histograms, count_t _) noexcept nogil:
    cdef count_t* bins = <count_t*>histograms.one_sample
    cdef Py_ssize_t vector, bucket, i, lanes = VECTOR_BYTES // sizeof(count_t)
    for vector in range(histograms.vectors):
        for bucket in range(histograms.buckets):
            for i in range(lanes):
                bins[i] = vector * lanes + i > bucket
            bins += lanes


cdef inline void move_down(
    Search* search, const uint32_t* entering, const uint32_t* leaving, count_t _
) noexcept nogil:
    cdef Histograms histograms = search.histograms
    cdef Py_ssize_t vector, x, stride = search.tile.stride
    cdef int bits = histograms.bucket_bits, size = sizeof(count_t)
    cdef const vec* one
    cdef vec* columns
    cdef vec column
    toggle(search.sets.rows, entering, 1, stride)
    if leaving:
        toggle(search.sets.rows, leaving, 1, stride)
    for vector in range(histograms.vectors):
        one = histograms.one_sample + vector * histograms.buckets
        columns = histograms.columns + vector * stride
        for x in range(stride):
            column = add(columns[x], one[entering[x] >> bits], size)
            if leaving:
                column = subtract(column, one[leaving[x] >> bits], size)
            columns[x] = column


cdef inline void find_buckets(
    Search* search, const uint32_t* centre_row, bint cross, count_t _
) noexcept nogil:
    cdef Histograms histograms = search.histograms
    cdef Py_ssize_t vector, x, width = search.tile.width, side = search.tile.window.width
    cdef int bits = histograms.bucket_bits, size = sizeof(count_t)
    cdef const uint32_t* ranks = search.tile.ranks
    cdef uint32_t* buckets = search.words
    cdef uint32_t* remaining = search.remaining
    cdef const vec* one
    cdef const count_t* bins
    cdef const vec* columns
    cdef vec total, window
    for x in range(width):
        buckets[x] = <uint32_t>-1  # bin 0 is always empty
    for vector in range(histograms.vectors):
        one = histograms.one_sample + vector * histograms.buckets
        columns = histograms.columns + vector * search.tile.stride
        total = splat(0, size)
        for x in range(side - 1):
            total = add(total, one[centre_row[x] >> bits] if cross else columns[x], size)
        for x in range(width):
            if cross:
                total = add(total, one[centre_row[x + side - 1] >> bits], size)
                window = subtract(total, one[centre_row[x + side // 2] >> bits], size)
                window = add(window, columns[x + side // 2], size)
                total = subtract(total, one[centre_row[x] >> bits], size)
            else:
                window = add(total, columns[x + side - 1], size)
                total = subtract(window, columns[x], size)
            histograms.windows[x * histograms.vectors + vector] = window
            buckets[x] += lanes_at_most(window, splat(ranks[x], size), size)
    for x in range(width):
        bins = <const count_t*>(histograms.windows + x * histograms.vectors)
        remaining[x] = ranks[x] - bins[buckets[x]]
        buckets[x] <<= bits - 6


cdef inline void members_of(
    vec* members, const Sets* sets, Py_ssize_t x, Py_ssize_t word, bint cross
) noexcept nogil:
    """One line of the set of window x."""
    cdef Py_ssize_t i, own = x * sets.words + word
    cdef vec columns, rows
    for i in range(LINE_WORDS * 8 // VECTOR_BYTES):
        columns, rows = (<vec*>(sets.columns + own))[i], (<vec*>(sets.rows + word))[i]
        if cross:
            members[i] = bit_or(
                bit_and(columns, (<vec*>(sets.centre_row + word))[i]),
                bit_and((<vec*>(sets.centre_columns + own))[i], rows),
            )
        else:
            members[i] = bit_and(columns, rows)


cdef inline void halve(Search* search, Py_ssize_t lines, bint cross) noexcept nogil:
    """Step over the next `lines` wherever the answer lies beyond them."""
    cdef Sets sets = search.sets
    cdef uint32_t* words = search.words
    cdef uint32_t* remaining = search.remaining
    cdef vec members[4]
    cdef uint32_t count, beyond
    cdef Py_ssize_t x, line
    for x in range(search.tile.width):
        count = 0
        for line in range(lines):
            members_of(members, &sets, x, words[x] + line * LINE_WORDS, cross)
            count += count_bits_of_512(members)
        beyond = -<uint32_t>(count <= remaining[x])
        words[x] += lines * LINE_WORDS & beyond
        remaining[x] -= count & beyond


cdef inline void search_row(
    Search* search, Py_ssize_t row, bint cross, count_t count
) noexcept nogil:
    cdef Ordinals* tile = &search.tile
    cdef const uint32_t* centre_row = (
        tile.of_position + (row + tile.window.height // 2) * tile.stride
    )
    cdef Sets sets = search.sets
    cdef Py_ssize_t x, lines = (1 << search.histograms.bucket_bits) // (64 * LINE_WORDS)
    cdef const uint32_t* words = search.words
    cdef const uint32_t* remaining = search.remaining
    cdef uint32_t* found = tile.found
    cdef vec members[4]
    if cross:
        memset(sets.centre_row, 0, 8 * sets.words)
        toggle(sets.centre_row, centre_row, 1, tile.stride)
    find_buckets(search, centre_row, cross, count)
    while lines > 1:
        lines //= 2
        halve(search, lines, cross)
    for x in range(tile.width):
        members_of(members, &sets, x, words[x], cross)
        found[x] = 64 * words[x] + nth_set_bit_of_512(members, remaining[x])


cdef void search_band(
    Search* search, Tile area, Py_ssize_t lane, bint cross, count_t count
) noexcept nogil:
    cdef Ordinals* tile = &search.tile
    cdef Histograms* histograms = &search.histograms
    cdef Py_ssize_t row, side = tile.window.height, stride = tile.stride
    tabulate_one_sample(histograms, count)
    memset(histograms.columns, 0, histograms.vectors * stride * sizeof(vec))
    memset(search.sets.rows, 0, 8 * search.sets.words)
    build_column_sets(search, cross)

    for row in range(side):
        move_down(search, tile.of_position + row * stride, NULL, count)
    for row in range(area.height):
        if row:
            move_down(
                search,
                tile.of_position + (row + side - 1) * stride,
                tile.of_position + (row - 1) * stride,
                count,
            )
        choose_ranks(tile, row)
        if cross:
            search_row(search, row, True, count)
        else:
            search_row(search, row, False, count)
        write_found(tile, area, row, lane)


cdef inline int count_bytes(const Window* window) noexcept nogil:
    return 2 if window.cells <= 0xFFFF else 4


cdef void filter_tile(const void* opaque, Tile area, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef Py_ssize_t band, lane
    cdef Search search
    carve(&search, &scratch, job, area.height, count_bytes(job.window))
    for band in range(job.window.source.bands):
        lane = band * job.window.source.band_step
        sort_tile(&search.tile, area, lane)
        if count_bytes(job.window) == 2:
            search_band(&search, area, lane, job.cross, <uint16_t>0)
        else:
            search_band(&search, area, lane, job.cross, <uint32_t>0)


def run(
    RankJob rank_job not None,
    bint cross,
    Py_ssize_t width,
    Py_ssize_t height,
    int bucket_bits,
    int threads,
):
    """Filter in tiles of width by height. A bucket holds at least 512 ordinals."""
    cdef Job job = Job(&rank_job.window, cross, width, bucket_bits)
    cdef Arena arena = Arena(0, 0)
    cdef Search search
    carve(&search, &arena, &job, height, count_bytes(job.window))
    run_tiles(filter_tile, &job, &job.window.target, Tiling(height, width, arena.used), threads)
