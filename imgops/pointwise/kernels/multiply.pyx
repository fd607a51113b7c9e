"""Multiply a picture by factors that may be broadcast over it.

Rows go through in pieces that fit the first cache. Common pairs of types have a loop of their own;
the rest are widened, multiplied and narrowed a piece at a time.
"""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uintptr_t

from .convert cimport highest, lowest, narrow, wide_t, widen
from .products cimport (
    NEAREST,
    Arithmetic,
    Rounding,
    blend_bytes,
    exact_products,
    gain_products,
    half_products,
    real_products,
    round_to_integers,
)
from .raster cimport FLOAT, SIGNED, UNSIGNED, Kind, Raster, Rows, pixel_at, whole_pixel_t
from .repeat cimport Repeater, repeat_pixels, repeater
from .tiles cimport (
    CACHE_LINE, Arena, Tile, Tiling, band_height, ceil_div, round_up, run_tiles, take
)


cdef enum:
    PIECE_SAMPLES = 1024  # when widened
    DIRECT_PIECE_BYTES = 8192


cdef struct Piece:
    uint8_t* out
    const uint8_t* a
    const uint8_t* b
    Py_ssize_t count
    void* wide_a
    void* wide_b


cdef struct Job


ctypedef void (*Loop)(const Job* job, const Piece* piece) noexcept nogil


cdef struct Job:
    Rows a, b, out
    Arithmetic how
    Loop loop
    bint keep_alpha
    Py_ssize_t piece_pixels


cdef void widen_piece(
    wide_t* values, const void* samples, const Rows* like, Py_ssize_t count
) noexcept nogil:
    widen(values, samples, like, count)


cdef inline void widened_loop(const Job* job, const Piece* piece, wide_t* values) noexcept nogil:
    cdef wide_t* factors = <wide_t*>piece.wide_b
    widen_piece(values, piece.a, &job.a, piece.count)
    widen_piece(factors, piece.b, &job.b, piece.count)
    if wide_t is int64_t:
        exact_products(values, values, factors, piece.count, job.how, False)
    else:
        real_products(values, values, factors, piece.count, <wide_t>job.how.scale)
    if wide_t is double:
        if job.out.kind != FLOAT:
            round_to_integers(values, piece.count, job.how)
    narrow(piece.out, &job.out, values, piece.count)


cdef void any_in_int64(const Job* job, const Piece* piece) noexcept nogil:
    widened_loop(job, piece, <int64_t*>piece.wide_a)


cdef void any_in_float(const Job* job, const Piece* piece) noexcept nogil:
    widened_loop(job, piece, <float*>piece.wide_a)


cdef void any_in_double(const Job* job, const Piece* piece) noexcept nogil:
    widened_loop(job, piece, <double*>piece.wide_a)


cdef void equal_integers(const Job* job, const Piece* p) noexcept nogil:
    """Also uint8 to int16, and uint16 times a uint8 mask."""
    cdef Py_ssize_t i, size = job.a.sample_bytes
    cdef const uint16_t* words = <const uint16_t*>p.b
    if job.a.kind == SIGNED and size == 1:
        exact_products(p.out, <const int8_t*>p.a, <const int8_t*>p.b, p.count, job.how, False)
    elif job.a.kind == SIGNED and size == 2:
        exact_products(p.out, <const int16_t*>p.a, <const int16_t*>p.b, p.count, job.how, False)
    elif job.a.kind == SIGNED:
        exact_products(p.out, <const int32_t*>p.a, <const int32_t*>p.b, p.count, job.how, False)
    elif size == 2:
        if job.b.sample_bytes == 1:
            words = <const uint16_t*>p.wide_b
            for i in range(p.count):
                (<uint16_t*>words)[i] = p.b[i]
        exact_products(p.out, <const uint16_t*>p.a, words, p.count, job.how, False)
    elif job.out.sample_bytes == 2:
        exact_products(p.out, p.a, p.b, p.count, job.how, True)
    elif job.how.divisor:
        blend_bytes(p.out, p.a, p.b, p.count, job.how)
    else:
        exact_products(p.out, p.a, p.b, p.count, job.how, False)


