"""The minimum or maximum of any footprint, in the stages that _chords.py plans.

As each source row arrives, every stage makes one row: the least of its terms, which are shifted
rows of earlier stages. A stage for a tall box then goes down the columns, where any window is a
suffix of one block of rows and a prefix of the next (van Herk, 1992; Gil and Werman, 1993). A
maximum is the minimum of inverted keys.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.simd cimport VECTOR_BYTES, bit_xor, fold_negatives, minimum, splat, vec
from imgops._core.kernels.simd.memory cimport load, prefetch, store, store_up_to
from imgops._core.kernels.tiles cimport (
    CACHE_LINE, Kernel, Tile, allocate_rows, ceil_div, even_part, round_up
)
from imgops._core.kernels.views cimport (
    RowList, borrow_table, bytes_of, const_borrow, listed_rows, row_of, view_as
)

from .job cimport RankJob
from .keys cimport ALL_CHANNELS, Coding, ascending, key_t, read_layers, source_y, write_keys


cdef enum:
    STRIP_BYTES = 4096
    FEW_TERMS = 4
    TOGETHER = 4  # vectors, which share the fetching of each term's address


cdef enum:  # the columns of Stages.shapes, then two of our own
    TERM_COUNT
    WIDTH
    HEIGHT
    KEPT
    FIRST_LINE  # the kept rows; then for a tall box the prefix, and the block
    NEWEST


cdef enum:  # the columns of Stages.terms
    STAGE
    AGO
    RIGHT


cdef struct Decoding:  # for a stage that writes to the target
    bint is_wanted, is_float
    vec flip
    const uint8_t* upcoming[2]  # the next rows of source and target, to fetch meanwhile


cdef inline RowList padded(const uint8_t** room, RowList terms) noexcept nogil:
    """A repeated term changes no minimum, and a constant number of them stay in registers."""
    cdef Py_ssize_t i
    for i in range(<int>FEW_TERMS):
        room[i] = &terms[min(i, terms.shape[0] - 1), 0]
    return listed_rows(room, FEW_TERMS, terms.shape[1])


cdef inline void least_of(vec* least, RowList terms, Py_ssize_t at, int size) noexcept nogil:
    cdef Py_ssize_t term, i, x = at * VECTOR_BYTES
    for i in range(<int>TOGETHER):
        least[i] = load(terms[0], x + i * VECTOR_BYTES)
    for term in range(1, terms.shape[0]):
        for i in range(<int>TOGETHER):
            least[i] = minimum(least[i], load(terms[term], x + i * VECTOR_BYTES), size)


cdef inline void put(
    uint8_t[::1] results, Py_ssize_t at, vec* least, Decoding how, int size
) noexcept nogil:
    cdef Py_ssize_t i, x = at * VECTOR_BYTES, left = results.shape[0] - x
    if how.is_wanted:
        for i in range(<int>TOGETHER):
            if i * VECTOR_BYTES % CACHE_LINE == 0:
                prefetch(const_borrow(how.upcoming[0], results.shape[0]), x + i * VECTOR_BYTES)
                prefetch(const_borrow(how.upcoming[1], results.shape[0]), x + i * VECTOR_BYTES)
            least[i] = bit_xor(least[i], how.flip)
        if size > 1 and how.is_float:
            for i in range(<int>TOGETHER):
                least[i] = fold_negatives(least[i], size)
    if left >= TOGETHER * VECTOR_BYTES:
        for i in range(<int>TOGETHER):
            store(results, x + i * VECTOR_BYTES, least[i])
    else:
        for i in range(<int>TOGETHER):
            if left > i * VECTOR_BYTES:
                store_up_to(results, x + i * VECTOR_BYTES, least[i], left - i * VECTOR_BYTES)


cdef inline void along_row(
    uint8_t[::1] results, RowList terms, Decoding how, int size
) noexcept nogil:
    cdef vec least[TOGETHER]
    cdef Py_ssize_t group
    for group in range(terms.shape[1] // (TOGETHER * VECTOR_BYTES)):
        least_of(least, terms, group * TOGETHER, size)
        put(results, group * TOGETHER, least, how, size)


cdef inline void down_columns(
    uint8_t[::1] results,
    RowList terms,
    vec[::1] prefix,
    vec[:, ::1] block,
    Py_ssize_t slot,
    Decoding how,
    int size,
) noexcept nogil:
    """`block` holds this block's rows before `slot`, then the previous block's suffixes."""
    cdef vec least[TOGETHER]
    cdef Py_ssize_t group, i, x, vectors = terms.shape[1] // VECTOR_BYTES
    cdef Py_ssize_t last = block.shape[0] - 1, suffix = min(slot + 1, last)
    for group in range(vectors // TOGETHER):
        least_of(least, terms, group * TOGETHER, size)
        for i in range(<int>TOGETHER):
            x = group * TOGETHER + i
            block[slot, x] = least[i]
            if slot:
                least[i] = minimum(least[i], prefix[x], size)
            prefix[x] = least[i]
            least[i] = minimum(least[i], block[suffix, x], size)
        put(results, group * TOGETHER, least, how, size)
    if slot == last:
        for suffix in reversed(range(1, last)):
            for x in range(vectors):
                block[suffix, x] = minimum(block[suffix, x], block[suffix + 1, x], size)


cdef inline Coding least_first(RankJob job) noexcept nogil:
    """Keys whose least is the wanted one; that is NaN unless it is to be omitted."""
    cdef Coding coding = ascending(job.source)
    if job.rank:
        coding.flip ^= coding.nan_key
    if not job.omit_nan:
        coding.nan_key = 0
    return coding


@cython.final
cdef class Extrema(Kernel):
    """Filter with the first or last rank of the footprint that these Stages are for.

    A deep window's are for its planes laid side by side, `pitch` pixels apart, as its rows are.
    """

    cdef RankJob job
    cdef Py_ssize_t pitch, side  # which is of the whole footprint
    cdef int64_t[:, ::1] stages
    cdef const int64_t[:, ::1] terms
    cdef vec[:, ::1] lines
    cdef const uint8_t** addresses  # of one stage's terms

    def __init__(
        self,
        RankJob job not None,
        const int64_t[:, ::1] shapes not None,
        const int64_t[:, ::1] terms not None,
        Py_ssize_t pitch,
    ):
        cdef Py_ssize_t side = job.window.width, pixel_bytes = job.source.pixel_bytes
        cdef Py_ssize_t width = even_part(job.source.width, max(STRIP_BYTES // pixel_bytes, side))
        cdef Py_ssize_t stage, column, lines = 0
        if job.window.depth > 1:
            width, side = pitch - side + 1, side + (job.window.depth - 1) * pitch
        self.pitch, self.side = pitch, side
        self.job, self.terms = job, terms
        self.stages = allocate_rows[int64_t](self, shapes.shape[0], NEWEST + 1)
        for stage in range(shapes.shape[0]):
            for column in range(shapes.shape[1]):
                self.stages[stage, column] = shapes[stage, column]
            self.stages[stage, FIRST_LINE], self.stages[stage, NEWEST] = lines, 0
            lines += shapes[stage, KEPT] + (shapes[stage, HEIGHT] + 1) * (shapes[stage, HEIGHT] > 1)
        # An odd length keeps the lines from competing for the same cache sets.
        cdef Py_ssize_t vectors = ceil_div((width + side) * pixel_bytes, VECTOR_BYTES) + TOGETHER
        self.lines = allocate_rows[vec](self, lines, vectors | 1)
        self.addresses = <const uint8_t**>self.reserve(terms.shape[0] * sizeof(uint8_t*))
        self.cover(job.target, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.job.source.sample_bytes == 1:
            self.filter(tile, <uint8_t>0)
        elif self.job.source.sample_bytes == 2:
            self.filter(tile, <uint16_t>0)
        elif self.job.source.sample_bytes == 4:
            self.filter(tile, <uint32_t>0)
        else:
            self.filter(tile, <uint64_t>0)

    cdef void filter(self, Tile tile, key_t _) noexcept nogil:
        cdef Coding coding = least_first(self.job)
        cdef int size = sizeof(key_t)
        cdef Decoding how
        how.is_float, how.flip = coding.infinity != 0, splat(coding.flip, size)
        cdef Py_ssize_t row, stage, term, y, result = self.stages.shape[0] - 1
        cdef Py_ssize_t last = self.job.window.height - 1, first_direct = last
        cdef Py_ssize_t pitch = self.pitch * self.job.source.channels
        cdef uint8_t[::1] line
        cdef RowList terms
        cdef const uint8_t* few[FEW_TERMS]
        if not coding.flip and self.stages[result, HEIGHT] > 1:
            first_direct += tile.height  # that stage stores enough, and a plain copy is quick
        for row in range(tile.height + last):
            if self.watch.interrupted(self.terms.shape[0] * self.lines.shape[1] * 8):
                return
            line = bytes_of(self.next_line(0))
            if read_layers(view_as[key_t](line), pitch, self.job, coding, tile, row, ALL_CHANNELS):
                first_direct = row + last + 1  # NaN needs a decoding of its own
            term = 0
            for stage in range(1, result + (row >= last or self.stages[result, HEIGHT] > 1)):
                how.is_wanted = stage == result and row >= first_direct
                if how.is_wanted:
                    y = max(source_y(self.job, tile, row + 1), 0)
                    how.upcoming[0] = &self.job.source.row(tile.plane, y, tile.left, tile.width)[0]
                    y = min(tile.top + row - last + 1, self.job.target.height - 1)
                    how.upcoming[1] = &self.job.target.row(tile.plane, y, tile.left, tile.width)[0]
                    y = tile.top + row - last
                    line = self.job.target.writable_row(tile.plane, y, tile.left, tile.width)
                else:
                    line = bytes_of(self.next_line(stage))
                terms = self.list_terms(stage, term, tile)
                if terms.shape[0] > FEW_TERMS:
                    self.make_line(line, stage, terms, row, how, size)
                else:
                    self.make_line(line, stage, padded(few, terms), row, how, size)
                term += self.stages[stage, TERM_COUNT]
            if last <= row < first_direct:
                write_keys(view_as[key_t](line), self.job, coding, tile, row - last, ALL_CHANNELS)

    cdef inline vec[::1] line(self, Py_ssize_t stage, Py_ssize_t ago) noexcept nogil:
        cdef Py_ssize_t slot = self.stages[stage, NEWEST] - ago
        slot += self.stages[stage, KEPT] if slot < 0 else 0
        return row_of(self.lines, self.stages[stage, FIRST_LINE] + slot)

    cdef inline vec[::1] next_line(self, Py_ssize_t stage) noexcept nogil:
        cdef Py_ssize_t slot = self.stages[stage, NEWEST] + 1
        self.stages[stage, NEWEST] = slot if slot < self.stages[stage, KEPT] else 0
        return self.line(stage, 0)

    cdef inline RowList list_terms(
        self, Py_ssize_t stage, Py_ssize_t first, Tile tile
    ) noexcept nogil:
        cdef Py_ssize_t i, x, count = self.stages[stage, TERM_COUNT]
        cdef Py_ssize_t pixel_bytes = self.job.source.pixel_bytes
        cdef Py_ssize_t pixels = tile.width + self.side - self.stages[stage, WIDTH]
        cdef Py_ssize_t length = round_up(pixels * pixel_bytes, TOGETHER * VECTOR_BYTES)
        cdef uint8_t[::1] line
        for i in range(count):
            line = bytes_of(self.line(self.terms[first + i, STAGE], self.terms[first + i, AGO]))
            x = self.terms[first + i, RIGHT] * pixel_bytes
            <void>&line[x + length - 1]
            self.addresses[i] = &line[x]
        return listed_rows(self.addresses, count, length)

    cdef inline void make_line(
        self,
        uint8_t[::1] line,
        Py_ssize_t stage,
        RowList terms,
        Py_ssize_t row,
        Decoding how,
        int size,
    ) noexcept nogil:
        cdef Py_ssize_t height = self.stages[stage, HEIGHT]
        cdef Py_ssize_t prefix = self.stages[stage, FIRST_LINE] + self.stages[stage, KEPT]
        if height == 1:
            along_row(line, terms, how, size)
        else:
            down_columns(
                line,
                terms,
                row_of(self.lines, prefix),
                borrow_table(&self.lines[prefix + 1, 0], height, self.lines.shape[1]),
                row % height,
                how,
                size,
            )
