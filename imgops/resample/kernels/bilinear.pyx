"""Resize with at most two taps on each axis, which is too few to repay transposing a strip.

A source row is resampled across by gathering each output's *near* and *far* samples straight from
it. Two such rows are kept, and each row of the result is a mix of them. The two weights of a mix
add up to exactly 1, so it cannot overflow, and an integer needs no clamping.
"""

cimport cython
from libc.math cimport NAN, rint
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

from imgops._core.kernels.raster cimport FLOAT, Raster, WritableRaster
from imgops._core.kernels.simd cimport (
    VECTOR_BYTES, add_reals, multiply_reals, splat_real, subtract_reals, vec
)
from imgops._core.kernels.simd.memory cimport load, load_once, prefetch, scatter_blocks, store
from imgops._core.kernels.srgb cimport real_t
from imgops._core.kernels.tiles cimport (
    CACHE_LINE, Kernel, Tile, allocate, allocate_rows, ceil_div, even_part, round_up
)
from imgops._core.kernels.views cimport (
    borrow, clear, const_borrow, const_view_as, copy, row_of, view_as
)

from .pairs cimport (
    APART, BLOCK, PACKED, ZIPPED, Gathering, Pair, gather_pairs, list_orders, offsets_per_block,
    packed_gain,
)
from .weights cimport HEADROOM, WeightTable


cdef enum:
    PANEL_SAMPLES = 1 << 14


ctypedef fused integer_t:
    uint8_t
    uint16_t


cdef struct Mix:  # of two neighbouring samples
    Py_ssize_t near
    double share  # of the far one


cdef struct Part:  # of a row to resample. Views would be slow to pass.
    uint8_t* room
    const uint8_t* row
    Py_ssize_t length, start, stop  # the bytes of that row, and the vectors to make


cdef inline Mix mix_at(WeightTable table, Py_ssize_t output, int size) noexcept nogil:
    """Its share is rounded so that 1 - share is exact, but a tap that counts still does."""
    cdef const double[::1] weights = view_as[double](row_of(table.weights, output))
    cdef double step = 2.0 ** -24 if size == 4 else 2.0 ** -53
    if table.count[output] == 1 or not weights[1]:
        return Mix(table.first[output], 0)
    if not weights[0]:
        return Mix(table.first[output] + 1, 0)
    cdef double share = rint(weights[1] * HEADROOM / step) * step
    return Mix(table.first[output], min(max(share, step), 1 - step))


