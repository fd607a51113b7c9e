# The horizontal pass of a resize, on a strip of as many rows as a vector has lanes.
#
# The strip is transposed a block at a time, so that a vector holds one sample of every row. A
# weight is then a broadcast, no sum runs across a vector, and any number of channels works alike.
# A grey strip is twice as tall, and its halves share each weight as channels do.
# Bytes are regrouped once more, two or four neighbouring pixels to a lane, for dot products.

from libc.stdint cimport uint8_t
from libc.string cimport memmove

from .simd cimport (
    GROUP_TAPS,
    VECTOR_BYTES,
    LaneSums,
    WeightGroup,
    add_group,
    add_product,
    lane_sums,
    lane_totals,
    load,
    load_once,
    pack_bytes,
    prefetch,
    splat,
    store,
    transpose,
    transpose_bytes,
    vec,
    with_tap,
)
from .tiles cimport Arena, take
from .vertical cimport load_up_to, store_up_to, work_t
from .weights cimport Axis


cdef enum:
    MOST_ROWS = 32
    HELD_BYTES = 8192  # spare room for transposed samples, so that they seldom have to slide back
    PREFETCH_BYTES = 256


cdef struct Strip:
    const uint8_t* sources[MOST_ROWS]  # each points at pixel source_left
    uint8_t* targets[MOST_ROWS]  # each points at pixel left
    Py_ssize_t source_left, source_width, left, width
    const Axis* axis
    Py_ssize_t capacity  # pixels
    vec* held
    vec* transposed
    vec* totals


cdef inline int square_side(Py_ssize_t work_bytes) noexcept nogil:
    return VECTOR_BYTES // max(work_bytes, 4)


cdef inline int squares(Py_ssize_t lanes) noexcept nogil:
    return 2 if lanes == 1 else 1


cdef inline int strip_height(Py_ssize_t lanes, Py_ssize_t work_bytes) noexcept nogil:
    return squares(lanes) * square_side(work_bytes)


