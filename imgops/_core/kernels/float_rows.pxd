# Between stored samples and the floats that a resize or a blur sums: widened, in linear light, and
# premultiplied by alpha, which is the last channel.

from libc.stdint cimport int32_t, uint8_t, uint16_t

from .convert cimport highest, lowest, widen
from .finite cimport in_range, magnitude, store_floats
from .raster cimport FLOAT, UNSIGNED, Raster
from .simd cimport (
    VECTOR_BYTES, bit_and, bytes_of_floats, divide_reals, is_below_reals, multiply_reals,
    pick_below, splat, splat_real, spread_lane, times_alpha, vec
)
from .simd.memory cimport load, load_bytes_as_floats, store
from .srgb cimport from_linear, real_t, to_linear
from .views cimport const_borrow, const_view_as, view_as


ctypedef fused integer_t:  # the bits of one, signed or not
    uint8_t
    uint16_t
    int32_t


ctypedef fused level_t:
    uint8_t
    uint16_t


cdef inline void change_light(
    real_t[::1] values, real_t gain, Raster like, bint decodes
) noexcept nogil:
    cdef real_t white = 1 if like.kind == FLOAT else highest(like), unit = gain / white, value
    cdef bint is_float64 = like.sample_bytes == 8
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        if decodes:
            values[i] = in_range(to_linear(<real_t>(values[i] * unit)), values[i], is_float64)
        else:
            value = in_range(<real_t>(values[i] * gain), values[i], is_float64)
            values[i] = in_range(from_linear(value), value, is_float64) * white


cdef inline Py_ssize_t light_levels(Raster like) noexcept nogil:
    """The length of a table of linear light, or 0 if computing each sample's is the quicker."""
    if like.kind != UNSIGNED or like.sample_bytes > 2:
        return 0
    return highest(like) + 1 if like.nbytes > 8 * highest(like) else 0


cdef inline void tabulate_light(real_t[::1] table, Raster like) noexcept nogil:
    cdef int level
    for level in range(table.shape[0]):
        table[level] = level
    change_light(table, <real_t>1, like, True)


