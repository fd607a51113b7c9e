"""Pillow's three ways to mix two pictures of bytes: by a number, by alpha, and through a mask."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from imgops._core.kernels.contraction cimport CONTRACTS, contracted
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, add_fused_product, add_product, bit_and, bit_or, bytes_of_floats, mix_bytes,
    pair_products, shift_left, shift_right, splat, subtract, subtract_reals, vec, with_byte
)
from imgops._core.kernels.simd.memory cimport load_bytes_as_floats, load_up_to, store, store_up_to
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, ceil_div, even_part
from imgops._core.kernels.views cimport bytes_of, view_as, whole_pixel_t, whole_pixels


cdef enum:
    WIDEST_PANEL = 4096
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
    """The row first gets the new alphas, and the share of the colours that comes from above."""
    cdef const whole_pixel_t[::1] lowers = whole_pixels(below), uppers = whole_pixels(above)
    cdef uint32_t[::1] results = view_as[uint32_t](row)
    cdef int32_t alpha, coverage, share, one = 1
    cdef Py_ssize_t i, x, left
    cdef vec lower, upper, shares, colour, pixels
    cdef int band
    for x in range(results.shape[0]):
        alpha = uppers[x] >> 24
        coverage = max(255 * alpha + <int32_t>(lowers[x] >> 24) * (255 - alpha), one)
        # A float gives the quotient or the number below it, and the remainder says which.
        share = <int32_t>(<float>alpha * <float>(255 * WHOLE) / <float>coverage - <float>0.5)
        share += <int32_t>(alpha * (255 * WHOLE) - share * coverage) >= coverage
        results[x] = share | <uint32_t>(coverage + 128) * 257 >> 16 << 24
    for i in range(ceil_div(row.shape[0], VECTOR_BYTES)):
        x, left = i * VECTOR_BYTES, row.shape[0] - i * VECTOR_BYTES
        lower, upper = load_up_to(below, x, left), load_up_to(above, x, left)
        pixels = load_up_to(row, x, left)
        shares = bit_and(pixels, splat(0xFFFF, 4))
        shares = bit_or(shares, subtract(splat(WHOLE << 16, 4), shift_left(pixels, 16), 4))
        pixels = bit_and(pixels, splat(0xFF000000U, 4))
        for band in range(3):
            colour = with_byte(with_byte(splat(0, 4), 0, upper, band), 2, lower, band)
            colour = add(pair_products(colour, shares), splat(128 << 7, 4), 4)
            colour = shift_right(add(colour, shift_right(colour, 8), 4), 15)
            pixels = bit_or(pixels, shift_left(colour, 8 * band))
        store_up_to(row, x, pixels, left)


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
