"""Pillow's three ways to mix two pictures of bytes: by a number, by alpha, and through a mask."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from imgops._core.kernels.contraction cimport CONTRACTS, contracted
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add_fused_product, add_product, bytes_of_floats, mix_bytes, subtract_reals, vec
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
                lay_over(view_as[uint32_t](row), whole_pixels(below), whole_pixels(above))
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
    uint32_t[::1] row, const whole_pixel_t[::1] below, const whole_pixel_t[::1] above
) noexcept nogil:
    cdef int32_t alpha, coverage, dividend, share, lower, colour
    cdef uint32_t pixel
    cdef Py_ssize_t x
    cdef int shift
    for x in range(row.shape[0]):
        alpha = above[x] >> 24
        coverage = 255 * alpha + <int32_t>(below[x] >> 24) * (255 - alpha)
        # A float gives the quotient or the number below it, and the remainder says which.
        dividend = alpha * (255 * WHOLE)
        share = <int32_t>(<float>dividend / <float>max(coverage, 1) - <float>0.5)
        share += dividend - share * coverage >= max(coverage, 1)
        pixel = <uint32_t>over_255(coverage + 128) << 24
        for shift in range(0, 24, 8):
            lower = below[x] >> shift & 0xFF
            colour = lower * WHOLE + (<int32_t>(above[x] >> shift & 0xFF) - lower) * share
            pixel |= over_255(colour + (128 << 7)) >> 7 << shift
        row[x] = pixel


cdef inline int32_t over_255(int32_t value) noexcept nogil:
    return (value >> 8) + value >> 8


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
