"""Affine and perspective warps of any type.

Each run of pixels has up to five parts. At its ends lie pixels that see only a constant border. In
the middle, windows are read in place. Between those they cross an edge, and are first copied into a
*patch*, with their border, and converted to floats. So are all the windows of a type that the
samplers do not read, and of a picture with alpha.
"""

from imgops._core.kernels.copies cimport copy_bytes
from imgops._core.kernels.float_rows cimport restore_colours, store_reals, to_floats
from imgops._core.kernels.raster cimport FLOAT
from imgops._core.kernels.repeat cimport repeat_pixels, repeater
from imgops._core.kernels.srgb cimport real_t
from imgops._core.kernels.tiles cimport allocate_rows, even_part, round_up
from imgops._core.kernels.views cimport borrow, const_borrow, copy, from_item, row_of, view_as

from .pairs cimport BLOCK, list_orders, packed_gain
from .samplers cimport Sampling, Windows, sample_with

include "positions.pxi"


cdef enum:
    TILE_HEIGHT = 64
    CACHED_BYTES = 512 << 10
    LONGEST_RUN_BYTES = 1 << 16
    PATCH_BYTES = 16 << 10  # of floats, so that a patch stays in the first cache


@cython.internal
cdef class BorderedWalk(MatrixWalk):
    cdef uint32_t[::1] offsets
    cdef uint8_t[::1] fill_row_bytes

    cdef void set_up(
        self, Raster source, WritableRaster target, int side, BorderMode border, bytes fill
    ):
        cdef Py_ssize_t longest = LONGEST_RUN_BYTES // source.pixel_bytes
        cdef Py_ssize_t width = even_part(target.width, min(longest, <Py_ssize_t>LONGEST_RUN))
        self.describe(source, target, side, width, TILE_HEIGHT)
        self.offsets = allocate[uint32_t](self, width + VECTOR_BYTES)
        self.fill_row_bytes = allocate[uint8_t](self, width * source.pixel_bytes)
        self.border, self.fill_pixel = border, fill
        repeat_pixels(self.fill_row_bytes, self.fill_pixel, repeater(source.pixel_bytes, width))

    cdef inline Range fill_ends(self, uint8_t[::1] row, Py_ssize_t count) noexcept nogil:
        """Return the pixels that are left."""
        cdef Range rest = self.touching(count)
        cdef Py_ssize_t size = self.source.pixel_bytes
        copy(row, self.fill_row_bytes[:rest.start * size])
        copy(row[rest.stop * size:], self.fill_row_bytes[:(count - rest.stop) * size])
        return rest

    cdef inline const uint8_t[::1] from_row(self, Py_ssize_t plane, Py_ssize_t y) noexcept nogil:
        """To the end of the picture, if its rows are evenly spaced."""
        cdef const uint8_t[::1] row = self.source.row(plane, y, 0, self.source.width)
        return const_borrow(&row[0], (self.source.height - 1 - y) * self.stride + row.shape[0])

    cdef inline void prefetch_ahead(
        self, Tile run, const uint8_t[::1] data, Py_ssize_t count
    ) noexcept nogil:
        """What a later row will read, unless the picture is small enough to be in the cache."""
        cdef Py_ssize_t i, drift = self.drift
        cdef uint32_t[::1] offsets = self.offsets
        if self.source.nbytes > CACHED_BYTES:
            prefetch_target(self, run)
            for i in range(count // PREFETCH_STEP):
                prefetch(data, offsets[i * PREFETCH_STEP] + drift)


@cython.final
cdef class NearestWarp(BorderedWalk):
    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        Inverse inverse not None,
        BorderMode border,
        bytes fill not None,
    ):
        cdef Py_ssize_t size = source.pixel_bytes
        self.set_up(source, target, 1, border, fill)
        self.prepare(inverse, moved_bytes(size) - size)

    cdef void fill_row(self, Tile run) noexcept nogil:
        cdef Py_ssize_t size = self.source.pixel_bytes
        if size == 1:
            self.copy_pixels(run, 1, 1)
        elif size == 2:
            self.copy_pixels(run, 2, 2)
        elif size == 3:
            self.copy_pixels(run, 3, 4)
        elif size == 4:
            self.copy_pixels(run, 4, 4)
        elif size <= 8:
            self.copy_pixels(run, size, 8)
        elif size <= 16:
            self.copy_pixels(run, size, 16)
        else:
            self.copy_pixels(run, size, size)

    cdef inline void copy_pixels(self, Tile run, Py_ssize_t size, Py_ssize_t moved) noexcept nogil:
        """Where there is room, more than `size` bytes move. The next move overwrites them."""
        cdef uint8_t[::1] row = self.target.writable_row(run.plane, run.top, run.left, run.width)
        cdef uint32_t[::1] offsets = self.offsets
        cdef Py_ssize_t i, j, count
        cdef int32_t top = 0
        self.locate(run)
        cdef Range rest = self.fill_ends(row, run.width), inner = self.inner(rest, &top)
        cdef const uint8_t[::1] data = self.from_row(run.plane, top)
        cdef uint8_t[::1] room = row[inner.start * size:]
        count = inner.stop - inner.start
        if count:
            self.list_offsets(offsets, inner, top)
            self.prefetch_ahead(run, data, count)
            for i in range((count - 1) // 4):
                for j in range(4):
                    copy_bytes(room, (4 * i + j) * size, data, offsets[4 * i + j], moved)
            for i in range((count - 1) // 4 * 4, count):
                copy_bytes(room, i * size, data, offsets[i], size)
        for i in range(rest.start, inner.start):
            copy_window(row[i * size:], self, run.plane, i, 1, size)
        for i in range(inner.stop, rest.stop):
            copy_window(row[i * size:], self, run.plane, i, 1, size)


cdef inline Py_ssize_t moved_bytes(Py_ssize_t size) noexcept nogil:
    return size if size <= 2 or size > 16 else 4 if size <= 4 else 8 if size <= 8 else 16


@cython.final
cdef class Warp(BorderedWalk):
    """Windows have a `side` of 2 or 4, and are summed in floats of `work_bytes`."""

    cdef bint has_alpha, reads_in_place
    cdef int work_bytes
    cdef Sampling in_place, in_patch
    cdef Py_ssize_t patch_pixels
    cdef uint8_t[::1] patch, patch_floats, sums, spare
    cdef uint32_t[::1] patch_offsets
    cdef uint8_t[:, ::1] weights, orders  # the weights of each tap across, and then of each down

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        Inverse inverse not None,
        BorderMode border,
        bytes fill not None,
        int side,
        int work_bytes,
        bint has_alpha,
    ):
        cdef Py_ssize_t i, channels = source.channels, size = source.pixel_bytes
        cdef bint is_packed = source.kind != FLOAT and source.sample_bytes <= 2 and channels <= 4
        self.set_up(source, target, side, border, fill)
        self.has_alpha, self.work_bytes = has_alpha, work_bytes
        self.reads_in_place = not has_alpha and (
            is_packed or (source.kind == FLOAT and source.sample_bytes == work_bytes)
        )
        cdef Py_ssize_t reach = size + round_up(size, BLOCK) if channels > 1 else 2 * size
        if is_packed:
            reach = BLOCK if channels > 1 else 4
        self.prepare(inverse, reach - 2 * size)
        self.orders = allocate_rows[uint8_t](self, 2, VECTOR_BYTES)
        if is_packed:
            list_orders(self.orders, source, 4 if channels > 1 else 1)

        cdef Py_ssize_t length = self.tile_width + VECTOR_BYTES, floats = channels * work_bytes
        cdef Py_ssize_t window = side * side * floats
        cdef Py_ssize_t pitch = round_up(length * work_bytes, CACHE_LINE) | CACHE_LINE
        self.weights = allocate_rows[uint8_t](self, 2 * side, pitch)
        self.sums = allocate[uint8_t](self, length * floats)
        self.spare = allocate[uint8_t](self, work_bytes)
        self.patch_pixels = min(max(PATCH_BYTES // window, 1), self.tile_width)
        self.patch = allocate[uint8_t](self, self.patch_pixels * side * side * size)
        self.patch_floats = allocate[uint8_t](self, self.patch_pixels * window + BLOCK)
        self.patch_offsets = allocate[uint32_t](self, self.patch_pixels + VECTOR_BYTES)
        for i in range(self.patch_offsets.shape[0]):
            self.patch_offsets[i] = min(i, self.patch_pixels - 1) * window
        clear(self.patch_floats)  # the last lanes are summed too, and subnormals would be slow
        self.weights[:] = 0
        self.in_patch = Sampling(
            side, work_bytes, channels, floats, False, &self.weights[0, 0], self.weights.shape[1],
            &self.orders[0, 0], 1,
        )
        self.in_place = self.in_patch
        self.in_place.pixel_bytes, self.in_place.is_packed = size, is_packed
        self.in_place.gain = packed_gain(source)

    cdef void fill_row(self, Tile run) noexcept nogil:
        if self.work_bytes == 4:
            self.interpolate(run, <float>0)
        else:
            self.interpolate(run, <double>0)

    cdef inline void interpolate(self, Tile run, real_t real) noexcept nogil:
        cdef uint8_t[::1] row = self.target.writable_row(run.plane, run.top, run.left, run.width)
        cdef int32_t top = 0
        self.locate(run)
        cdef Range rest = self.fill_ends(row, run.width), inner = Range(rest.stop, rest.stop)
        if rest.start == rest.stop:
            return
        if self.side == 2:
            weigh_linearly(self.weights, self.across, self.down, rest, real)
        else:
            weigh_cubically(self.weights, 0, self.across, rest, real)
            weigh_cubically(self.weights, 4, self.down, rest, real)
        if self.reads_in_place:
            inner = self.inner(rest, &top)

        # A sampler may write past its last pixel, so the parts go from left to right.
        self.sample_patches(run.plane, Range(rest.start, inner.start), real)
        cdef const uint8_t[::1] data = self.from_row(run.plane, top)
        cdef Windows windows
        if inner.start < inner.stop:
            windows = Windows(
                &data[0], data.shape[0], self.stride, &self.offsets[0], inner.start, inner.stop
            )
            self.list_offsets(self.offsets, inner, top)
            self.prefetch_ahead(run, data, inner.stop - inner.start)
            if sample(&self.sums[0], self.sums.shape[0], &self.in_place, &windows):
                self.sample_patches(run.plane, inner, real)
        self.sample_patches(run.plane, Range(inner.stop, rest.stop), real)
        self.store(row, rest, real)

    cdef void sample_patches(self, Py_ssize_t plane, Range pixels, real_t real) noexcept nogil:
        cdef Py_ssize_t count, cells = self.side * self.side
        cdef Windows windows = Windows(
            &self.patch_floats[0], self.patch_floats.shape[0],
            self.side * self.in_patch.pixel_bytes, &self.patch_offsets[0], 0, pixels.start,
        )
        while windows.stop < pixels.stop:
            count = min(self.patch_pixels, pixels.stop - windows.stop)
            windows.start, windows.stop = windows.stop, windows.stop + count
            if self.side == 2:
                self.copy_windows(plane, Range(windows.start, windows.stop), 2)
            else:
                self.copy_windows(plane, Range(windows.start, windows.stop), 4)
            to_floats(
                borrow(<real_t*>&self.patch_floats[0], count * cells * self.source.channels),
                view_as[real_t](self.spare), self.patch[:count * cells * self.source.pixel_bytes],
                self.source, False, view_as[real_t](self.spare), self.has_alpha,
            )
            if sample(&self.sums[0], self.sums.shape[0], &self.in_patch, &windows):
                self.mend_nans(Range(windows.start, windows.stop), real)

    cdef inline void copy_windows(self, Py_ssize_t plane, Range pixels, int side) noexcept nogil:
        cdef Py_ssize_t size = self.source.pixel_bytes
        if size == 1:
            copy_windows_of(self, plane, pixels, side, 1)
        elif size == 2:
            copy_windows_of(self, plane, pixels, side, 2)
        elif size == 3:
            copy_windows_of(self, plane, pixels, side, 3)
        elif size == 4:
            copy_windows_of(self, plane, pixels, side, 4)
        else:
            copy_windows_of(self, plane, pixels, side, size)

    cdef void mend_nans(self, Range pixels, real_t _) noexcept nogil:
        """Sum the patch again, in the same order, but without the taps that have no weight."""
        cdef real_t[::1] sums = view_as[real_t](self.sums)
        cdef real_t[::1] taps = view_as[real_t](self.patch_floats)
        cdef Py_ssize_t side = self.side, channels = self.source.channels
        cdef Py_ssize_t i, at, channel, line, tap, cell
        cdef real_t part, weight
        for i in range(pixels.start, pixels.stop):
            for channel in range(channels):
                at = i * channels + channel
                if sums[at] == sums[at]:
                    continue
                sums[at] = 0
                for line in range(side):
                    part = 0
                    for tap in range(side):
                        weight = view_as[real_t](row_of(self.weights, tap))[i]
                        cell = ((i - pixels.start) * side + line) * side + tap
                        if weight:
                            part += weight * taps[cell * channels + channel]
                    weight = view_as[real_t](row_of(self.weights, side + line))[i]
                    if weight:
                        sums[at] += weight * part

    cdef inline void store(self, uint8_t[::1] row, Range pixels, real_t _) noexcept nogil:
        cdef Py_ssize_t channels = self.source.channels, size = self.source.pixel_bytes
        cdef real_t[::1] sums = view_as[real_t](self.sums)[
            pixels.start * channels:pixels.stop * channels
        ]
        cdef real_t gain = restore_colours(
            sums, view_as[real_t](self.spare), <real_t>(1 if self.side == 2 else 4), self.source,
            self.target, False, self.has_alpha,
        )
        store_reals(row[pixels.start * size:pixels.stop * size], self.target, sums, gain)


cdef bint sample(
    uint8_t* sums, Py_ssize_t length, const Sampling* how, const Windows* windows
) noexcept nogil:
    """Return whether a sum may be NaN."""
    if how.side == 2:
        return sample_with(borrow(sums, length), how, windows, 2)
    return sample_with(borrow(sums, length), how, windows, 4)


cdef inline void copy_windows_of(
    Warp kernel, Py_ssize_t plane, Range pixels, int side, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i, window = side * side * size
    for i in range(pixels.start, pixels.stop):
        copy_window(
            from_item(kernel.patch, (i - pixels.start) * window), kernel, plane, i, side, size
        )


cdef inline void weigh_linearly(
    uint8_t[:, ::1] weights, const float[::1] across, const float[::1] down, Range pixels, real_t _
) noexcept nogil:
    """A fraction has 16 bits, so each two add up to exactly 1, and no sum overflows."""
    cdef real_t[::1] left = view_as[real_t](row_of(weights, 0))
    cdef real_t[::1] right = view_as[real_t](row_of(weights, 1))
    cdef real_t[::1] upper = view_as[real_t](row_of(weights, 2))
    cdef real_t[::1] lower = view_as[real_t](row_of(weights, 3))
    cdef Py_ssize_t i
    for i in range(pixels.start & -8, pixels.stop + 7 & -8):
        left[i], right[i] = <float>1 - across[i], across[i]
    for i in range(pixels.start & -8, pixels.stop + 7 & -8):
        upper[i], lower[i] = <float>1 - down[i], down[i]


cdef inline void weigh_cubically(
    uint8_t[:, ::1] weights, int first, const float[::1] fractions, Range pixels, real_t _
) noexcept nogil:
    """By `resize`'s cubic (Keys 1981, with a = -1/2), halved so that no sum overflows."""
    cdef real_t[::1] a = view_as[real_t](row_of(weights, first))
    cdef real_t[::1] b = view_as[real_t](row_of(weights, first + 1))
    cdef real_t[::1] c = view_as[real_t](row_of(weights, first + 2))
    cdef real_t[::1] d = view_as[real_t](row_of(weights, first + 3))
    cdef real_t t, rest, dip, half = 0.5, quarter = 0.25
    cdef Py_ssize_t i
    for i in range(pixels.start & -8, pixels.stop + 7 & -8):
        t = fractions[i]
        rest = <real_t>1 - t
        dip = t * rest * quarter
        a[i], d[i] = -dip * rest, -dip * t
        b[i] = half * rest + dip * (rest + rest - t)
        c[i] = half * t + dip * (t + t - rest)