cdef inline Py_ssize_t block_pixels(Py_ssize_t pixel_bytes) noexcept nogil:
    """The fewest pixels, from four up, that fill whole vectors."""
    return max(VECTOR_BYTES // (pixel_bytes & -pixel_bytes), 4)


cdef inline void carve_strip(
    Strip* strip, Arena* arena, const Axis* axis, Py_ssize_t lanes, Py_ssize_t work_bytes
) noexcept nogil:
    cdef Py_ssize_t block = block_pixels(lanes * work_bytes)
    cdef Py_ssize_t column = squares(lanes) * lanes * sizeof(vec)
    strip.axis = axis
    strip.capacity = 2 * axis.longest + block + 2 * (HELD_BYTES // column)
    strip.held = <vec*>take(arena, strip.capacity * column)
    strip.transposed = <vec*>take(arena, block * column)
    strip.totals = <vec*>take(arena, block * column)


cdef inline Py_ssize_t held_vectors(Py_ssize_t pixels, Py_ssize_t step, work_t _) noexcept nogil:
    """`step` vectors hold a pixel or, of bytes, a group of pixels."""
    return (<size_t>pixels // GROUP_TAPS if work_t is uint8_t else pixels) * step


cdef inline void regroup(
    vec* held, const vec* four_pixels, Py_ssize_t lanes, Py_ssize_t bands
) noexcept nogil:
    cdef Py_ssize_t part, band, tap, byte
    cdef vec group
    for part in range(4 // GROUP_TAPS):
        for band in range(bands):
            group = splat(0, 4)
            for tap in range(<int>GROUP_TAPS):
                byte = (part * GROUP_TAPS + tap) * lanes + band
                group = with_tap(group, tap, four_pixels[byte >> 2], byte & 3)
            held[(part * bands + band) * squares(lanes)] = group


cdef inline void read_block(
    const Strip* strip,
    int top,
    vec* held,
    Py_ssize_t x,
    Py_ssize_t lanes,
    Py_ssize_t bands,
    work_t work,
) noexcept nogil:
    """Read one square's rows, from `top` down."""
    cdef int row, rows = square_side(sizeof(work_t))
    cdef Py_ssize_t pixel_bytes = lanes * sizeof(work_t), block = block_pixels(pixel_bytes)
    cdef Py_ssize_t i, offset = (x - strip.source_left) * pixel_bytes
    cdef Py_ssize_t row_bytes = strip.source_width * pixel_bytes
    # Four grey pixels are a group already, and one shuffle groups four pixels of four bytes.
    cdef bint shuffles = work_t is uint8_t and GROUP_TAPS == 4 and lanes == 4
    cdef bint regroups = work_t is uint8_t and not (GROUP_TAPS == 4 and lanes in (1, 4))
    cdef vec* transposed = strip.transposed
    cdef vec square[16]
    for i in range(block * pixel_bytes // VECTOR_BYTES):
        if offset + VECTOR_BYTES <= row_bytes:
            for row in range(rows):
                square[row] = load(strip.sources[top + row] + offset)
                prefetch(strip.sources[top + row] + offset + PREFETCH_BYTES)
        else:
            for row in range(rows):
                square[row] = load_up_to(strip.sources[top + row] + offset, row_bytes - offset)
        if shuffles:
            for row in range(rows):
                square[row] = transpose_bytes(square[row])
        transpose(square, VECTOR_BYTES // rows)
        for row in range(rows):
            if regroups:
                transposed[i * rows + row] = square[row]
            elif not shuffles:
                held[(i * rows + row) * squares(lanes)] = square[row]
            elif row % 4 < bands:
                held[row // 4 * bands + row % 4] = square[row]
        offset += VECTOR_BYTES
    if regroups:
        for i in range(block // 4):
            regroup(held, transposed + i * lanes, lanes, bands)
            held += held_vectors(4, bands * squares(lanes), work)


cdef inline void write_block(
    const Strip* strip, int top, const vec* totals, Py_ssize_t x, Py_ssize_t pixel_bytes, work_t _
) noexcept nogil:
    cdef int row, rows = square_side(sizeof(work_t))
    cdef Py_ssize_t offset = x * pixel_bytes, row_bytes = strip.width * pixel_bytes
    cdef Py_ssize_t stop = min(offset + block_pixels(pixel_bytes) * pixel_bytes, row_bytes)
    cdef vec square[16]
    while offset < stop:
        for row in range(rows):
            square[row] = pack_bytes(totals + 4 * row) if work_t is uint8_t else totals[row]
        transpose(square, VECTOR_BYTES // rows)
        if offset + VECTOR_BYTES <= row_bytes:
            for row in range(rows):
                store(strip.targets[top + row] + offset, square[row])
        else:
            for row in range(rows):
                store_up_to(strip.targets[top + row] + offset, square[row], row_bytes - offset)
        totals += VECTOR_BYTES // sizeof(work_t)
        offset += VECTOR_BYTES


cdef inline void sum_bands(
    vec* totals,
    Py_ssize_t totals_step,
    const vec* held,
    Py_ssize_t step,
    const work_t* weights,
    Py_ssize_t taps,
    int bands,
) noexcept nogil:
    """Sum up to four bands of one output pixel."""
    cdef LaneSums sums[4]
    cdef vec group
    cdef vec reals[4]
    cdef Py_ssize_t tap
    cdef int band
    if work_t is uint8_t:
        for band in range(bands):
            sums[band] = lane_sums()
        for tap in range(<Py_ssize_t>(<size_t>taps // GROUP_TAPS)):
            for band in range(bands):
                group = load_once(held + tap * step + band)
                add_group(&sums[band], group, <const WeightGroup*>weights + tap)
        for band in range(bands):
            totals[band * totals_step] = lane_totals(&sums[band])
    else:
        for band in range(bands):
            reals[band] = splat(0, 4)
        for tap in range(taps):
            if weights[tap] != 0:
                for band in range(bands):
                    reals[band] = add_product(
                        reals[band], held[tap * step + band], weights + tap, sizeof(work_t)
                    )
        for band in range(bands):
            totals[band * totals_step] = reals[band]


cdef inline void resample_strip(
    const Strip* strip, Py_ssize_t lanes, Py_ssize_t bands, int together, work_t work
) noexcept nogil:
    """Resample the first `bands` lanes, `together` at a time, and clear any others."""
    cdef Axis axis = strip.axis[0]
    cdef Py_ssize_t block = block_pixels(lanes * sizeof(work_t))
    cdef Py_ssize_t step = (bands if work_t is uint8_t else lanes) * squares(lanes)
    cdef Py_ssize_t held_from = strip.source_left, held_to = held_from
    cdef Py_ssize_t x, output, first, kept, band, done = 0
    cdef int square, side = square_side(sizeof(work_t))
    cdef vec* held = strip.held
    cdef vec* totals
    while done < strip.width:
        for x in range(min(block, strip.width - done)):
            output = strip.left + done + x
            first = axis.first[output]
            while held_to < first + axis.count[output]:
                if held_to + block - held_from > strip.capacity:
                    kept = min(first, held_to)
                    memmove(
                        held,
                        held + held_vectors(kept - held_from, step, work),
                        held_vectors(held_to - kept, step, work) * sizeof(vec),
                    )
                    held_from = kept
                totals = held + held_vectors(held_to - held_from, step, work)
                for square in range(squares(lanes)):
                    read_block(strip, square * side, totals + square, held_to, lanes, bands, work)
                held_to += block
            totals = strip.totals + x * lanes
            for band in range(bands // together):
                sum_bands(
                    totals + band * together,
                    block if lanes == 1 else 1,
                    held + held_vectors(first - held_from, step, work) + band * together,
                    step,
                    <const work_t*>(axis.weights + output * axis.stride),
                    axis.count[output],
                    together * squares(lanes),
                )
            for band in range(bands, lanes):
                totals[band] = splat(0, 4)
        for square in range(squares(lanes)):
            totals = strip.totals + square * block
            write_block(strip, square * side, totals, done, lanes * sizeof(work_t), work)
        done += block
