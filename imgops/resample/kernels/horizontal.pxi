# The horizontal pass of a resize, on a strip of as many rows as a vector has lanes.
#
# The strip is transposed a block at a time, so that a vector holds one sample of every row. A
# weight is then a broadcast, no sum runs across a vector, and any number of channels works alike.
# For float RGB, with each vector drawn as a column:
#
#                       held_from   first[x]          + count[x]    held_to
#                       ▼           ▼                 ▼             ▼
#   source row 0        R G B R G B R G B R G B R G B R G B . . . . │  read_block adds the next
#          row 1   →    R G B R G B R G B R G B R G B R G B . . . . │  pixels; when `held` is full,
#          ...          R G B R G B R G B R G B R G B R G B . . . . │  those still needed slide back
#                                   └─w0┘ └─w1┘ └─w2┘
#                                         │ sum_bands, for output x
#                                         ▼
#                       totals    R G B R G B R G B R G B    →    target rows 0, 1, ...
#                                 └─ a block of outputs ┘         (write_block transposes back)
#
# A grey strip is twice as tall, and its halves share each weight as channels do.
# Bytes are regrouped once more, four neighbouring pixels to a lane, for dot products.

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memmove

from imgops._core.kernels.simd cimport (
    GROUP_TAPS, GROUP_VECTORS, VECTOR_BYTES, LaneSums, WeightGroup, add_group, add_product,
    lane_sums, lane_totals, make_group, pack_bytes, quads_of_triples, splat, transpose,
    transpose_bytes, vec, with_byte
)
from imgops._core.kernels.simd.memory cimport load, load_up_to, prefetch, store_up_to
from imgops._core.kernels.tiles cimport Kernel, allocate
from imgops._core.kernels.views cimport (
    RowList, WritableRowList, const_view_as, from_item, listed_rows, listed_writable_rows, row_of
)
from imgops._core.kernels.watch cimport Watch

from .pixel_sums cimport PIXEL_ROWS, sum_pixels
from .vertical cimport work_t
from .weights cimport Taps


cdef enum:
    MOST_ROWS = 32
    HELD_BYTES = 8192  # spare room for transposed samples, so that they seldom have to slide back
    PREFETCH_BYTES = 256
    MOST_PIXEL_TAPS = 8  # a shorter sum does not repay transposing


cdef inline int square_side(Py_ssize_t work_bytes) noexcept nogil:
    return VECTOR_BYTES // max(work_bytes, 4)


cdef inline int squares(Py_ssize_t channels) noexcept nogil:
    return 2 if channels == 1 else 1


cdef inline int strip_height(Py_ssize_t channels, Py_ssize_t work_bytes) noexcept nogil:
    return squares(channels) * square_side(work_bytes)


