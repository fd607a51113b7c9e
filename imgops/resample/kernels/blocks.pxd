# Transposing a block of a strip's pixels, and back. horizontal.pxi has a picture of the layout.

from libc.stdint cimport int16_t, uint8_t

from imgops._core.kernels.simd cimport (
    GROUP_TAPS, GROUP_VECTORS, VECTOR_BYTES, make_group, pack_bytes, premultiplied,
    quads_of_triples, splat, transpose, transpose_bytes, vec, with_byte
)
from imgops._core.kernels.simd.memory cimport load, load_up_to, prefetch, store_up_to
from imgops._core.kernels.tiles cimport CACHE_LINE
from imgops._core.kernels.views cimport RowList, WritableRowList

from .vertical cimport work_t
from .words cimport pack_words


cdef enum:
    PREFETCH_BYTES = 256


cdef inline bint reads_bytes(work_t _) noexcept nogil:
    return work_t is uint8_t or work_t is int16_t


cdef inline Py_ssize_t read_bytes(Py_ssize_t work_bytes) noexcept nogil:
    """Of a sample that goes into the pass."""
    return work_bytes if work_bytes > 2 else 1


cdef inline int square_side(Py_ssize_t work_bytes) noexcept nogil:
    return VECTOR_BYTES // max(work_bytes, 4)


cdef inline int squares(Py_ssize_t channels) noexcept nogil:
    return 2 if channels == 1 else 1


cdef inline Py_ssize_t block_pixels(Py_ssize_t pixel_bytes) noexcept nogil:
    """The fewest pixels, from four up, that fill whole vectors."""
    return max(VECTOR_BYTES // (pixel_bytes & -pixel_bytes), 4)


cdef inline void hold_quads(
    vec[::1] held,
    vec quads,
    Py_ssize_t four,
    Py_ssize_t band,
    Py_ssize_t channels,
    Py_ssize_t bands,
    work_t _,
) noexcept nogil:
    """Each lane has one band of four pixels, which are a block's from 4 * four on."""
    cdef Py_ssize_t part, at, parts = 4 // GROUP_TAPS
    for part in range(parts):
        at = ((four * parts + part) * bands + band) * squares(channels) * GROUP_VECTORS
        <void>&held[at + GROUP_VECTORS - 1]
        make_group(&held[at], quads, part, work_t is int16_t)


cdef inline void regroup(
    vec[::1] held, const vec[::1] transposed, Py_ssize_t channels, work_t work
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
            hold_quads(held, quads, four, band, channels, channels, work)


cdef inline void read_block(
    vec[::1] held,
    vec[::1] transposed,
    RowList rows,
    Py_ssize_t x,
    Py_ssize_t channels,
    Py_ssize_t bands,
    bint is_common,
    bint premultiplies,
    work_t work,
) noexcept nogil:
    """Read a block of one square's rows, from pixel x on. Past their end come zeros."""
    cdef int row, side = square_side(sizeof(work_t))
    cdef Py_ssize_t pixel_bytes = channels * read_bytes(sizeof(work_t)), row_bytes = rows.shape[1]
    cdef Py_ssize_t i, offset = x * pixel_bytes
    # Four grey pixels are a quad already, and a shuffle makes those of four coloured ones.
    cdef bint shuffles = reads_bytes(work) and is_common and channels > 1
    cdef Py_ssize_t taken = side * channels if shuffles else VECTOR_BYTES
    cdef vec square[16]
    for i in range(block_pixels(pixel_bytes) * pixel_bytes // taken):
        if offset + VECTOR_BYTES <= row_bytes:
            for row in range(side):
                square[row] = load(rows[row], offset)
            if offset & (CACHE_LINE - 1) < taken:
                for row in range(side):
                    prefetch(rows[row], offset + PREFETCH_BYTES)
        elif offset < row_bytes:
            for row in range(side):
                square[row] = load_up_to(rows[row], offset, row_bytes - offset)
        else:
            for row in range(side):
                square[row] = splat(0, 4)
        if shuffles and bands == 4 and premultiplies:
            for row in range(side):
                square[row] = premultiplied(square[row])
        for row in range(side if shuffles else 0):
            if channels == 3:
                square[row] = quads_of_triples(square[row])
            else:
                square[row] = transpose_bytes(square[row])
        transpose(square, VECTOR_BYTES // side)
        for row in range(side):
            if not reads_bytes(work):
                held[(i * side + row) * squares(channels)] = square[row]
            elif not is_common:
                transposed[i * side + row] = square[row]
            elif channels == 1:
                hold_quads(held, square[row], row, 0, 1, 1, work)
            elif row & 3 < bands:
                hold_quads(held, square[row], i * side + row >> 2, row & 3, channels, bands, work)
        offset += taken
    if reads_bytes(work) and not is_common:
        regroup(held, transposed, channels, work)


cdef inline void write_block(
    WritableRowList rows, const vec[::1] totals, Py_ssize_t x, Py_ssize_t channels, work_t _
) noexcept nogil:
    cdef int row, side = square_side(sizeof(work_t))
    cdef Py_ssize_t pixel_bytes = channels * sizeof(work_t)
    cdef Py_ssize_t block = block_pixels(channels * read_bytes(sizeof(work_t)))
    cdef Py_ssize_t offset = x * pixel_bytes, row_bytes = rows.shape[1], done = 0
    cdef Py_ssize_t stop = min(offset + block * pixel_bytes, row_bytes)
    cdef vec square[16]
    while offset < stop:
        for row in range(side):
            if work_t is uint8_t and pixel_bytes != 4:
                <void>&totals[done + 4 * row + 3]
                square[row] = pack_bytes(&totals[done + 4 * row])
            elif work_t is int16_t:
                <void>&totals[done + 2 * row + 1]
                square[row] = pack_words(&totals[done + 2 * row])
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