@cython.final
cdef class Bilinear(Kernel):
    """For 8-bit and 16-bit integers of up to four channels, float32 and float64.

    The tables are in float64, with no negative weight. A source row has under 2³¹ bytes.
    """

    cdef Raster source
    cdef WritableRaster target
    cdef WeightTable across, down
    cdef Gathering gathering
    cdef int size, unit_bytes  # of a float; of what is gathered at a time
    cdef Py_ssize_t group, blocks  # a pixel's lanes in a vector; the vectors that it needs
    cdef uint8_t[:, ::1] orders  # which widen the near integers, and the far ones
    # For the panel that starts at `left`:
    cdef Py_ssize_t left, vectors
    cdef Py_ssize_t inner_vectors  # the others read past the row's end, and may need `tail`
    cdef Py_ssize_t tail_start
    cdef uint8_t[::1] tail, shares
    cdef uint32_t[::1] offsets  # of each near pixel, in bytes
    cdef uint8_t[:, ::1] rows  # an even source row and an odd one, resampled across
    cdef Py_ssize_t held[2]

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        WeightTable across not None,
        WeightTable down not None,
    ):
        self.source, self.target, self.across, self.down = source, target, across, down
        self.size, self.left = max(source.sample_bytes, 4), -1
        self.group = source.channels if source.channels <= 2 else 4
        self.group = min(self.group, BLOCK // self.size)
        self.blocks, self.unit_bytes = ceil_div(source.channels, self.group), self.group * self.size
        if source.kind != FLOAT:
            self.gathering, self.orders = PACKED, allocate_rows[uint8_t](self, 2, VECTOR_BYTES)
            list_orders(self.orders, source, self.group)
        elif self.unit_bytes < BLOCK:
            self.gathering, self.unit_bytes = ZIPPED, 2 * self.unit_bytes
        cdef Py_ssize_t panel = even_part(target.width, PANEL_SAMPLES // source.channels)
        cdef Py_ssize_t vectors = ceil_div(panel, self.pixels()), padded = vectors * self.pixels()
        self.offsets = allocate[uint32_t](self, padded)
        self.shares = allocate[uint8_t](self, vectors * VECTOR_BYTES)
        self.rows = allocate_rows[uint8_t](
            self, 2, round_up(padded * source.channels * self.size + BLOCK, CACHE_LINE)
        )
        self.tail = allocate[uint8_t](self, self.longest_tail() + self.reach())
        self.cover(target, panel)

    cdef inline Py_ssize_t pixels(self) noexcept nogil:
        """In a vector."""
        return VECTOR_BYTES // (self.group * self.size)

    cdef inline Py_ssize_t reach(self) noexcept nogil:
        """The bytes that are read from an offset on."""
        cdef Py_ssize_t size = self.source.pixel_bytes
        return size + round_up(size, BLOCK) if self.gathering == APART else self.unit_bytes

    cdef Py_ssize_t longest_tail(self) noexcept:
        """A vector's outputs may lie far apart."""
        cdef Py_ssize_t end = self.source.width - self.reach() // self.source.pixel_bytes - 3
        cdef Py_ssize_t output = self.target.width
        while output and self.across.first[output - 1] >= end:
            output -= 1
        output = max(output - self.pixels(), 0)
        return (self.source.width - self.across.first[output]) * self.source.pixel_bytes

    cdef void lay_out(self, Tile tile, real_t _) noexcept nogil:
        cdef Py_ssize_t x, lane, pixels = self.pixels(), group = self.group
        cdef real_t[::1] shares = view_as[real_t](self.shares)
        cdef uint32_t[::1] offsets = self.offsets
        cdef Mix mix
        self.left, self.vectors = tile.left, ceil_div(tile.width, pixels)
        cdef Py_ssize_t inner = 0, last = self.source.width * self.source.pixel_bytes - self.reach()
        for x in range(self.vectors * pixels):
            mix = mix_at(self.across, tile.left + min(x, tile.width - 1), self.size)
            if 0 < mix.near == self.source.width - 1:  # it has no far neighbour
                mix = Mix(mix.near - 1, 1)
            offsets[x] = mix.near * self.source.pixel_bytes
            inner += offsets[x] <= last
            for lane in range(group):
                shares[x * group + lane] = mix.share
        self.inner_vectors = inner // pixels
        if self.inner_vectors < self.vectors:
            self.tail_start = offsets[self.inner_vectors * pixels]
            clear(self.tail)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.size == 4:
            self.fill_as(tile, <float>0)
        else:
            self.fill_as(tile, <double>0)

    cdef inline void fill_as(self, Tile tile, real_t real) noexcept nogil:
        cdef Py_ssize_t y, later, length = tile.width * self.source.channels
        cdef Mix mix
        cdef uint8_t[::1] row = self.target.writable_row(0, 0, 0, 1)
        cdef const real_t[::1] near = const_borrow(&real, 1), far = near
        if tile.left != self.left:
            self.lay_out(tile, real)
        self.held[0] = self.held[1] = -1
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(length * self.size):
                return
            mix = mix_at(self.down, y, sizeof(real_t))
            later = self.down.first[min(y + 1, self.target.height - 1)]
            near = far = const_borrow(<real_t*>self.resampled(tile, mix.near, later), length)
            if mix.share:
                far = const_borrow(<real_t*>self.resampled(tile, mix.near + 1, later + 1), length)
            row = self.target.writable_row(tile.plane, y, tile.left, tile.width)
            if self.source.kind == FLOAT:
                if mix_reals(view_as[real_t](row), near, far, <real_t>mix.share):
                    self.mend_nans(view_as[real_t](row), tile, mix)
            elif real_t is float and self.source.sample_bytes == 1:
                mix_integers(row, near, far, mix.share, 1)
            elif real_t is float:
                mix_integers(view_as[uint16_t](row), near, far, mix.share, packed_gain(self.source))

    cdef uint8_t* resampled(self, Tile tile, Py_ssize_t y, Py_ssize_t later) noexcept nogil:
        """Source row y. Meanwhile, fetch a later one, if the CPU could not foresee the jump."""
        cdef uint8_t[::1] room = row_of(self.rows, y & 1)
        if self.held[y & 1] == y:
            return &room[0]
        self.held[y & 1], later = y, min(later, self.source.height - 1)
        cdef const uint8_t[::1] row = self.source.row(tile.plane, y, 0, self.source.width)
        cdef const uint8_t[::1] upcoming = self.source.row(tile.plane, later, 0, self.source.width)
        cdef Py_ssize_t length = row.shape[0], inner = self.inner_vectors
        if inner < self.vectors and self.runs_on(tile.plane, y):
            length, inner = 2 * length, self.vectors
        elif inner < self.vectors:
            copy(self.tail, row[self.tail_start:])
        cdef Py_ssize_t block, start
        cdef Part part
        # A pixel's last block may have lanes to spare. It goes first, to be partly overwritten.
        for block in reversed(range(self.blocks)):
            start = block * BLOCK
            part = Part(&room[start], &row[start], length - start, 0, inner)
            self.resample(&part, &upcoming[0] if later > y + 2 else NULL)
            if inner < self.vectors:
                part.start, part.stop = inner, self.vectors
                part.row = &self.tail[start] - self.tail_start
                part.length = self.tail_start + self.tail.shape[0] - start
                self.resample(&part, NULL)
        return &room[0]

    cdef inline bint runs_on(self, Py_ssize_t plane, Py_ssize_t y) noexcept nogil:
        """Whether what is read past the end of this row lies within the next."""
        cdef Py_ssize_t length = self.source.width * self.source.pixel_bytes
        if y + 1 == self.source.height or length < self.reach():
            return False
        cdef const uint8_t* end = &self.source.row(plane, y, 0, 1)[0] + length
        return &self.source.row(plane, y + 1, 0, 1)[0] == end

    cdef void resample(self, const Part* part, const uint8_t* upcoming) noexcept nogil:
        """Each kind of pixel gets a loop of its own."""
        if self.gathering == APART and self.size == 4:
            resample_part(self, part, upcoming, APART, BLOCK, 4)
        elif self.gathering == APART:
            resample_part(self, part, upcoming, APART, BLOCK, 8)
        elif self.gathering == ZIPPED and self.unit_bytes == 8:
            resample_part(self, part, upcoming, ZIPPED, 8, 4)
        elif self.gathering == ZIPPED and self.size == 4:
            resample_part(self, part, upcoming, ZIPPED, BLOCK, 4)
        elif self.gathering == ZIPPED:
            resample_part(self, part, upcoming, ZIPPED, BLOCK, 8)
        elif self.unit_bytes == 4:
            resample_part(self, part, upcoming, PACKED, 4, 4)
        elif self.unit_bytes == 8:
            resample_part(self, part, upcoming, PACKED, 8, 4)
        else:
            resample_part(self, part, upcoming, PACKED, BLOCK, 4)

    cdef void mend_nans(self, real_t[::1] results, Tile tile, Mix down) noexcept nogil:
        """Mix again without the samples of no weight, and give every NaN the same bits."""
        cdef Py_ssize_t i, side, at, channels = self.source.channels
        cdef const real_t[::1] row = const_borrow(&results[0], 1)
        cdef real_t mixed[2]
        cdef Mix across
        for i in range(results.shape[0]):
            if results[i] == results[i]:
                continue
            across = mix_at(self.across, tile.left + i // channels, self.size)
            at = across.near * channels + i % channels
            for side in range(2 if down.share else 1):
                row = const_view_as[real_t](
                    self.source.row(tile.plane, down.near + side, 0, self.source.width)
                )
                mixed[side] = row[at]
                if across.share:
                    mixed[side] = between(row[at], row[at + channels], <real_t>across.share)
            if down.share:
                mixed[0] = between(mixed[0], mixed[1], <real_t>down.share)
            results[i] = mixed[0] if mixed[0] == mixed[0] else <real_t>NAN


cdef inline void resample_part(
    Bilinear kernel,
    const Part* part,
    const uint8_t* upcoming,
    Gathering how,
    int unit_bytes,
    int size,
) noexcept nogil:
    cdef uint8_t[::1] room = borrow(part.room, kernel.rows.shape[1]), shares = kernel.shares
    cdef const uint8_t[::1] row = const_borrow(part.row, part.length)
    cdef uint32_t[::1] offsets = kernel.offsets
    cdef Py_ssize_t i, at, pixel_bytes = kernel.source.channels * size
    cdef int step = offsets_per_block(how, unit_bytes)
    cdef vec share, mixed
    cdef Pair pair, orders
    if how == PACKED:
        orders = Pair(load(row_of(kernel.orders, 0), 0), load(row_of(kernel.orders, 1), 0))
    for i in range(part.start, part.stop):
        at = i * (step * VECTOR_BYTES // BLOCK)
        if step > 1 and upcoming:  # with fewer pixels in a vector, this costs more than it saves
            prefetch(const_borrow(upcoming, 1), offsets[at])
        pair = gather_pairs(row, offsets, at, pixel_bytes, orders, how, unit_bytes)
        share = load_once(shares, i * VECTOR_BYTES)
        mixed = multiply_reals(pair.near, subtract_reals(splat_real(1, size), share, size), size)
        mixed = add_reals(mixed, multiply_reals(pair.far, share, size), size)
        if step > 1:
            store(room, i * VECTOR_BYTES, mixed)
        else:
            scatter_blocks(room, at * pixel_bytes, pixel_bytes, mixed)


cdef inline real_t between(real_t near, real_t far, real_t share) noexcept nogil:
    return near * (<real_t>1 - share) + far * share


cdef inline bint mix_reals(
    real_t[::1] results, const real_t[::1] near, const real_t[::1] far, real_t share
) noexcept nogil:
    """Return whether any is NaN."""
    cdef Py_ssize_t i
    cdef int32_t short_flags = 0  # as wide as the floats, or the loop would have to narrow them
    cdef int64_t long_flags = 0
    cdef real_t result
    for i in range(results.shape[0]):
        results[i] = result = between(near[i], far[i], share)
        if real_t is float:
            short_flags |= -<int32_t>(result != result)
        else:
            long_flags |= -<int64_t>(result != result)
    return short_flags or long_flags


cdef inline void mix_integers(
    integer_t[::1] results, const float[::1] near, const float[::1] far, float share, float gain
) noexcept nogil:
    # Floats this large are whole, so adding it rounds, with ties to even.
    cdef float rounder = 1.5 * 2 ** 23, near_weight = (1 - share) * gain, far_weight = share * gain
    cdef Py_ssize_t i
    for i in range(results.shape[0]):
        results[i] = <integer_t><int32_t>(near[i] * near_weight + far[i] * far_weight + rounder)