cdef void equal_floats(const Job* job, const Piece* p) noexcept nogil:
    cdef double scale = job.how.scale
    cdef Py_ssize_t done
    cdef Piece rest
    if job.a.sample_bytes == 8:
        real_products(<double*>p.out, <double*>p.a, <double*>p.b, p.count, scale)
    elif job.a.sample_bytes == 4:
        real_products(<float*>p.out, <float*>p.a, <float*>p.b, p.count, <float>scale)
    else:
        done = half_products(p.out, p.a, p.b, 2 * p.count, scale)
        rest = Piece(p.out + done, p.a + done, p.b + done, p.count - done // 2, p.wide_a, p.wide_b)
        if rest.count:
            any_in_float(job, &rest)


cdef void picture_by_gains(const Job* job, const Piece* p) noexcept nogil:
    cdef double scale = job.how.scale
    if job.a.sample_bytes == 1 and job.b.sample_bytes == 4:
        gain_products(p.out, p.a, <const float*>p.b, p.count, scale)
    elif job.a.sample_bytes == 1:
        gain_products(p.out, p.a, <const double*>p.b, p.count, scale)
    elif job.b.sample_bytes == 4:
        gain_products(<uint16_t*>p.out, <const uint16_t*>p.a, <const float*>p.b, p.count, scale)
    else:
        gain_products(<uint16_t*>p.out, <const uint16_t*>p.a, <const double*>p.b, p.count, scale)


cdef inline bint holds(const Rows* rows, Kind kind, Py_ssize_t size) noexcept:
    return rows.kind == kind and rows.sample_bytes == size


cdef Loop choose_loop(const Job* job) noexcept:
    cdef Py_ssize_t size = job.a.sample_bytes
    cdef bint same_b = holds(&job.b, job.a.kind, size), same_out = holds(&job.out, job.a.kind, size)
    if job.out.kind == FLOAT:
        if same_b and same_out:
            return equal_floats
        return any_in_double if job.out.sample_bytes == 8 else any_in_float

    if job.how.shift >= 0 and job.a.kind != FLOAT and job.b.kind != FLOAT:
        same_b |= holds(&job.a, UNSIGNED, 2) and holds(&job.b, UNSIGNED, 1)
        same_out |= holds(&job.a, UNSIGNED, 1) and holds(&job.out, SIGNED, 2)
        # Beyond these scales, rounding could overflow a product of twice the sample's width.
        if job.how.shift <= 8 * size and job.how.divisor < 1 << 8 * min(size, 2):
            if same_b and same_out:
                return equal_integers
        return any_in_int64

    if job.a.kind == UNSIGNED and same_out and job.b.kind == FLOAT and job.b.sample_bytes > 2:
        if job.how.rounding == NEAREST and not job.how.wrap:
            return picture_by_gains
    return any_in_double


cdef inline void restore_alpha(
    uint32_t* out, const whole_pixel_t* a, Py_ssize_t pixels
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(pixels):
        out[x] = out[x] & 0x00FFFFFFU | a[x] & 0xFF000000U


cdef inline uint8_t* carve(Piece* piece, Arena* arena, const Job* job) noexcept nogil:
    """Return the buffer that broadcast factors are spread into."""
    cdef Py_ssize_t wide_bytes = 8 * job.piece_pixels * job.a.lanes
    piece.wide_a = take(arena, wide_bytes)
    piece.wide_b = take(arena, wide_bytes)
    return <uint8_t*>take(arena, wide_bytes)


cdef void multiply_tile(const void* opaque, Tile tile, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef const Rows* b = &job.b
    cdef Piece piece
    cdef uint8_t* spread = carve(&piece, &scratch, job)
    cdef Py_ssize_t x, y, pixels, stop = tile.left + tile.width
    # Factors that do not vary along a row are spread once, over a whole piece.
    cdef Py_ssize_t covers = min(job.piece_pixels, tile.width) if b.width == 1 else 1
    cdef Repeater how = repeater(b.pixel_bytes, covers * job.a.lanes // b.lanes)
    cdef const uint8_t* factors
    cdef const uint8_t* already_spread = NULL

    for y in range(tile.top, tile.top + tile.height):
        x = tile.left
        while x < stop:
            piece.a = pixel_at(&job.a, tile.plane, y, x)
            piece.out = pixel_at(&job.out, tile.plane, y, x)
            pixels = stop - x
            if pixels > job.piece_pixels:  # end on a cache line: split loads cost the most
                pixels = job.piece_pixels - <uintptr_t>piece.a % CACHE_LINE // job.a.pixel_bytes
            piece.count = pixels * job.a.lanes
            factors = pixel_at(
                b, min(tile.plane, b.planes - 1), min(y, b.height - 1), min(x, b.width - 1)
            )
            piece.b = factors if how.times == 1 else spread
            if how.times > 1 and factors != already_spread:
                repeat_pixels(spread, factors, 1 if b.width == 1 else pixels, how)
                already_spread = factors
            job.loop(job, &piece)
            if job.keep_alpha:
                restore_alpha(<uint32_t*>piece.out, <const whole_pixel_t*>piece.a, pixels)
            x += pixels


def run(
    Raster a not None,
    Raster b not None,
    Raster out not None,
    double scale,
    (int, int) exact_scale,
    Rounding rounding,
    bint wrap,
    bint keep_alpha,
    int threads,
):
    """Each dimension of b is a's, or 1. `exact_scale` is (shift, divisor), or (-1, 0) for none.

    `keep_alpha` is for Pillow's four-byte pixels.
    """
    cdef Job job
    job.a, job.b, job.out = a.rows, b.rows, out.rows
    job.how = Arithmetic(scale, exact_scale[0], exact_scale[1], rounding, wrap, 0, 0)
    if job.out.kind != FLOAT:
        job.how.lowest, job.how.highest = lowest(&job.out), highest(&job.out)
    job.loop = choose_loop(&job)
    job.keep_alpha = keep_alpha
    cdef bint direct = job.loop == equal_integers or job.loop == equal_floats
    cdef Py_ssize_t samples = DIRECT_PIECE_BYTES // job.a.sample_bytes if direct else PIECE_SAMPLES
    job.piece_pixels = round_up(ceil_div(samples, job.a.lanes), 64)

    cdef Py_ssize_t width = job.out.width
    if job.out.planes * job.out.height < threads:
        width = ceil_div(width, threads)
    cdef Arena arena = Arena(0, 0)
    cdef Piece piece
    carve(&piece, &arena, &job)
    cdef Tiling tiling = Tiling(band_height(&job.out, width, threads), width, arena.used)
    run_tiles(multiply_tile, &job, &job.out, tiling, threads)
