"""Pillow's three ways to mix two pictures of bytes: by a number, by alpha, and through a mask."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t

from imgops._core.kernels.contraction cimport CONTRACTS, contracted
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, add_fused_product, add_product, bit_and, bit_or, bit_xor, bytes_of_floats,
    divide_reals, floats_of_integers, integers_of_floats, is_less, maximum, mix_bytes, multiply,
    multiply_reals, pair_products, shift_left, shift_right, splat, splat_real, subtract,
    subtract_reals, vec
)
from imgops._core.kernels.simd.memory cimport (
    load, load_bytes_as_floats, load_once, load_up_to, prefetch, store, store_up_to
)
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, ceil_div, even_part
from imgops._core.kernels.views cimport bytes_of, whole_pixel_t, whole_pixels


cdef enum:
    WIDEST_PANEL = 4096
    RUN = 32  # vectors of a composite, which stay in the first cache between its two loops
    WHOLE = 255 << 7  # the weight that the two colours of a composite share


@cython.final
cdef class Blend(Kernel):
    """below + share * (above - below). If `share` is None, above goes over below by its alpha."""

    cdef Raster below, above
    cdef WritableRaster target
    cdef bint by_alpha
    cdef float share

    def __init__(
        self, Raster below not None, Raster above not None, WritableRaster target not None, share
    ):
        self.below, self.above, self.target = below, above, target
        self.by_alpha, self.share = share is None, share or 0
        self.cover(target)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y
        cdef const uint8_t[::1] below = self.below.row(0, 0, 0, 1), above = below
        cdef uint8_t[::1] row = self.target.writable_row(0, 0, 0, 1)
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(4 * tile.width):
                return
            row = self.target.writable_row(0, y, tile.left, tile.width)
            below = self.below.row(0, y, tile.left, tile.width)
            above = self.above.row(0, y, tile.left, tile.width)
            if self.by_alpha:
                lay_over(row, below, above)
            else:
                blend(row, below, above, self.share)


cdef inline void blend(
    uint8_t[::1] row, const uint8_t[::1] below, const uint8_t[::1] above, float share
) noexcept nogil:
    cdef Py_ssize_t i, x, done = 0
    cdef vec start, change
    cdef vec four[4]
    cdef float level
    while done + VECTOR_BYTES <= row.shape[0]:
        for i in range(4):
            x = done + i * VECTOR_BYTES // 4
            start = load_bytes_as_floats(below, x)
            change = subtract_reals(load_bytes_as_floats(above, x), start, 4)
            if CONTRACTS:
                four[i] = add_fused_product(start, change, share)
            else:
                four[i] = add_product(start, change, &share, 4)
        store(row, done, bytes_of_floats(four, True))
        done += VECTOR_BYTES
    for x in range(done, row.shape[0]):
        level = contracted(share, <float>(above[x] - below[x]), <float>below[x])
        row[x] = <uint8_t>min(max(level, 0), 255)


cdef inline void lay_over(
    uint8_t[::1] row, const uint8_t[::1] below, const uint8_t[::1] above
) noexcept nogil:
    """The row first gets the new alphas, and the share of the colours that comes from above.

    In one loop, each vector would wait for its division.
    """
    cdef Py_ssize_t x, i, whole = row.shape[0] // VECTOR_BYTES, left = row.shape[0] % VECTOR_BYTES
    cdef Py_ssize_t start = 0, stop
    cdef vec lower, upper
    while start < whole:
        stop = min(start + RUN, whole)
        for i in range(start, stop):
            x = i * VECTOR_BYTES
            store(row, x, alphas_and_shares(load(below, x), load(above, x)))
        for i in range(start, stop):
            x = i * VECTOR_BYTES
            prefetch(below, x + RUN * VECTOR_BYTES)
            prefetch(above, x + RUN * VECTOR_BYTES)
            prefetch(row, x + RUN * VECTOR_BYTES)
            store(row, x, over(load_once(below, x), load_once(above, x), load_once(row, x)))
        start = stop
    if left:
        x = whole * VECTOR_BYTES
        lower, upper = load_up_to(below, x, left), load_up_to(above, x, left)
        store_up_to(row, x, over(lower, upper, alphas_and_shares(lower, upper)), left)


cdef inline vec alphas_and_shares(vec lower, vec upper) noexcept nogil:
    cdef vec alpha = shift_right(upper, 24), opaque = splat(255, 4)
    cdef vec clear = multiply(bit_xor(alpha, opaque), bit_xor(shift_right(lower, 24), opaque), 2)
    cdef vec coverage = maximum(subtract(splat(255 * 255, 4), clear, 4), splat(1, 4), 4)
    cdef vec share = share_of(alpha, coverage)
    alpha = add(coverage, splat(128, 4), 4)
    alpha = bit_and(shift_left(add(alpha, shift_right(alpha, 8), 4), 16), splat(0xFF000000U, 4))
    return bit_or(alpha, share)


cdef inline vec over(vec lower, vec upper, vec alpha_and_share) noexcept nogil:
    cdef vec low_bytes = splat(0xFF, 2), low_words = splat(0xFFFF, 4)
    cdef vec high_words = splat(0xFFFF0000U, 4), share = bit_and(alpha_and_share, low_words)
    cdef vec shares = bit_or(share, subtract(splat(WHOLE << 16, 4), shift_left(share, 16), 4))
    # The low word of a lane is from above, and the high one from below.
    cdef vec reds_and_greens = bit_or(bit_and(upper, low_words), shift_left(lower, 16))
    cdef vec blues = bit_or(shift_right(upper, 16), bit_and(lower, high_words))
    cdef vec red = mixed(bit_and(reds_and_greens, low_bytes), shares)
    cdef vec green = mixed(bit_and(shift_right(reds_and_greens, 8), low_bytes), shares)
    cdef vec blue = mixed(bit_and(blues, low_bytes), shares)
    cdef vec alpha = bit_and(alpha_and_share, splat(0xFF000000U, 4))
    return bit_or(
        bit_or(shift_right(red, 15), bit_and(shift_right(green, 7), splat(0xFF00, 4))),
        bit_or(bit_and(add(blue, blue, 4), splat(0xFF0000, 4)), alpha),
    )


cdef inline vec share_of(vec alpha, vec coverage) noexcept nogil:
    """alpha * 255 * WHOLE // coverage. A float gives that or one more, and a product says which."""
    cdef vec dividend = multiply_reals(floats_of_integers(alpha), splat_real(255 * WHOLE, 4), 4)
    cdef vec share = integers_of_floats(divide_reals(dividend, floats_of_integers(coverage), 4))
    return add(share, is_less(integers_of_floats(dividend), multiply(share, coverage, 4), 4), 4)


