# Gather two neighbouring pixels, a near one and a far one, from each of some offsets, as floats.
#
# A vector holds a `group` of lanes for each offset: one lane for a grey pixel, and at most a block
# of 16 bytes. A pixel with more channels takes several turns.

from libc.stdint cimport uint8_t, uint32_t

from imgops._core.kernels.raster cimport SIGNED, Raster
from imgops._core.kernels.simd cimport VECTOR_BYTES, floats_of_integers, shuffle_blocks, unzip, vec
from imgops._core.kernels.simd.memory cimport gather_units
from imgops._core.kernels.views cimport from_byte


cdef enum:
    BLOCK = 16
    NO_BYTE = 128


cdef enum Gathering:
    APART  # a block of the near pixel's floats, and one of the far pixel's
    ZIPPED  # the floats of both in one unit, for two vectors that are then unzipped
    PACKED  # the integers of both in one unit, for one vector from which shuffles widen them


cdef struct Pair:
    vec near, far


cdef inline void list_orders(uint8_t[:, ::1] orders, Raster like, Py_ssize_t group) noexcept nogil:
    """The shuffles for PACKED. A signed sample goes into the top of its lane: see `packed_gain`."""
    cdef Py_ssize_t side, lane, byte, start, size = like.sample_bytes
    cdef Py_ssize_t lowest = 2 if like.kind == SIGNED else 0
    orders[:] = NO_BYTE
    for side in range(2):
        for lane in range(VECTOR_BYTES // 4):
            start = lane % 4 // group * 4 * group + lane % group * size + side * like.pixel_bytes
            for byte in range(size):
                orders[side, 4 * lane + lowest + byte] = start + byte


cdef inline float packed_gain(Raster like) noexcept nogil:
    return 2.0 ** -16 if like.kind == SIGNED else 1


cdef inline int offsets_per_block(Gathering how, int unit_bytes) noexcept nogil:
    return BLOCK // unit_bytes * (2 if how == ZIPPED else 1)


cdef inline Pair gather_pairs(
    const uint8_t[::1] data,
    const uint32_t[::1] offsets,
    Py_ssize_t at,
    Py_ssize_t pixel_bytes,
    Pair orders,
    Gathering how,
    int unit_bytes,
) noexcept nogil:
    cdef int step = offsets_per_block(how, unit_bytes)
    cdef Pair pair
    pair.near = gather_units(data, offsets, at, step, unit_bytes)
    if how == PACKED:
        pair.far = floats_of_integers(shuffle_blocks(pair.near, orders.far))
        pair.near = floats_of_integers(shuffle_blocks(pair.near, orders.near))
    elif how == ZIPPED:
        pair.far = gather_units(data, offsets, at + step // 2, step, unit_bytes)
        unzip(&pair.near, &pair.far, unit_bytes // 2)
    else:
        pair.far = gather_units(from_byte(data, pixel_bytes), offsets, at, 1, BLOCK)
    return pair
