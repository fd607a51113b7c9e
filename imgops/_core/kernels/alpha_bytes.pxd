# Pillow's 8-bit premultiplied alpha, on its four-byte pixels. It loses precision, and is only for
# the drop-in.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from imgops._core.kernels.simd cimport VECTOR_BYTES, premultiplied
from imgops._core.kernels.simd.memory cimport load_up_to, store_up_to
from imgops._core.kernels.views cimport view_as, whole_pixel_t, whole_pixels


cdef inline void premultiply_bytes(uint8_t[::1] target, const uint8_t[::1] source) noexcept nogil:
    cdef Py_ssize_t left, i = 0
    while i < source.shape[0]:
        left = source.shape[0] - i
        store_up_to(target, i, premultiplied(load_up_to(source, i, left)), left)
        i += VECTOR_BYTES


cdef inline void unpremultiply_bytes(uint8_t[::1] target, const uint8_t[::1] source) noexcept nogil:
    cdef const whole_pixel_t[::1] pixels = whole_pixels(source)
    cdef uint32_t[::1] results = view_as[uint32_t](target)
    cdef uint32_t pixel, straight
    cdef int32_t alpha, colour
    cdef float divisor
    cdef Py_ssize_t x
    cdef int band
    for x in range(results.shape[0]):
        pixel = pixels[x]
        alpha = pixel >> 24
        divisor = alpha | 255 * (alpha == 0)
        straight = pixel & 0xFF000000U
        for band in range(3):
            colour = pixel >> 8 * band & 0xFF
            # Numbers this small divide in float32 without crossing an integer.
            colour = <int32_t>(<float>(255 * colour) / divisor)
            straight |= <uint32_t>min(colour, <int32_t>255) << 8 * band
        results[x] = straight
