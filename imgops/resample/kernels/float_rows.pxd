# Between stored samples and the floats that a resize sums: widened, in linear light, and
# premultiplied by alpha, which is the last channel.

from libc.math cimport rint, rintf
from libc.stdint cimport uint8_t

from imgops._core.kernels.convert cimport highest, lowest, narrow, widen
from imgops._core.kernels.raster cimport FLOAT, UNSIGNED, Raster
from imgops._core.kernels.simd cimport VECTOR_BYTES, times_alpha
from imgops._core.kernels.simd.memory cimport load, store

from .srgb cimport from_linear, real_t, to_linear


cdef inline void change_light(real_t[::1] values, Raster like, bint decodes) noexcept nogil:
    cdef real_t white = 1 if like.kind == FLOAT else highest(like), unit = 1 / white
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        if decodes:
            values[i] = to_linear(<real_t>(values[i] * unit))
        else:
            values[i] = from_linear(values[i]) * white


cdef inline void change_light_of_colours(
    real_t[::1] values, real_t[::1] alphas, Raster like, bint has_alpha, bint decodes
) noexcept nogil:
    cdef Py_ssize_t x, channels = like.channels, pixels = values.shape[0] // channels
    if has_alpha:
        for x in range(pixels):
            alphas[x] = values[x * channels + channels - 1]
    change_light(values, like, decodes)
    if has_alpha:
        for x in range(pixels):
            values[x * channels + channels - 1] = alphas[x]


cdef inline void premultiply(real_t[::1] values, Py_ssize_t channels) noexcept nogil:
    cdef Py_ssize_t x, channel, done = 0, pixels = values.shape[0] // channels
    if real_t is float:
        while channels == 4 and done + VECTOR_BYTES // 16 <= pixels:
            store(values, 4 * done, times_alpha(load(values, 4 * done)))
            done += VECTOR_BYTES // 16
    for x in range(done, pixels):
        for channel in range(channels - 1):
            values[x * channels + channel] *= values[x * channels + channels - 1]


cdef inline void unpremultiply(real_t[::1] values, Py_ssize_t channels, Raster like) noexcept nogil:
    """Where the alpha will be stored as 0, so is the colour."""
    cdef real_t alpha, faintest = 0.5
    if like.kind == FLOAT:
        faintest = 2.0 ** -25 if like.sample_bytes == 2 else 0
    cdef bint clamped = like.kind == UNSIGNED, vanishes
    cdef Py_ssize_t x, i, channel
    for x in range(values.shape[0] // channels):
        alpha = values[x * channels + channels - 1]
        vanishes = (alpha <= faintest) & (clamped | (alpha >= -faintest))
        for channel in range(channels - 1):
            i = x * channels + channel
            values[i] = 0 if vanishes else values[i] / alpha


cdef inline void to_floats(
    real_t[::1] values,
    real_t[::1] spare,
    const uint8_t[::1] samples,
    Raster like,
    bint linear,
    bint has_alpha,
) noexcept nogil:
    widen(values, samples, like)
    if linear:
        change_light_of_colours(values, spare, like, has_alpha, True)
    if has_alpha and like.channels == 4:
        premultiply(values, 4)
    elif has_alpha:
        premultiply(values, like.channels)


cdef inline void from_floats(
    uint8_t[::1] samples,
    real_t[::1] values,
    real_t[::1] spare,
    Raster like,
    bint linear,
    bint has_alpha,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef real_t value, low, high
    if has_alpha and like.channels == 4:
        unpremultiply(values, 4, like)
    elif has_alpha:
        unpremultiply(values, like.channels, like)
    if linear:
        change_light_of_colours(values, spare, like, has_alpha, False)
    if like.kind != FLOAT:
        low, high = lowest(like), highest(like)
        for i in range(values.shape[0]):
            value = min(max(values[i], low), high)
            values[i] = rintf(value) if real_t is float else rint(value)
    narrow(samples, like, values)
