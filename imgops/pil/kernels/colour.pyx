"""Pillow's conversions between modes, on its pixels of four bytes."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from imgops._core.kernels.alpha_bytes cimport premultiply_bytes, unpremultiply_bytes
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile
from imgops._core.kernels.views cimport view_as, whole_pixel_t, whole_pixels


cpdef enum Conversion:
    TO_GREY
    FROM_GREY
    TO_HSV
    FROM_HSV
    PREMULTIPLY
    UNPREMULTIPLY


@cython.final
cdef class Convert(Kernel):
    cdef Raster source
    cdef WritableRaster target
    cdef Conversion conversion

    def __init__(
        self, Raster source not None, WritableRaster target not None, Conversion conversion
    ):
        self.source, self.target, self.conversion = source, target, conversion
        self.cover(target)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(4 * tile.width):
                return
            convert_row(
                self.target.writable_row(0, y, tile.left, tile.width),
                self.source.row(0, y, tile.left, tile.width),
                self.conversion,
            )


cdef inline void convert_row(
    uint8_t[::1] target, const uint8_t[::1] source, Conversion conversion
) noexcept nogil:
    cdef const whole_pixel_t[::1] pixels = whole_pixels(source)
    cdef uint32_t[::1] results = view_as[uint32_t](target)
    cdef Py_ssize_t x
    if conversion == TO_GREY:
        for x in range(pixels.shape[0]):
            target[x] = luma(pixels[x])
    elif conversion == FROM_GREY:
        for x in range(source.shape[0]):
            results[x] = source[x] * 0x010101U | 0xFF000000U
    elif conversion == TO_HSV:
        for x in range(pixels.shape[0]):
            results[x] = to_hsv(pixels[x])
    elif conversion == FROM_HSV:
        for x in range(pixels.shape[0]):
            results[x] = from_hsv(pixels[x])
    elif conversion == PREMULTIPLY:
        premultiply_bytes(target, source)
    else:
        unpremultiply_bytes(target, source)


cdef inline int32_t band(uint32_t pixel, int number) noexcept nogil:
    return pixel >> 8 * number & 0xFF


cdef inline uint32_t with_bands(uint32_t pixel, int32_t a, int32_t b, int32_t c) noexcept nogil:
    return pixel & 0xFF000000U | <uint32_t>(a | b << 8 | c << 16)


cdef inline uint8_t luma(uint32_t pixel) noexcept nogil:
    """By the weights of ITU-R BT.601."""
    return 19595 * band(pixel, 0) + 38470 * band(pixel, 1) + 7471 * band(pixel, 2) + 0x8000 >> 16


# These two round to float32 where Pillow does. The tests try every colour.

cdef inline uint32_t to_hsv(uint32_t pixel) noexcept nogil:
    cdef int32_t red = band(pixel, 0), green = band(pixel, 1), blue = band(pixel, 2)
    cdef int32_t value = max(red, green, blue), chroma = value - min(red, green, blue)
    # The colours that follow and precede the greatest, round the wheel. One of them is the least.
    cdef int32_t following = green if red == value else blue if green == value else red
    cdef int32_t preceding = blue if red == value else red if green == value else green
    cdef int32_t start = (4 - 2 * (green == value)) * (red != value), one = 1
    cdef int32_t side = 2 * (following > preceding) - 1
    cdef float lack = <float>(value - max(following, preceding)) / <float>max(chroma, one)
    cdef float turns = (<float>(start + side) - <float>side * lack) / <float>6
    turns += <float>(turns < 0)
    cdef float saturation = <float>chroma / <float>max(value, one)
    return with_bands(pixel, level_of(turns) & -(chroma > 0), level_of(saturation), value)


cdef inline int32_t level_of(float fraction) noexcept nogil:
    """255 times it, rounded down, though the product alone may round up to a whole number."""
    cdef int32_t level = <int32_t>(fraction * <float>255)
    return level - (fraction * <float>256 - <float>level < fraction)


cdef inline uint32_t from_hsv(uint32_t pixel) noexcept nogil:
    cdef int32_t hue = band(pixel, 0), saturation = band(pixel, 1), value = band(pixel, 2)
    cdef int32_t sector = hue * 1543 >> 16  # hue * 6 // 255
    cdef float along = <float>(6 * hue - 255 * sector) / <float>255
    cdef float strength = <float>saturation / <float>255
    cdef double falling = <float>(strength * along), rising = strength * (1.0 - along)
    cdef int32_t least = (value * (255 - saturation) + 128) * 257 >> 16
    cdef int32_t middle = <int32_t>(value * (1.0 - (falling if sector & 1 else rising)) + 0.5)
    # Each third of the wheel is the first, with the colours moved on by one.
    cdef uint32_t colours = middle | value << 8 if sector & 1 else value | middle << 8
    colours |= least << 16
    if sector & 6 == 2:
        colours = colours << 8 | colours >> 16
    elif sector & 6 == 4:
        colours = colours << 16 | colours >> 8
    return pixel & 0xFF000000U | colours & 0xFFFFFF