cdef inline vec mixed(vec pairs, vec shares) noexcept nogil:
    """With 15 fractional bits."""
    cdef vec total = add(pair_products(pairs, shares), splat(128 << 7, 4), 4)
    return add(total, shift_right(total, 8), 4)


@cython.final
cdef class Paste(Kernel):
    """Mix the source into the target, with its corner at (left, top), which may lie outside.

    The mask's last channel is the source's share. If it `is_binary`, any but 0 is the whole.
    """

    cdef Raster source, mask
    cdef WritableRaster target
    cdef Py_ssize_t left, top
    cdef bint is_binary
    cdef uint32_t[::1] shares  # for each byte of a row

    def __init__(
        self,
        Raster source not None,
        Raster mask not None,
        WritableRaster target not None,
        Py_ssize_t left,
        Py_ssize_t top,
        bint is_binary,
    ):
        self.source, self.mask, self.target = source, mask, target
        self.left, self.top, self.is_binary = left, top, is_binary
        self.shares = allocate[uint32_t](self, WIDEST_PANEL)
        self.cover(source, even_part(source.width, WIDEST_PANEL))

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, left = max(tile.left, -self.left)
        cdef Py_ssize_t width = min(tile.left + tile.width, self.target.width - self.left) - left
        cdef Py_ssize_t bottom = min(tile.top + tile.height, self.target.height - self.top)
        for y in range(max(tile.top, -self.top), bottom if width > 0 else 0):
            if self.watch.interrupted(4 * width):
                return
            self.spread(self.mask.row(0, y, left, width), width)
            mix(
                self.target.writable_row(0, self.top + y, self.left + left, width),
                self.source.row(0, y, left, width),
                bytes_of(self.shares),
            )

    cdef inline void spread(self, const uint8_t[::1] mask, Py_ssize_t width) noexcept nogil:
        cdef uint32_t[::1] quads = self.shares
        cdef uint8_t[::1] singles = bytes_of(self.shares)
        cdef const whole_pixel_t[::1] pixels = whole_pixels(mask)
        cdef uint8_t least = 255 * self.is_binary  # of a share that is not 0
        cdef Py_ssize_t x
        if self.source.pixel_bytes == 4 and self.mask.pixel_bytes == 4:
            for x in range(width):
                quads[x] = (pixels[x] >> 24) * 0x01010101U
        elif self.source.pixel_bytes == 4:
            for x in range(width):
                quads[x] = <uint8_t>(mask[x] | least if mask[x] else 0) * 0x01010101U
        elif self.mask.pixel_bytes == 4:
            for x in range(width):
                singles[x] = pixels[x] >> 24
        else:
            for x in range(width):
                singles[x] = mask[x] | least if mask[x] else 0


cdef inline void mix(
    uint8_t[::1] row, const uint8_t[::1] source, const uint8_t[::1] shares
) noexcept nogil:
    cdef Py_ssize_t i, x, left
    for i in range(ceil_div(row.shape[0], VECTOR_BYTES)):
        x, left = i * VECTOR_BYTES, row.shape[0] - i * VECTOR_BYTES
        store_up_to(
            row,
            x,
            mix_bytes(
                load_up_to(row, x, left), load_up_to(source, x, left), load_up_to(shares, x, left)
            ),
            left,
        )
