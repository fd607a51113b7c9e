from libc.stdint cimport uint32_t

from .views cimport whole_pixel_t


cdef inline void copy_alpha(uint32_t[::1] target, const whole_pixel_t[::1] source) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(target.shape[0]):
        target[x] = target[x] & 0x00FFFFFFU | source[x] & 0xFF000000U
