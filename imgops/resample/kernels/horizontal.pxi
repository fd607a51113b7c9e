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
# Bytes are regrouped once more, four neighbouring pixels to a lane, for dot products. They come
# out as bytes or, with short weights, as words.

cimport cython
from libc.stdint cimport int16_t, int64_t, uint8_t
from libc.string cimport memmove

from imgops._core.kernels.simd cimport (
    GROUP_TAPS, GROUP_VECTORS, VECTOR_BYTES, LaneSums, WeightGroup, add_group, add_product,
    lane_sums, lane_totals, pack_bytes, shift_left, splat, vec
)
from imgops._core.kernels.tiles cimport Kernel, allocate
from imgops._core.kernels.views cimport (
    borrow, const_view_as, from_item, listed_rows, listed_writable_rows, row_of
)
from imgops._core.kernels.watch cimport Watch

from .blocks cimport (
    block_pixels, read_block, read_bytes, reads_bytes, square_side, squares, write_block
)
from .vertical cimport counts_at_all, work_t
from .weights cimport WeightTable


cdef enum:
    MOST_ROWS = 32
    HELD_BYTES = 8192  # spare room for transposed samples, so that they seldom have to slide back


cdef inline int strip_height(Py_ssize_t channels, Py_ssize_t work_bytes) noexcept nogil:
    return squares(channels) * square_side(work_bytes)