cdef inline Py_ssize_t block_pixels(Py_ssize_t pixel_bytes) noexcept nogil:
    """The fewest pixels, from four up, that fill whole vectors."""
    return max(VECTOR_BYTES // (pixel_bytes & -pixel_bytes), 4)


cdef inline Py_ssize_t held_vectors(Py_ssize_t pixels, Py_ssize_t step, work_t _) noexcept nogil:
    """`step` vectors hold a pixel or, of bytes, a group of pixels."""
    return (<size_t>pixels // GROUP_TAPS if work_t is uint8_t else pixels) * step


@cython.final
@cython.internal
cdef class Strip:
    cdef Taps taps
    cdef Watch watch
    cdef Py_ssize_t source_left, source_width, left, width  # of the rows below, in pixels
    cdef const uint8_t* sources[MOST_ROWS]
    cdef uint8_t* targets[MOST_ROWS]
    cdef Py_ssize_t capacity  # pixels
    cdef vec[::1] held, transposed, totals

    def __init__(self, Kernel owner, Taps taps, Py_ssize_t channels, Py_ssize_t work_bytes):
        cdef Py_ssize_t block = block_pixels(channels * work_bytes)
        cdef Py_ssize_t column = squares(channels) * channels  # vectors for a pixel
        self.taps, self.watch = taps, owner.watch
        self.capacity = 2 * taps.longest + block + 2 * (HELD_BYTES // (column * VECTOR_BYTES))
        self.held = allocate[vec](owner, self.capacity * column)
        self.transposed = allocate[vec](owner, block * column)
        self.totals = allocate[vec](owner, block * column)


cdef inline void hold_quads(
    vec[::1] held, vec quads, Py_ssize_t four, Py_ssize_t band, Py_ssize_t channels, Py_ssize_t bands
) noexcept nogil:
    """Each lane has one band of four pixels, which are a block's from 4 * four on."""
    cdef Py_ssize_t part, at, parts = 4 // GROUP_TAPS
    for part in range(parts):
        at = ((four * parts + part) * bands + band) * squares(channels) * GROUP_VECTORS
        <void>&held[at + GROUP_VECTORS - 1]
        make_group(&held[at], quads, part)


cdef inline void regroup(
    vec[::1] held, const vec[::1] transposed, Py_ssize_t channels
) noexcept nogil:
    """Turn lanes of four neighbouring bytes into lanes of one band of neighbouring pixels."""
    cdef Py_ssize_t four, band, tap, byte
    cdef vec quads
    for four in range(block_pixels(channels) // 4):
        for band in range(channels):
            quads = splat(0, 4)
            for tap in range(4):
                byte = tap * channels + band
                quads = with_byte(quads, tap, transposed[four * channels + (byte >> 2)], byte & 3)
            hold_quads(held, quads, four, band, channels, channels)


cdef inline void read_block(
    vec[::1] held,
    vec[::1] transposed,
    RowList rows,
    Py_ssize_t x,
    Py_ssize_t channels,
    Py_ssize_t bands,
    bint is_common,
    work_t _,
) noexcept nogil:
    """Read a block of one square's rows, from pixel x on. Past their end come zeros."""
    cdef int row, side = square_side(sizeof(work_t))
    cdef Py_ssize_t pixel_bytes = channels * sizeof(work_t), row_bytes = rows.shape[1]
    cdef Py_ssize_t i, offset = x * pixel_bytes
    # Four grey pixels are a quad already, and a shuffle makes those of four coloured ones.
    cdef bint shuffles = work_t is uint8_t and is_common and channels > 1
    cdef Py_ssize_t taken = side * channels if shuffles else VECTOR_BYTES
    cdef vec square[16]
    for i in range(block_pixels(pixel_bytes) * pixel_bytes // taken):
        if offset + VECTOR_BYTES <= row_bytes:
            for row in range(side):
                square[row] = load(rows[row], offset)
                prefetch(rows[row], offset + PREFETCH_BYTES)
        elif offset < row_bytes:
            for row in range(side):
                square[row] = load_up_to(rows[row], offset, row_bytes - offset)
        else:
            for row in range(side):
                square[row] = splat(0, 4)
        for row in range(side if shuffles else 0):
            if channels == 3:
                square[row] = quads_of_triples(square[row])
            else:
                square[row] = transpose_bytes(square[row])
        transpose(square, VECTOR_BYTES // side)
        for row in range(side):
            if work_t is not uint8_t:
                held[(i * side + row) * squares(channels)] = square[row]
            elif not is_common:
                transposed[i * side + row] = square[row]
            elif channels == 1:
                hold_quads(held, square[row], row, 0, 1, 1)
            elif row & 3 < bands:
                hold_quads(held, square[row], (i * side + row) >> 2, row & 3, channels, bands)
        offset += taken
    if work_t is uint8_t and not is_common:
        regroup(held, transposed, channels)


cdef inline void write_block(
    WritableRowList rows, const vec[::1] totals, Py_ssize_t x, Py_ssize_t pixel_bytes, work_t _
) noexcept nogil:
    cdef int row, side = square_side(sizeof(work_t))
    cdef Py_ssize_t offset = x * pixel_bytes, row_bytes = rows.shape[1], done = 0
    cdef Py_ssize_t stop = min(offset + block_pixels(pixel_bytes) * pixel_bytes, row_bytes)
    cdef vec square[16]
    while offset < stop:
        for row in range(side):
            if work_t is uint8_t:
                <void>&totals[done + 4 * row + 3]
                square[row] = pack_bytes(&totals[done + 4 * row])
            else:
                square[row] = totals[done + row]
        transpose(square, VECTOR_BYTES // side)
        if offset + VECTOR_BYTES <= row_bytes:
            for row in range(side):
                store_up_to(rows[row], offset, square[row], VECTOR_BYTES)
        else:
            for row in range(side):
                store_up_to(rows[row], offset, square[row], row_bytes - offset)
        done += VECTOR_BYTES // sizeof(work_t)
        offset += VECTOR_BYTES


cdef inline void sum_bands(
    vec[::1] totals,
    Py_ssize_t totals_step,
    const vec[::1] held,
    Py_ssize_t step,
    const uint8_t[::1] weights,
    Py_ssize_t taps,
    int bands,
    work_t _,
) noexcept nogil:
    """Sum up to four bands of one output pixel."""
    cdef const work_t[::1] reals = const_view_as[work_t](weights)
    cdef LaneSums sums[4]
    cdef vec real_sums[4]
    cdef Py_ssize_t tap
    cdef int band
    if work_t is uint8_t:
        for band in range(bands):
            sums[band] = lane_sums()
        for tap in range(<Py_ssize_t>(<size_t>taps // GROUP_TAPS)):
            for band in range(bands):
                add_group(
                    &sums[band],
                    &held[tap * step + band * GROUP_VECTORS],
                    <const WeightGroup*>&weights[tap * sizeof(WeightGroup)],
                )
        for band in range(bands):
            totals[band * totals_step] = lane_totals(&sums[band])
    else:
        for band in range(bands):
            real_sums[band] = splat(0, 4)
        for tap in range(taps):
            if reals[tap] != 0:
                for band in range(bands):
                    real_sums[band] = add_product(
                        real_sums[band], held[tap * step + band], &reals[tap], sizeof(work_t)
                    )
        for band in range(bands):
            totals[band * totals_step] = real_sums[band]


cdef inline void resample_strip(
    Strip strip, Py_ssize_t channels, Py_ssize_t bands, int together, work_t work
) noexcept nogil:
    """Resample the first `bands` channels, `together` at a time, and clear any others."""
    cdef int64_t[::1] firsts = strip.taps.first, counts = strip.taps.count
    cdef uint8_t[:, ::1] weights = strip.taps.weights
    cdef vec[::1] held = strip.held, totals = strip.totals
    cdef Py_ssize_t pixel_bytes = channels * sizeof(work_t), block = block_pixels(pixel_bytes)
    cdef Py_ssize_t each = GROUP_VECTORS if work_t is uint8_t else 1
    cdef Py_ssize_t step = (bands if work_t is uint8_t else channels) * squares(channels) * each
    cdef Py_ssize_t left = strip.left, width = strip.width
    cdef Py_ssize_t held_from = strip.source_left, held_to = held_from
    cdef Py_ssize_t x, output, first, kept, band, start, done = 0
    cdef int square, side = square_side(sizeof(work_t))
    while done < width:
        for x in range(min(block, width - done)):
            output = left + done + x
            first = firsts[output]
            while held_to < first + counts[output]:
                if strip.watch.interrupted(side * block * pixel_bytes):
                    return
                if held_to + block - held_from > strip.capacity:
                    kept = min(first, held_to)
                    slide_back(
                        held,
                        held_vectors(kept - held_from, step, work),
                        held_vectors(held_to - held_from, step, work),
                    )
                    held_from = kept
                start = held_vectors(held_to - held_from, step, work)
                for square in range(squares(channels)):
                    read_block(
                        from_item(held, start + square * each),
                        strip.transposed,
                        listed_rows(
                            &strip.sources[square * side], side, strip.source_width * pixel_bytes
                        ),
                        held_to - strip.source_left,
                        channels,
                        bands,
                        together == bands,
                        work,
                    )
                held_to += block
            start = held_vectors(first - held_from, step, work)
            for band in range(bands // together):
                sum_bands(
                    from_item(totals, x * channels + band * together),
                    block if channels == 1 else 1,
                    from_item(held, start + band * together * each),
                    step,
                    row_of(weights, output),
                    counts[output],
                    together * squares(channels),
                    work,
                )
            for band in range(bands, channels):
                totals[x * channels + band] = splat(0, 4)
        for square in range(squares(channels)):
            write_block(
                listed_writable_rows(&strip.targets[square * side], side, width * pixel_bytes),
                from_item(totals, square * block),
                done,
                pixel_bytes,
                work,
            )
        done += block


cdef inline void slide_back(vec[::1] held, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    if start < stop:
        <void>&held[stop - 1]
        memmove(&held[0], &held[start], (stop - start) * sizeof(vec))


cdef void resample_pixels(Strip strip, Py_ssize_t channels) noexcept nogil:
    cdef Py_ssize_t i, pixel_bytes = 4 * channels
    for i in range(square_side(4) // PIXEL_ROWS):
        sum_pixels(
            listed_writable_rows(
                &strip.targets[i * PIXEL_ROWS], PIXEL_ROWS, strip.width * pixel_bytes
            ),
            listed_rows(
                &strip.sources[i * PIXEL_ROWS], PIXEL_ROWS, strip.source_width * pixel_bytes
            ),
            strip.taps, strip.left, strip.source_left, channels,
        )


cdef void horizontal_pass(
    Strip strip, Py_ssize_t channels, Py_ssize_t bands, work_t work
) noexcept nogil:
    """The common pixels get their own unrolled copy."""
    if work_t is float and channels in (3, 4) and strip.taps.longest <= MOST_PIXEL_TAPS:
        resample_pixels(strip, channels)
    elif channels == 1:
        resample_strip(strip, 1, 1, 1, work)
    elif channels == 3:
        resample_strip(strip, 3, 3, 3, work)
    elif channels == 4 and bands == 3:
        resample_strip(strip, 4, 3, 3, work)
    elif channels == 4:
        resample_strip(strip, 4, 4, 4, work)
    else:
        resample_strip(strip, channels, channels, 1, work)
