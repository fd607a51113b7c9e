# Padded rows of a picture as floats or in fixed point, and rows of floats back into a picture.

cimport cython
from libc.stdint cimport int16_t, uint8_t, uint64_t
from libc.string cimport memcpy

from imgops._core.kernels.borders cimport (
    FILL, Border, BorderMode, Extent, Stretch, extent_under, next_stretch, pad_row,
    repeat_first_pixel,
)
from imgops._core.kernels.convert cimport narrow, widen
from imgops._core.kernels.float_rows cimport (
    light_levels, restore_colours, store_reals, tabulate_light, to_floats
)
from imgops._core.kernels.raster cimport FLOAT, Raster, WritableRaster
from imgops._core.kernels.srgb cimport real_t
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate
from imgops._core.kernels.views cimport borrow, const_borrow, const_view_as, copy, view_as
from imgops._core.kernels.weighted_pairs cimport divide_pairs, make_pairs
from imgops.convolve.kernels.weighted_sums cimport work_t


@cython.internal
cdef class RealKernel(Kernel):
    """Its sums start from samples times `scale`, a power of two that suits their range.

    A volume takes two kernels. The first leaves its sums as they are, for the second to go on with.
    To omit NaN it sums pairs (weighted_pairs.pxd), and so has twice the picture's `channels`.
    """

    cdef Raster source, original
    cdef bint is_first, is_last
    cdef WritableRaster target
    cdef Border border
    cdef bint has_alpha, linear, omits_nan
    cdef double scale
    cdef Py_ssize_t channels, work_bytes
    cdef uint8_t[::1] light, spare, unpaired, fill_pixel

    cdef void describe(self, job, Py_ssize_t work_bytes):
        cdef (BorderMode, uint64_t) border = job.border
        self.source, self.target, self.border = job.source, job.target, Border(border[0], border[1])
        self.has_alpha, self.linear, self.is_last = job.alpha, job.linear, job.is_last
        self.is_first, self.original = job.original is None, job.original or job.source
        self.omits_nan, self.work_bytes = job.omits_nan, work_bytes
        self.channels = self.original.channels * (1 + self.omits_nan)

    cdef void prepare_rows(self, Py_ssize_t widest, double scale):
        cdef Py_ssize_t i, size = self.original.sample_bytes
        cdef Py_ssize_t levels = light_levels(self.original) if self.linear else 0
        cdef uint8_t[::1] fill = allocate[uint8_t](self, self.original.pixel_bytes)
        self.scale = scale
        self.light = allocate[uint8_t](self, max(levels, 1) * self.work_bytes)
        self.spare = allocate[uint8_t](self, widest * self.work_bytes)
        if self.omits_nan:
            self.unpaired = allocate[uint8_t](self, widest * self.channels // 2 * self.work_bytes)
        self.fill_pixel = allocate[uint8_t](self, self.channels * self.work_bytes)
        for i in range(self.original.channels):
            memcpy(&fill[i * size], &self.border.fill, size)
        if self.work_bytes == 2:
            convert(self, <int16_t*>&self.fill_pixel[0], &fill[0], 1)
        elif self.work_bytes == 4:
            tabulate_light(borrow(<float*>&self.light[0], levels), self.original)
            convert(self, <float*>&self.fill_pixel[0], &fill[0], 1)
        else:
            tabulate_light(borrow(<double*>&self.light[0], levels), self.original)
            convert(self, <double*>&self.fill_pixel[0], &fill[0], 1)


cdef void convert(
    RealKernel kernel, work_t* start, const uint8_t* stored, Py_ssize_t pixels
) noexcept nogil:
    """It takes addresses, since views are slow to pass to a function that is not inline."""
    cdef work_t[::1] values = borrow(start, pixels * kernel.channels)
    cdef const uint8_t[::1] samples = const_borrow(stored, pixels * kernel.original.pixel_bytes)
    cdef Py_ssize_t i
    cdef int16_t scale
    if work_t is int16_t:
        scale = <int16_t>kernel.scale
        for i in range(values.shape[0]):
            values[i] = samples[i] * scale
    else:
        convert_to_floats(kernel, values, samples)


cdef inline void convert_to_floats(
    RealKernel kernel, real_t[::1] values, const uint8_t[::1] samples
) noexcept nogil:
    cdef Py_ssize_t i
    cdef real_t scale = kernel.scale
    cdef real_t[::1] room = borrow(&values[0], values.shape[0])
    if kernel.omits_nan:
        room = borrow(<real_t*>&kernel.unpaired[0], values.shape[0] // 2)
    cdef const real_t[::1] reals = borrow(&room[0], room.shape[0])
    if (
        scale != 1
        and kernel.original.kind == FLOAT
        and kernel.original.sample_bytes == sizeof(real_t)
        and not (kernel.has_alpha or kernel.linear)
    ):
        reals = const_view_as[real_t](samples)
    else:
        to_floats(
            room, view_as[real_t](kernel.spare), samples, kernel.original, kernel.linear,
            view_as[real_t](kernel.light), kernel.has_alpha,
        )
    if kernel.omits_nan:
        make_pairs(values, reals, scale, kernel.original.channels, kernel.has_alpha)
    elif scale != 1:
        for i in range(values.shape[0]):
            values[i] = reals[i] * scale


cdef inline void read_row(
    RealKernel kernel, work_t[::1] row, Py_ssize_t plane, Py_ssize_t y, Extent extent
) noexcept nogil:
    """Fill the part of an extent that is read. `y` is within the picture, or FILL."""
    cdef Py_ssize_t at, x = extent.read_from, channels = kernel.channels
    cdef const uint8_t[::1] samples = kernel.source.row(0, 0, 0, 1)
    cdef Stretch stretch
    if y == FILL:
        at = (x - extent.start) * channels
        copy(row[at:], const_view_as[work_t](kernel.fill_pixel))
        repeat_first_pixel(row[at:(extent.read_to - extent.start) * channels], channels)
        return
    while x < extent.read_to:
        stretch = next_stretch(x, extent.read_to, kernel.source.width, kernel.border.mode)
        at = (x - extent.start) * channels
        <void>&row[at + stretch.count * channels - 1]
        samples = kernel.source.row(plane, y, stretch.first, stretch.count)
        if kernel.is_first:
            convert(kernel, &row[at], &samples[0], stretch.count)
        else:
            copy(borrow(&row[at], stretch.count * channels), const_view_as[work_t](samples))
        x += stretch.count


cdef inline real_t restore_row(
    RealKernel kernel, real_t[::1] values, real_t gain
) noexcept nogil:
    return restore_colours(
        values, view_as[real_t](kernel.spare), gain, kernel.original, kernel.target, kernel.linear,
        kernel.has_alpha,
    )


cdef inline void write_row(
    RealKernel kernel, Tile tile, Py_ssize_t y, real_t[::1] values, real_t gain
) noexcept nogil:
    """In an integer, NaN becomes 0."""
    cdef Py_ssize_t i
    if kernel.original.kind == FLOAT and kernel.target.kind != FLOAT:
        for i in range(values.shape[0]):
            values[i] = values[i] if values[i] == values[i] else 0
    cdef uint8_t[::1] samples = kernel.target.writable_row(tile.plane, y, tile.left, tile.width)
    store_reals(samples, kernel.target, values, gain)


cdef void write_quotients(
    RealKernel kernel, Tile tile, Py_ssize_t y, const real_t[::1] pairs
) noexcept nogil:
    cdef real_t[::1] values = view_as[real_t](kernel.unpaired)[:pairs.shape[0] // 2]
    divide_pairs(values, pairs, <real_t>0, <real_t>1, kernel.original.channels, kernel.has_alpha)
    write_row(kernel, tile, y, values, restore_row(kernel, values, <real_t>1))


cdef inline void cast_row(
    RealKernel kernel, Tile tile, Py_ssize_t y, const real_t[::1] values
) noexcept nogil:
    """As C does, so an integer is truncated and wraps."""
    cdef uint8_t[::1] samples = kernel.target.writable_row(tile.plane, y, tile.left, tile.width)
    cdef float[::1] singles = view_as[float](samples)
    cdef Py_ssize_t i
    if kernel.target.kind != FLOAT or kernel.target.sample_bytes != 4:
        narrow(samples, kernel.target, values)
        return
    for i in range(singles.shape[0]):
        singles[i] = <float>values[i]