@cython.final
@cython.internal
cdef class Strip:
    cdef WeightTable table
    cdef Watch watch
    cdef Py_ssize_t source_left, source_width, left, width  # of the rows below, in pixels
    cdef const uint8_t* sources[MOST_ROWS]
    cdef uint8_t* targets[MOST_ROWS]
    cdef bint premultiplies  # bytes, as they are read
    cdef Py_ssize_t capacity, held_from, held_to  # pixels
    cdef vec[::1] held, transposed, totals

    def __init__(self, Kernel owner, WeightTable table, Py_ssize_t channels, Py_ssize_t work_bytes):
        cdef Py_ssize_t block = block_pixels(channels * read_bytes(work_bytes))
        cdef Py_ssize_t column = squares(channels) * channels  # vectors for a pixel
        self.table, self.watch = table, owner.watch
        self.capacity = 2 * table.longest + block + 2 * (HELD_BYTES // (column * VECTOR_BYTES))
        self.held = allocate[vec](owner, self.capacity * column)
        self.transposed = allocate[vec](owner, block * column)
        self.totals = allocate[vec](owner, block * column)


cdef inline void sum_bands(
    vec[::1] totals,
    Py_ssize_t totals_step,
    const vec[::1] held,
    Py_ssize_t step,
    const uint8_t[::1] weights,
    Py_ssize_t taps,
    int most_taps,
    int bands,
    int spare_bits,
    work_t work,
) noexcept nogil:
    """Sum up to four bands of one output pixel."""
    cdef const work_t[::1] reals = const_view_as[work_t](weights)
    cdef LaneSums sums[4]
    cdef vec real_sums[4]
    cdef Py_ssize_t tap
    cdef int band
    cdef bint is_short = work_t is int16_t
    if work_t is uint8_t or work_t is int16_t:
        for band in range(bands):
            sums[band] = lane_sums(is_short)
        for tap in range(<Py_ssize_t>(<size_t>(most_taps or taps) // GROUP_TAPS)):
            if GROUP_VECTORS > 1 and tap and (tap + 1) * GROUP_TAPS == most_taps > taps:
                break
            for band in range(bands):
                add_group(
                    &sums[band],
                    &held[tap * step + band * GROUP_VECTORS],
                    <const WeightGroup*>&weights[tap * sizeof(WeightGroup)],
                    is_short,
                )
        for band in range(bands):
            totals[band * totals_step] = shift_left(
                lane_totals(&sums[band], is_short), spare_bits if is_short else 0
            )
    else:
        for band in range(bands):
            real_sums[band] = splat(0, 4)
        for tap in range(taps):
            if counts_at_all(reals, tap):
                for band in range(bands):
                    real_sums[band] = add_product(
                        real_sums[band], held[tap * step + band], &reals[tap], sizeof(work_t)
                    )
        for band in range(bands):
            totals[band * totals_step] = real_sums[band]


cdef struct PixelFormat:  # of a pixel. Its first `bands` channels are summed, `together` at a time.
    Py_ssize_t channels, bands, together


cdef inline Py_ssize_t held_step(PixelFormat pixel, work_t work) noexcept nogil:
    """The vectors that hold a pixel or, of bytes, a group of pixels."""
    if reads_bytes(work):
        return pixel.bands * squares(pixel.channels) * GROUP_VECTORS
    else:
        return pixel.channels * squares(pixel.channels)


cdef inline Py_ssize_t held_vectors(
    Py_ssize_t pixels, PixelFormat pixel, work_t work
) noexcept nogil:
    return (<size_t>pixels // GROUP_TAPS if reads_bytes(work) else pixels) * held_step(pixel, work)


cdef inline void read_up_to(
    Strip strip, Py_ssize_t first, Py_ssize_t stop, PixelFormat pixel, work_t work
) noexcept nogil:
    """Hold the pixels from `first` to `stop`, or as many as there is room for."""
    cdef Py_ssize_t pixel_bytes = pixel.channels * read_bytes(sizeof(work_t))
    cdef Py_ssize_t block = block_pixels(pixel_bytes)
    cdef Py_ssize_t held_from = strip.held_from, held_to = strip.held_to, kept = min(first, held_to)
    cdef Py_ssize_t start, left = strip.source_left, length = strip.source_width * pixel_bytes
    cdef int square, side = square_side(sizeof(work_t))
    cdef vec[::1] held = strip.held
    if stop + block - held_from > strip.capacity:
        slide_back(
            held,
            held_vectors(kept - held_from, pixel, work),
            held_vectors(held_to - held_from, pixel, work),
        )
        strip.held_from = held_from = kept
        stop = min(stop, held_from + strip.capacity - block)
    while held_to < stop:
        start = held_vectors(held_to - held_from, pixel, work)
        for square in range(squares(pixel.channels)):
            read_block(
                from_item(held, start + square * (GROUP_VECTORS if reads_bytes(work) else 1)),
                strip.transposed,
                listed_rows(&strip.sources[square * side], side, length),
                held_to - left,
                pixel.channels,
                pixel.bands,
                pixel.together == pixel.bands,
                strip.premultiplies,
                work,
            )
        held_to += block
    strip.held_to = held_to


cdef inline Py_ssize_t sum_outputs(
    Strip strip,
    Py_ssize_t left,
    Py_ssize_t x,
    Py_ssize_t stop,
    int taps,
    PixelFormat pixel,
    work_t work,
) noexcept nogil:
    """Sum a block's outputs from x on while their pixels are held, and return the next.

    `taps` is 0, or the most that they have, and then none has over a group fewer.
    """
    cdef int64_t[::1] firsts = strip.table.first, counts = strip.table.count
    cdef uint8_t[:, ::1] weights = strip.table.weights
    cdef uint8_t[::1] spare_bits = strip.table.spare_bits
    cdef vec[::1] held = strip.held, totals = strip.totals
    cdef Py_ssize_t held_from = strip.held_from, held_to = strip.held_to
    cdef Py_ssize_t channels = pixel.channels, together = pixel.together
    cdef Py_ssize_t band, start, count, each = GROUP_VECTORS if reads_bytes(work) else 1
    cdef vec room[4]
    cdef bint packs = work_t is uint8_t and channels == 4
    room[3] = splat(0, 4)  # and stays so, with three bands
    while x < stop:
        count = counts[left + x]
        if firsts[left + x] + count > held_to:
            break
        start = held_vectors(firsts[left + x] - held_from, pixel, work)
        for band in range(pixel.bands // together):
            sum_bands(
                borrow(&room[0], 4) if packs else from_item(totals, x * channels + band * together),
                block_pixels(read_bytes(sizeof(work_t))) if channels == 1 else 1,
                from_item(held, start + band * together * each),
                held_step(pixel, work),
                row_of(weights, left + x),
                count,
                taps,
                together * squares(channels),
                spare_bits[left + x],
                work,
            )
        if packs:
            totals[x] = pack_bytes(room)
        elif pixel.bands < channels:
            totals[4 * x + 3] = splat(0, 4)
        x += 1
    return x


cdef inline void resample_strip(Strip strip, PixelFormat pixel, work_t work) noexcept nogil:
    cdef int64_t[::1] firsts = strip.table.first, counts = strip.table.count
    cdef Py_ssize_t pixel_bytes = pixel.channels * sizeof(work_t)
    cdef Py_ssize_t block = block_pixels(pixel.channels * read_bytes(sizeof(work_t)))
    cdef Py_ssize_t x, left, last, outputs, taps = strip.table.longest, done = 0
    cdef int square, side = square_side(sizeof(work_t))
    cdef bint unrolls = reads_bytes(work) and pixel.together == pixel.bands
    strip.held_from = strip.held_to = strip.source_left
    while done < strip.width:
        left, x, outputs = strip.left + done, 0, min(block, strip.width - done)
        last = left + outputs - 1
        while x < outputs:
            if strip.watch.interrupted(side * outputs * taps * pixel_bytes):
                return
            read_up_to(strip, firsts[left + x], firsts[last] + counts[last], pixel, work)
            if unrolls and taps == 4:
                x = sum_outputs(strip, left, x, outputs, 4, pixel, work)
            elif unrolls and taps == 8:
                x = sum_outputs(strip, left, x, outputs, 8, pixel, work)
            elif unrolls and taps == 12:
                x = sum_outputs(strip, left, x, outputs, 12, pixel, work)
            else:
                x = sum_outputs(strip, left, x, outputs, 0, pixel, work)
        for square in range(squares(pixel.channels)):
            write_block(
                listed_writable_rows(
                    &strip.targets[square * side], side, strip.width * pixel_bytes
                ),
                from_item(strip.totals, square * block),
                done,
                pixel.channels,
                work,
            )
        done += block


cdef inline void slide_back(vec[::1] held, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    if start < stop:
        <void>&held[stop - 1]
        memmove(&held[0], &held[start], (stop - start) * sizeof(vec))


cdef void horizontal_pass(
    Strip strip, Py_ssize_t channels, Py_ssize_t bands, work_t work
) noexcept nogil:
    """The common pixels get their own unrolled copy."""
    if channels == 1:
        resample_strip(strip, PixelFormat(1, 1, 1), work)
    elif channels == 3:
        resample_strip(strip, PixelFormat(3, 3, 3), work)
    elif channels == 4 and bands == 3:
        resample_strip(strip, PixelFormat(4, 3, 3), work)
    elif channels == 4:
        resample_strip(strip, PixelFormat(4, 4, 4), work)
    else:
        resample_strip(strip, PixelFormat(channels, channels, 1), work)
