"""The exactly rounded mean of 8-bit or 16-bit integers, in a time that the window does not affect.

The sum of each column runs down the picture. Along a row, a window's sum is the difference of two
prefix sums, which may wrap round.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.borders cimport (
    FILL, Border, BorderMode, Extent, Stretch, border_index, extent_under, next_stretch, pad_row
)
from imgops._core.kernels.raster cimport SIGNED, Raster, WritableRaster
from imgops._core.kernels.simd cimport VECTOR_BYTES, add, splat, subtract, vec
from imgops._core.kernels.simd.memory cimport load, store
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, even_part
from imgops._core.kernels.views cimport borrow, clear, const_view_as, view_as

from .window_sums cimport add_runs, sum_runs


ctypedef fused sample_t:  # a signed one is made unsigned, by flipping its top bit
    uint8_t
    uint16_t


ctypedef fused total_t:
    uint16_t
    uint32_t


cdef enum:
    PANEL_BYTES = 8192  # a panel's few rows of sums then stay in the first cache
    STRIDE = 16  # pixels between the terms of a prefix sum, or twice that for the smallest pixels


@cython.final
cdef class IntegerMean(Kernel):
    cdef Raster source
    cdef WritableRaster target
    cdef Border border
    cdef Py_ssize_t width, height, channels
    cdef uint16_t flip
    cdef int coarseness  # the bits to drop from a column, for the sum of a window to fit an int32
    cdef int total_bytes
    cdef uint8_t[::1] columns, totals, estimates, spare, prefixes, fill_column, fill_row

    def __init__(self, job, Py_ssize_t width, Py_ssize_t height):
        cdef (BorderMode, uint64_t) border = job.border
        self.source, self.target, self.border = job.source, job.target, Border(border[0], border[1])
        self.width, self.height, self.channels = width, height, self.source.channels
        self.flip = 0x8000 if self.source.kind == SIGNED else 0
        while (width * height << 8 * self.source.sample_bytes) >> self.coarseness > 1 << 31:
            self.coarseness += 1
        self.total_bytes = 2 if self.source.sample_bytes == 1 and width * height <= 256 else 4
        cdef Py_ssize_t widest = PANEL_BYTES // (self.channels * self.total_bytes)
        cdef Py_ssize_t panel = even_part(self.source.width, max(widest, 16 * width))
        cdef Py_ssize_t length = (panel + width + 2 * STRIDE) * self.channels + 2 * VECTOR_BYTES
        self.columns = allocate[uint8_t](self, length * self.total_bytes)
        self.totals = allocate[uint8_t](self, length * self.total_bytes)
        self.estimates = allocate[uint8_t](self, length * self.total_bytes)
        self.spare = allocate[uint8_t](self, length * self.total_bytes)
        self.prefixes = allocate[uint8_t](self, length * self.total_bytes)
        self.fill_column = allocate[uint8_t](self, self.channels * self.total_bytes)
        if self.total_bytes == 2:
            view_as[uint16_t](self.fill_column)[:] = self.border.fill * height
        else:
            view_as[uint32_t](self.fill_column)[:] = (self.border.fill ^ self.flip) * height
        self.fill_row = allocate[uint8_t](self, length * self.source.sample_bytes)
        if self.source.sample_bytes == 1:
            self.fill_row[:] = self.border.fill
        else:
            view_as[uint16_t](self.fill_row)[:] = self.border.fill
        self.cover(self.target, panel)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.total_bytes == 2:
            self.fill_as(tile, <uint8_t>0, <uint16_t>0)
        elif self.source.sample_bytes == 1:
            self.fill_as(tile, <uint8_t>0, <uint32_t>0)
        else:
            self.fill_as(tile, <uint16_t>0, <uint32_t>0)

    cdef inline void fill_as(self, Tile tile, sample_t sample, total_t total) noexcept nogil:
        cdef total_t[::1] columns = view_as[total_t](self.columns)
        cdef total_t[::1] totals = view_as[total_t](self.totals), estimates = totals
        cdef Py_ssize_t y, top = tile.top - self.height // 2, length = tile.width * self.channels
        cdef Py_ssize_t i, padded = length + (self.width - 1) * self.channels
        cdef Extent extent = extent_under(
            tile.left, tile.width, self.width // 2, self.source.width, self.border.mode
        )
        if self.coarseness:
            estimates = view_as[total_t](self.estimates)
        clear(columns)
        for y in range(top, top + self.height - 1 + tile.height):
            if self.watch.interrupted(padded):
                return
            self.slide(tile.plane, extent, y, y - self.height >= top, sample, total)
            if y < top + self.height - 1:
                continue
            pad_row(
                columns, extent, view_as[total_t](self.fill_column), self.source.width,
                self.border.mode,
            )
            self.sum_across(&totals[0], &columns[0], length)
            if self.coarseness:
                for i in range(padded):
                    estimates[i] = columns[i] >> self.coarseness
                self.sum_across(&estimates[0], &estimates[0], length)
            divide(
                view_as[sample_t](self.target.writable_row(
                    tile.plane, y - (self.height - 1) // 2, tile.left, tile.width
                )),
                totals,
                estimates,
                self.width * self.height,
                self.coarseness,
                <sample_t>self.flip,
            )

    cdef inline void slide(
        self, Py_ssize_t plane, Extent extent, Py_ssize_t y, bint drops, sample_t sample, total_t _
    ) noexcept nogil:
        """Add row y to the columns, and drop the row that leaves the window."""
        cdef Py_ssize_t i, x = extent.read_from
        cdef sample_t flip = self.flip
        cdef Stretch stretch
        cdef total_t[::1] columns = view_as[total_t](self.columns)
        cdef const sample_t[::1] new = self.samples(plane, y, Stretch(0, 1, 1), sample), old = new
        while x < extent.read_to:
            stretch = next_stretch(x, extent.read_to, self.source.width, self.border.mode)
            columns = view_as[total_t](self.columns)[(x - extent.start) * self.channels:]
            new = self.samples(plane, y, stretch, sample)
            if drops:
                old = self.samples(plane, y - self.height, stretch, sample)
                for i in range(new.shape[0]):
                    if sample_t is uint8_t:
                        columns[i] += <int16_t>(new[i] - old[i])
                    else:
                        columns[i] += <uint16_t>(new[i] ^ flip) - <uint16_t>(old[i] ^ flip)
            else:
                for i in range(new.shape[0]):
                    columns[i] += <sample_t>(new[i] ^ flip)
            x += stretch.count

    cdef inline const sample_t[::1] samples(
        self, Py_ssize_t plane, Py_ssize_t y, Stretch stretch, sample_t _
    ) noexcept nogil:
        y = border_index(y, self.source.height, self.border.mode)
        if y == FILL:
            return const_view_as[sample_t](self.fill_row[:stretch.count * self.source.pixel_bytes])
        return const_view_as[sample_t](self.source.row(plane, y, stretch.first, stretch.count))

    cdef void sum_across(self, total_t* target, total_t* row, Py_ssize_t length) noexcept nogil:
        """The target may be the row, if the window is wide."""
        cdef Py_ssize_t i, channels = self.channels
        # Each vector of prefixes is made from an earlier one, which it must not overlap.
        cdef bint doubles = STRIDE * channels * <int>sizeof(total_t) < VECTOR_BYTES
        cdef Py_ssize_t stride = STRIDE << doubles, lag = stride * channels
        cdef Py_ssize_t reach = self.width * channels
        cdef total_t[::1] prefixes = view_as[total_t](self.prefixes)
        cdef total_t[::1] fours = view_as[total_t](self.spare)
        cdef total_t[::1] totals = borrow(target, fours.shape[0])
        cdef total_t[::1] columns = borrow(row, fours.shape[0])
        if channels * sizeof(total_t) == 16 and self.width > 4 and target != row:
            run_along(totals, columns, reach, channels, length)
            return
        if self.width <= stride:
            sum_runs(totals, fours, columns, self.width, channels, length)
            return
        prefixes[:channels] = 0
        for i in range(channels, lag):
            prefixes[i] = prefixes[i - channels] + columns[i - channels]
        add_runs(fours, columns, columns, channels, channels, 3, length + reach - 4 * channels)
        if doubles:
            add_runs(prefixes[lag:], prefixes, fours, 0, 4 * channels, 8, length + reach - lag)
        else:
            add_runs(prefixes[lag:], prefixes, fours, 0, 4 * channels, 4, length + reach - lag)
        for i in range(length):
            totals[i] = prefixes[i + reach] - prefixes[i]


cdef inline void run_along(
    total_t[::1] totals,
    const total_t[::1] columns,
    Py_ssize_t reach,
    Py_ssize_t channels,
    Py_ssize_t length,
) noexcept nogil:
    """A vector has few pixels of 16 bytes, so few columns enter and leave as it moves on."""
    cdef Py_ssize_t pixel, at = 0, i = 0
    cdef int size = sizeof(total_t)
    cdef vec total = splat(0, size), change
    while at < reach:
        total = add(total, load(columns, at), size)
        at += channels
    while i < length:
        store(totals, i, total)
        change = splat(0, size)
        for pixel in range(VECTOR_BYTES // 16):
            at = i + pixel * channels
            change = add(change, subtract(load(columns, at + reach), load(columns, at), size), size)
        total = add(total, change, size)
        i += VECTOR_BYTES // size


cdef inline void divide(
    sample_t[::1] means,
    const total_t[::1] totals,
    const total_t[::1] estimates,
    int32_t cells,
    int coarseness,
    sample_t flip,
) noexcept nogil:
    """A reciprocal gives each mean or the number below it. The exact remainder says which."""
    cdef float inverse = <double>(1 << coarseness) / cells
    cdef uint16_t short_mean, short_inverse = (0x10000 + cells // 2) // cells
    cdef int32_t mean, remainder
    cdef int16_t short_remainder
    cdef Py_ssize_t i
    for i in range(means.shape[0]):
        if total_t is uint16_t:
            short_mean = <uint32_t>totals[i] * short_inverse >> 16
            short_remainder = totals[i] - short_mean * cells
            short_remainder = 2 * short_remainder + (short_mean & 1)
            means[i] = short_mean + (short_remainder > <int16_t>cells)
        else:
            mean = <int32_t>(<float><int32_t>estimates[i] * inverse)
            remainder = totals[i] - <uint32_t>mean * cells
            means[i] = (mean + (2 * remainder + (mean & 1) > cells)) ^ flip
