# Pillow's 8-bit premultiplied alpha, on its four-byte pixels. It loses precision, and is only for
# the drop-in.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from imgops._core.kernels.views cimport view_as, whole_pixel_t, whole_pixels


cdef inline uint32_t scale_even_bytes(uint32_t pixel, uint32_t alpha) noexcept nogil:
    """(byte * alpha + 127) // 255 for bytes 0 and 2 at once."""
    cdef uint32_t both = (pixel & 0x00FF00FFU) * alpha + 0x00800080U
    return (both + (both >> 8 & 0x00FF00FFU)) >> 8 & 0x00FF00FFU


cdef inline void premultiply_bytes(uint8_t[::1] target, const uint8_t[::1] source) noexcept nogil:
    cdef const whole_pixel_t[::1] pixels = whole_pixels(source)
    cdef uint32_t[::1] results = view_as[uint32_t](target)
    cdef uint32_t pixel
    cdef Py_ssize_t x
    for x in range(pixels.shape[0]):
        pixel = pixels[x]
        # An alpha of 255, scaled by the alpha, is the alpha.
        results[x] = (
            scale_even_bytes(pixel, pixel >> 24)
            | scale_even_bytes(pixel >> 8 | 0x00FF0000U, pixel >> 24) << 8
        )


cdef inline void unpremultiply_bytes(uint8_t[::1] target, const uint8_t[::1] source) noexcept nogil:
    cdef const whole_pixel_t[::1] pixels = whole_pixels(source)
    cdef uint32_t[::1] results = view_as[uint32_t](target)
    cdef uint32_t pixel, straight
    cdef int32_t alpha, colour
    cdef Py_ssize_t x
    cdef int band
    for x in range(results.shape[0]):
        pixel = pixels[x]
        alpha = pixel >> 24
        straight = pixel & 0xFF000000U
        for band in range(3):
            colour = pixel >> 8 * band & 0xFF
            # Numbers this small divide in float32 without crossing an integer.
            colour = <int32_t>(<float>(255 * colour) / <float>(alpha if alpha else 255))
            straight |= <uint32_t>min(colour, 255) << 8 * band
        results[x] = straight
