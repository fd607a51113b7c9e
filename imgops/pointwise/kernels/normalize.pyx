"""(sample * scale - mean) / std, a piece of a row at a time, into another order of channels."""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.convert cimport narrow, widen
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    HAS_SHUFFLES, VECTOR_BYTES, add, floats_of_integers, multiply_reals, shuffle_blocks, splat,
    splat_real, subtract_reals, vec
)
from imgops._core.kernels.simd.memory cimport gather_units, load, store, store_halves
from imgops._core.kernels.srgb cimport real_t
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, even_part
from imgops._core.kernels.views cimport borrow, const_borrow, const_view_as, from_byte, view_as


ctypedef fused bits_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef enum:
    PIECE_SAMPLES = 1024
    LANES = VECTOR_BYTES // 4
    FEWEST_FOR_SHUFFLES = 2 * LANES + 24  # so that no block of 16 bytes is read past either end
    NO_BYTES = 0x808080


cdef struct Lane:  # one channel of some pixels
    Py_ssize_t first, step


cdef inline void copy_every(
    bits_t[::1] target, Lane to, const bits_t[::1] source, Lane at, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[to.first + i * to.step] = source[at.first + i * at.step]


cdef inline void copy_channel(
    bits_t[::1] target, Lane to, const bits_t[::1] source, Lane at, Py_ssize_t count
) noexcept nogil:
    """A constant step vectorises."""
    if to.step == 1 and at.step == 3:
        copy_every(target, Lane(0, 1), source, Lane(at.first, 3), count)
    elif to.step == 1 and at.step == 4:
        copy_every(target, Lane(0, 1), source, Lane(at.first, 4), count)
    else:
        copy_every(target, to, source, at, count)


@cython.final
cdef class Normalize(Kernel):
    """Each raster has its channels either in its pixels or in neighbouring planes."""

    cdef Raster source
    cdef WritableRaster target
    cdef Py_ssize_t channels, piece_pixels
    cdef int work_bytes
    cdef double scale
    cdef uint8_t[::1] means, gains  # for each channel, or for each sample of an interleaved piece
    cdef uint8_t[::1] picked, values
    cdef bint shuffles  # bytes go from their pixels to the target in registers
    cdef uint32_t[::1] block_starts, order

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        double scale,
        list means not None,
        list stds not None,
        int work_bytes,
    ):
        self.source, self.target, self.scale, self.work_bytes = source, target, scale, work_bytes
        self.channels = len(means)
        self.piece_pixels = even_part(target.width, PIECE_SAMPLES // target.channels)
        cdef Py_ssize_t i, samples = self.piece_pixels * target.channels
        cdef Py_ssize_t count = samples if target.channels > 1 else self.channels
        self.means = allocate[uint8_t](self, count * work_bytes)
        self.gains = allocate[uint8_t](self, count * work_bytes)
        for i in range(count):
            if work_bytes == 4:
                view_as[float](self.means)[i] = means[i % self.channels]
                view_as[float](self.gains)[i] = 1 / <double>stds[i % self.channels]
            else:
                view_as[double](self.means)[i] = means[i % self.channels]
                view_as[double](self.gains)[i] = stds[i % self.channels]
        self.picked = allocate[uint8_t](self, samples * source.sample_bytes)
        self.values = allocate[uint8_t](self, samples * work_bytes)
        cdef Py_ssize_t step = source.channels if target.channels == 1 else 1
        self.shuffles = HAS_SHUFFLES and source.sample_bytes == 1 and work_bytes == 4 and step <= 4
        self.shuffles &= target.channels in (1, source.channels)
        self.block_starts = allocate[uint32_t](self, LANES)
        self.order = allocate[uint32_t](self, LANES)
        for i in range(<int>LANES):
            self.block_starts[i], self.order[i] = 4 * i * step, NO_BYTES * 256u + i % 4 * step
        cdef Py_ssize_t pictures = target.planes * target.channels // self.channels
        self.cover(Raster((pictures, target.height, target.width, self.channels), target.dtype))

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t y, part, stop = tile.left + tile.width
        cdef Tile piece = tile
        for y in range(tile.top, tile.top + tile.height):
            piece.top, piece.left = y, tile.left
            while piece.left < stop:
                piece.width = min(self.piece_pixels, stop - piece.left)
                if self.watch.interrupted(piece.width * self.channels):
                    return
                for part in range(self.channels if self.target.channels == 1 else 1):
                    if self.work_bytes == 4:
                        self.normalize(piece, part, <float>0)
                    else:
                        self.normalize(piece, part, <double>0)
                piece.left += piece.width

    cdef inline void normalize(self, Tile piece, Py_ssize_t first, real_t _) noexcept nogil:
        """Fill the piece of the target's plane that starts with this channel."""
        cdef Py_ssize_t i, together = self.target.channels, count = piece.width * together
        cdef Py_ssize_t plane = piece.plane if together > 1 else piece.plane * self.channels + first
        cdef uint8_t[::1] row = self.target.writable_row(plane, piece.top, piece.left, piece.width)
        cdef real_t[::1] values = borrow(<real_t*>&self.values[0], count)
        cdef real_t[::1] means = view_as[real_t](self.means), gains = view_as[real_t](self.gains)
        cdef real_t scale = self.scale, mean = means[first], gain = gains[first]
        if self.shuffles and count >= FEWEST_FOR_SHUFFLES:
            if self.target.sample_bytes == 2:
                self.normalize_bytes(row, self.row_with(piece, first), first, count, 2)
            else:
                self.normalize_bytes(row, self.row_with(piece, first), first, count, 4)
            return
        widen(values, self.samples_for(piece, first), self.source)
        if together > 1:
            for i in range(count):
                values[i] = standardized(values[i], scale, means[i], gains[i])
        else:
            for i in range(count):
                values[i] = standardized(values[i], scale, mean, gain)
        narrow(row, self.target, values)

    cdef inline void normalize_bytes(
        self,
        uint8_t[::1] row,
        const uint8_t[::1] samples,
        Py_ssize_t first,
        Py_ssize_t count,
        int size,
    ) noexcept nogil:
        """Of each block of 16 bytes, four count. In a row's second half they are its last."""
        cdef const float[::1] means = view_as[float](self.means), gains = view_as[float](self.gains)
        cdef const uint32_t[::1] starts = self.block_starts
        cdef Py_ssize_t half, x = 0, step = starts[1] // 4, early = 0
        cdef Py_ssize_t band = first * self.source.band_step if step > 1 else 0
        cdef bint is_interleaved = self.target.channels > 1
        cdef vec values, order, scale = splat_real(self.scale, 4)
        cdef vec mean = splat_real(means[first], 4), gain = splat_real(gains[first], 4)
        for half in range(1, 3):
            order = add(load(self.order, 0), splat(band + early, 4), 4)
            while x < count * half // 2:
                x = min(x, count - LANES)
                if is_interleaved:
                    mean, gain = load(means, x), load(gains, x)
                values = gather_units(from_byte(samples, x * step - early), starts, 0, 1, 16)
                values = multiply_reals(floats_of_integers(shuffle_blocks(values, order)), scale, 4)
                values = multiply_reals(subtract_reals(values, mean, 4), gain, 4)
                if size == 2:
                    store_halves(view_as[uint16_t](row), x, values)
                else:
                    store(row, 4 * x, values)
                x += LANES
            early = 16 - 4 * step

    cdef inline const uint8_t[::1] samples_for(self, Tile piece, Py_ssize_t first) noexcept nogil:
        """In the target's order."""
        cdef Py_ssize_t band, size = self.source.sample_bytes, together = self.target.channels
        cdef const uint8_t[::1] row = self.row_with(piece, first)
        cdef Lane to, at
        if self.source.channels == together:
            return row
        for band in range(together):
            row = self.row_with(piece, first + band)
            to, at = Lane(band, together), Lane(0, self.source.channels)
            if self.source.channels > 1:
                at.first = (first + band) * self.source.band_step
            if size == 1:
                copy_channel(self.picked, to, row, at, piece.width)
            elif size == 2:
                copy_as(self.picked, to, row, at, piece.width, <uint16_t>0)
            elif size == 4:
                copy_as(self.picked, to, row, at, piece.width, <uint32_t>0)
            else:
                copy_as(self.picked, to, row, at, piece.width, <uint64_t>0)
        return const_borrow(&self.picked[0], piece.width * together * size)

    cdef inline const uint8_t[::1] row_with(self, Tile piece, Py_ssize_t channel) noexcept nogil:
        cdef Py_ssize_t plane = piece.plane
        if self.source.channels == 1:
            plane = plane * self.channels + channel
        return self.source.row(plane, piece.top, piece.left, piece.width)


cdef inline void copy_as(
    uint8_t[::1] target, Lane to, const uint8_t[::1] source, Lane at, Py_ssize_t count, bits_t _
) noexcept nogil:
    copy_channel(view_as[bits_t](target), to, const_view_as[bits_t](source), at, count)


cdef inline real_t standardized(
    real_t value, real_t scale, real_t mean, real_t gain
) noexcept nogil:
    """In float32 the gain is 1 / std, since dividing is slow. In float64 it is the std itself."""
    return (value * scale - mean) * gain if real_t is float else (value * scale - mean) / gain