cdef inline void look_up_light(
    real_t[::1] values,
    const level_t[::1] samples,
    const real_t[::1] table,
    Py_ssize_t channels,
    bint has_alpha,
) noexcept nogil:
    cdef Py_ssize_t i, j, done = samples.shape[0] // 8 * 8
    for i in range(done // 8):
        for j in range(8):
            values[8 * i + j] = table[samples[8 * i + j]]
    for i in range(done, samples.shape[0]):
        values[i] = table[samples[i]]
    for i in range(samples.shape[0] // channels if has_alpha else 0):
        values[(i + 1) * channels - 1] = samples[(i + 1) * channels - 1]


cdef inline void change_light_of_colours(
    real_t[::1] values, real_t[::1] alphas, real_t gain, Raster like, bint has_alpha, bint decodes
) noexcept nogil:
    cdef Py_ssize_t x, channels = like.channels, pixels = values.shape[0] // channels
    if has_alpha:
        for x in range(pixels):
            alphas[x] = values[x * channels + channels - 1]
    change_light(values, gain, like, decodes)
    if has_alpha:
        for x in range(pixels):
            values[x * channels + channels - 1] = alphas[x]


cdef inline void premultiply(real_t[::1] values, Py_ssize_t channels, Raster like) noexcept nogil:
    cdef real_t colour, alpha
    cdef bint is_float64 = like.sample_bytes == 8
    cdef Py_ssize_t x, channel, done = 0, pixels = values.shape[0] // channels
    if real_t is float:
        while channels == 4 and done + VECTOR_BYTES // 16 <= pixels:
            store(values, 4 * done, times_alpha(load(values, 4 * done)))
            done += VECTOR_BYTES // 16
    for x in range(done, pixels):
        alpha = values[x * channels + channels - 1]
        for channel in range(channels - 1):
            colour = values[x * channels + channel]
            values[x * channels + channel] = in_range(
                <real_t>(colour * alpha), max(magnitude(colour), magnitude(alpha)), is_float64
            )


cdef inline vec over_alpha(vec pixels, float gain) noexcept nogil:
    """`unpremultiply` for pixels of four float32 that will be stored as unsigned integers."""
    cdef int32_t places[16]
    cdef int lane
    for lane in range(16):
        places[lane] = lane % 4
    cdef vec weights = spread_lane(pixels, 3)
    cdef vec alphas = multiply_reals(weights, splat_real(gain, 4), 4)
    cdef vec colours = bit_and(
        divide_reals(pixels, weights, 4), is_below_reals(splat_real(0.5, 4), alphas, 4)
    )
    return pick_below(load(const_borrow(&places[0], 16), 0), splat(3, 4), colours, alphas, 4)


cdef inline void unpremultiply(
    real_t[::1] values, real_t gain, Py_ssize_t channels, Raster like
) noexcept nogil:
    """Where the alpha will be stored as 0, so is the colour. In colours, the gain cancels out."""
    cdef real_t weight, alpha, faintest = 0.5
    if like.kind == FLOAT:
        faintest = 2.0 ** -25 if like.sample_bytes == 2 else 0
    cdef bint clamped = like.kind == UNSIGNED, is_float64 = like.sample_bytes == 8, vanishes
    cdef Py_ssize_t x, i, channel, done = 0, pixels = values.shape[0] // channels
    if real_t is float:
        while clamped and channels == 4 and done + VECTOR_BYTES // 16 <= pixels:
            store(values, 4 * done, over_alpha(load(values, 4 * done), gain))
            done += VECTOR_BYTES // 16
    for x in range(done, pixels):
        weight = values[x * channels + channels - 1]
        alpha = in_range(<real_t>(weight * gain), weight, is_float64)
        values[x * channels + channels - 1] = alpha
        vanishes = (alpha <= faintest) & (clamped | (alpha >= -faintest))
        for channel in range(channels - 1):
            i = x * channels + channel
            values[i] = 0 if vanishes else in_range(values[i] / weight, values[i], is_float64)


cdef inline void to_floats(
    real_t[::1] values,
    real_t[::1] spare,
    const uint8_t[::1] samples,
    Raster like,
    bint linear,
    const real_t[::1] light,
    bint has_alpha,
) noexcept nogil:
    cdef Py_ssize_t done = 0, lanes = VECTOR_BYTES // 4
    cdef bint is_four_bytes = like.kind == UNSIGNED and like.pixel_bytes == like.channels == 4
    if real_t is float and like.sample_bytes == 1 and not (has_alpha or linear):
        while done + lanes <= samples.shape[0]:
            store(values, done, load_bytes_as_floats(samples, done))
            done += lanes
    elif real_t is float and is_four_bytes and has_alpha and not linear:
        while done + lanes <= samples.shape[0]:
            store(values, done, times_alpha(load_bytes_as_floats(samples, done)))
            done += lanes
    if done == samples.shape[0]:
        return
    values, samples = values[done:], samples[done:]
    if light.shape[0] == 256:
        look_up_light(values, samples, light, like.channels, has_alpha)
    elif light.shape[0] > 256:
        look_up_light(values, const_view_as[uint16_t](samples), light, like.channels, has_alpha)
    else:
        widen(values, samples, like)
        if linear:
            change_light_of_colours(values, spare, <real_t>1, like, has_alpha, True)
    if has_alpha and like.channels == 4:
        premultiply(values, 4, like)
    elif has_alpha:
        premultiply(values, like.channels, like)


cdef inline real_t restore_colours(
    real_t[::1] values,
    real_t[::1] spare,
    real_t gain,
    Raster source,
    Raster target,
    bint linear,
    bint has_alpha,
) noexcept nogil:
    """Unpremultiply, and encode linear light as sRGB. Return the gain that is left to apply."""
    if has_alpha:
        if target.channels == 4:
            unpremultiply(values, gain, 4, target)
        else:
            unpremultiply(values, gain, target.channels, target)
        gain = 1
    if linear:
        change_light_of_colours(values, spare, gain, source, has_alpha, False)
        gain = 1
    return gain


cdef inline void store_integers(
    integer_t[::1] samples, Raster like, const real_t[::1] values, real_t gain, bint truncates
) noexcept nogil:
    # Floats this large are whole, so adding it rounds, on CPUs that have no instruction for that.
    cdef real_t rounder = 0 if truncates else 1.5 * 2.0 ** (23 if real_t is float else 52)
    cdef real_t value, low = lowest(like), high = highest(like)
    cdef vec four[4]
    cdef Py_ssize_t i, done = 0
    if real_t is float and integer_t is uint8_t:  # which is then unsigned
        while done + VECTOR_BYTES <= samples.shape[0]:
            for i in range(4):
                four[i] = multiply_reals(
                    load(values, done + i * VECTOR_BYTES // 4), splat_real(gain, 4), 4
                )
            store(samples, done, bytes_of_floats(four, truncates))
            done += VECTOR_BYTES
    for i in range(done, samples.shape[0]):
        value = min(max(values[i] * gain, low), high)
        samples[i] = <integer_t><int32_t>(value + rounder - rounder)


cdef inline void store_reals(
    uint8_t[::1] samples, Raster like, real_t[::1] values, real_t gain
) noexcept nogil:
    """Store the values times the gain, rounded and clamped. An integer type cannot take NaN."""
    if like.kind == FLOAT:
        store_floats(samples, like, values, gain)
    elif like.sample_bytes == 1:
        store_integers(samples, like, values, gain, False)
    elif like.sample_bytes == 2:
        store_integers(view_as[uint16_t](samples), like, values, gain, False)
    elif real_t is double:
        store_integers(view_as[int32_t](samples), like, values, gain, False)
