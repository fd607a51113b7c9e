"""Pillow's 3-D colour look-up table, which interpolates along red, then green, then blue.

A pixel takes a block of a vector, with a 32-bit lane for each channel. The lane holds two 16-bit
values to interpolate between, so the cube stores each node beside its neighbour along red.
"""

cimport cython
from libc.stdint cimport int16_t, uint8_t, uint32_t

from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add, bit_and, bit_or, clamp_to_bytes, multiply, pair_products, shift_left,
    shift_right, shift_signed, splat, spread_lane, subtract, vec
)
from imgops._core.kernels.simd.memory cimport gather_units, load_up_to, store, store_up_to
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, ceil_div
from imgops._core.kernels.views cimport const_borrow, from_byte


cdef enum:
    NODE_BYTES = 16
    FRACTION_BITS = 6  # of a node's values
    POSITION_BITS = 18  # the fraction of a position in the cube
    WEIGHT_BITS = 15
    RUN = 256  # pixels whose cells are found at a time


ctypedef fused values_t:
    list
    float[::1]


def fill_cube(int16_t[:, :, ::1] cube not None, values_t values, int channels):
    """Fill (node, 4 channels, 2 neighbours), and return whether every value was a number."""
    cdef Py_ssize_t node, channel
    cdef float value
    cdef int16_t level
    if len(values) != cube.shape[0] * channels:
        return False
    for node in range(cube.shape[0]):
        for channel in range(channels):
            if values_t is list:
                item = values[node * channels + channel]
                if not isinstance(item, (float, int)):
                    return False
                value = <double>item
            else:
                value = values[node * channels + channel]
            if value != value:
                return False
            value *= 255 << FRACTION_BITS
            level = <int16_t>min(max(<double>value + (-0.5 if value < 0 else 0.5), -32768), 32767)
            cube[node, channel, 0] = cube[max(node - 1, 0), channel, 1] = level
    return True


@cython.final
cdef class ColourCube(Kernel):
    """With 3 `channels` in the cube, a pixel keeps its fourth byte."""

    cdef Raster source
    cdef WritableRaster target
    cdef const uint8_t[::1] cube
    cdef uint32_t[3] scales, strides
    cdef uint32_t kept
    cdef uint32_t[::1] cells
    cdef vec[::1] weights

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        const uint8_t[::1] cube not None,
        sides,
        int channels,
    ):
        self.source, self.target, self.cube = source, target, cube
        self.scales = [int((side - 1) / 255 * (1 << POSITION_BITS)) for side in sides]
        self.strides = [NODE_BYTES, NODE_BYTES * sides[0], NODE_BYTES * sides[0] * sides[1]]
        self.kept = 0xFF000000U if channels == 3 else 0
        self.cells = allocate[uint32_t](self, RUN)
        self.weights = allocate[vec](self, 3 * RUN * 4 // VECTOR_BYTES)
        self.cover(target)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, run, left, width
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(8 * tile.width):
                return
            for run in range(ceil_div(tile.width, RUN)):
                left, width = tile.left + run * RUN, min(RUN, tile.width - run * RUN)
                self.locate(self.source.row(0, y, left, width))
                self.interpolate(
                    self.target.writable_row(0, y, left, width), self.source.row(0, y, left, width)
                )

    cdef inline void locate(self, const uint8_t[::1] row) noexcept nogil:
        """The weights are negated, since an int16 can hold -1 in this fixed point, but not 1."""
        cdef Py_ssize_t i, axis
        cdef vec pixels, position, cell, fraction
        for i in range(ceil_div(row.shape[0], VECTOR_BYTES)):
            pixels = load_up_to(row, i * VECTOR_BYTES, row.shape[0] - i * VECTOR_BYTES)
            cell = splat(0, 4)
            for axis in range(3):
                position = multiply(
                    bit_and(shift_right(pixels, 8 * axis), splat(0xFF, 4)),
                    splat(self.scales[axis], 4),
                    4,
                )
                cell = add(
                    cell,
                    multiply(shift_right(position, POSITION_BITS), splat(self.strides[axis], 4), 4),
                    4,
                )
                fraction = shift_right(shift_left(position, 32 - POSITION_BITS), 32 - WEIGHT_BITS)
                self.weights[3 * i + axis] = subtract(
                    bit_or(fraction, splat(1 << WEIGHT_BITS, 4)), shift_left(fraction, 16), 4
                )
            store(self.cells, i * VECTOR_BYTES // 4, cell)

    cdef inline void interpolate(self, uint8_t[::1] target, const uint8_t[::1] row) noexcept nogil:
        cdef Py_ssize_t i, x, at, green = self.strides[1], blue = self.strides[2]
        cdef const uint8_t[::1] cube = const_borrow(&self.cube[0], self.cube.shape[0])
        cdef uint32_t[::1] cells = self.cells
        cdef vec[::1] weights = self.weights
        cdef vec[4] colours
        cdef vec[2] faces
        cdef vec reds, kept, kept_bytes = splat(self.kept, 4)
        cdef int lane, face
        for i in range(ceil_div(row.shape[0], VECTOR_BYTES)):
            x = i * VECTOR_BYTES
            for lane in range(4):
                at, reds = x // 4 + lane, spread_lane(weights[3 * i], lane)
                for face in range(2):
                    faces[face] = between(
                        pair_products(nodes(cube, face * blue, cells, at), reds),
                        pair_products(nodes(cube, face * blue + green, cells, at), reds),
                        spread_lane(weights[3 * i + 1], lane),
                    )
                colours[lane] = shift_signed(
                    subtract(
                        splat(1 << WEIGHT_BITS + FRACTION_BITS - 1, 4),
                        between(faces[0], faces[1], spread_lane(weights[3 * i + 2], lane)),
                        4,
                    ),
                    WEIGHT_BITS + FRACTION_BITS,
                )
            kept = bit_and(load_up_to(row, x, row.shape[0] - x), kept_bytes)
            store_up_to(target, x, bit_or(clamp_to_bytes(colours), kept), row.shape[0] - x)


cdef inline vec nodes(
    const uint8_t[::1] cube, Py_ssize_t corner, const uint32_t[::1] cells, Py_ssize_t at
) noexcept nogil:
    """That corner of the cell of every fourth pixel."""
    return gather_units(from_byte(cube, corner), cells, at, 4, 16)


cdef inline vec between(vec near, vec far, vec weights) noexcept nogil:
    """Two negated sums are rounded down to 16 bits, and make a third."""
    cdef vec zero = splat(0, 4)
    cdef vec low = bit_and(shift_right(subtract(zero, near, 4), WEIGHT_BITS), splat(0xFFFF, 4))
    cdef vec high = bit_and(shift_left(subtract(zero, far, 4), 1), splat(0xFFFF0000U, 4))
    return pair_products(bit_or(low, high), weights)
