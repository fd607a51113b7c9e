"""Multiply a picture by factors that may be broadcast over it.

Rows go through in pieces that fit the first cache. Common pairs of types have a loop of their own;
the rest are widened, multiplied and narrowed a piece at a time.
"""

cimport cython
from libc.stdint cimport uintptr_t
from libc.string cimport memcmp, memcpy

from imgops._core.kernels.alpha_copy cimport copy_alpha
from imgops._core.kernels.convert cimport highest, lowest, narrow, wide_t, widen
from imgops._core.kernels.raster cimport FLOAT, SIGNED, UNSIGNED, Raster, SampleKind, WritableRaster
from imgops._core.kernels.repeat cimport Repeater, repeat_pixels, repeater
from imgops._core.kernels.simd cimport prepare_table
from imgops._core.kernels.tiles cimport CACHE_LINE, Kernel, Tile, allocate, ceil_div, round_up
from imgops._core.kernels.views cimport borrow, bytes_of, whole_pixels

include "products.pxi"


cdef enum:
    PIECE_SAMPLES = 1024  # when widened
    DIRECT_PIECE_BYTES = 8192
    LONG_PIECE_SAMPLES = 1 << 16  # where nothing is widened or spread
    FEWEST_TABLE_BYTES = 1024


cdef enum Loop:
    EQUAL_INTEGERS  # also uint8 to int16, and uint16 times a uint8 mask
    EQUAL_FLOATS
    PICTURE_BY_GAINS
    ANY_IN_INT64
    ANY_IN_FLOAT
    ANY_IN_DOUBLE


cdef inline bint holds(Raster raster, SampleKind kind, Py_ssize_t size) noexcept:
    return raster.kind == kind and raster.sample_bytes == size


cdef Loop choose_loop(Raster a, Raster b, Raster target, Scaling how) noexcept:
    cdef Py_ssize_t size = a.sample_bytes
    cdef bint same_b = holds(b, a.kind, size), same_target = holds(target, a.kind, size)
    if target.kind == FLOAT:
        if same_b and same_target:
            return EQUAL_FLOATS
        return ANY_IN_DOUBLE if target.sample_bytes == 8 else ANY_IN_FLOAT

    if how.shift != INEXACT and a.kind != FLOAT and b.kind != FLOAT:
        same_b |= holds(a, UNSIGNED, 2) and holds(b, UNSIGNED, 1)
        same_target |= holds(a, UNSIGNED, 1) and holds(target, SIGNED, 2)
        # Beyond these scales, rounding could overflow a product of twice the sample's width.
        if how.shift <= 8 * size and how.divisor < 1 << 8 * min(size, 2):
            if same_b and same_target:
                return EQUAL_INTEGERS
        return ANY_IN_INT64

    if a.kind == UNSIGNED and same_target and b.kind == FLOAT and b.sample_bytes > 2:
        if how.rounding == NEAREST and not how.wrap:
            return PICTURE_BY_GAINS
    return ANY_IN_DOUBLE


@cython.final
cdef class Multiply(Kernel):
    """Each dimension of b is at least the target's, or 1. `keep_alpha` is for Pillow's pixels."""

    cdef Raster a, b
    cdef WritableRaster target
    cdef Scaling how
    cdef Loop loop
    cdef bint keep_alpha
    cdef bint takes_one_factor  # as it is, without spreading it
    cdef Py_ssize_t piece_pixels
    cdef uint8_t[::1] wide_a, wide_b
    cdef uint8_t[::1] spread  # factors that are broadcast, repeated
    cdef bint has_table, is_tabulated
    cdef uint8_t table[256]
    cdef uint8_t table_factor[8]

    def __init__(
        self,
        Raster a not None,
        Raster b not None,
        WritableRaster target not None,
        double scale,
        Rounding rounding,
        bint wrap,
        bint keep_alpha,
    ):
        self.a, self.b, self.target, self.keep_alpha = a, b, target, keep_alpha
        self.how = scaling_of(scale, rounding, wrap)
        if target.kind != FLOAT:
            self.how.lowest, self.how.highest = lowest(target), highest(target)
        self.loop = choose_loop(a, b, target, self.how)
        cdef Py_ssize_t samples = PIECE_SAMPLES
        if self.loop in (EQUAL_INTEGERS, EQUAL_FLOATS):
            samples = DIRECT_PIECE_BYTES // a.sample_bytes
        self.takes_one_factor = self.loop == EQUAL_FLOATS and b.nbytes == b.sample_bytes > 2
        self.piece_pixels = round_up(ceil_div(samples, a.channels), 64)
        samples = min(self.piece_pixels, target.width) * a.channels
        self.wide_a = allocate[uint8_t](self, 8 * samples)
        self.wide_b = allocate[uint8_t](self, 8 * samples)
        self.spread = allocate[uint8_t](self, b.sample_bytes * samples)
        if self.loop == EQUAL_FLOATS and a.sample_bytes > 2:
            if self.takes_one_factor or (b.width > 1 and b.channels == a.channels):
                self.piece_pixels = round_up(ceil_div(LONG_PIECE_SAMPLES, a.channels), 64)
        if self.loop != EQUAL_INTEGERS and a.sample_bytes == target.sample_bytes == 1:
            if b.nbytes == b.sample_bytes and samples >= 256 and a.nbytes >= FEWEST_TABLE_BYTES:
                self.has_table = True
        self.cover(target)

    cdef void tabulate(self) noexcept nogil:
        """With a single factor, there are only 256 products. The next call may have another."""
        cdef uint8_t[::1] table = borrow(&self.table[0], 256)
        cdef const uint8_t[::1] factor = self.b.row(0, 0, 0, 1)
        cdef Py_ssize_t i, size = self.b.sample_bytes
        if self.is_tabulated and not memcmp(self.table_factor, &factor[0], size):
            return
        memcpy(self.table_factor, &factor[0], size)
        self.is_tabulated = False
        for i in range(256):
            table[i] = i
        repeat_pixels(self.spread, factor, repeater(size, 256))
        self.multiply(table, table, self.spread[:256 * size])
        prepare_table(self.table)
        self.is_tabulated = True

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t x, y, pixels, stop = tile.left + tile.width
        # Factors that do not vary along a row are spread once, over a whole piece.
        cdef Py_ssize_t covers = min(self.piece_pixels, tile.width) if self.b.width == 1 else 1
        cdef Py_ssize_t times = covers * self.a.channels // self.b.channels
        if self.takes_one_factor:
            times = 1
        cdef Repeater how = repeater(self.b.pixel_bytes, times)
        cdef const uint8_t* already_spread = NULL
        cdef const uint8_t[::1] samples, factors
        cdef uint8_t[::1] results
        if self.has_table:
            self.tabulate()
        for y in range(tile.top, tile.top + tile.height):
            if self.watch.interrupted(tile.width * self.target.pixel_bytes):
                return
            x = tile.left
            while x < stop:
                pixels = self.next_piece(tile.plane, y, x, stop)
                samples = self.a.row(tile.plane, y, x, pixels)
                results = self.target.writable_row(tile.plane, y, x, pixels)
                factors = self.factors_for(tile.plane, y, x, pixels)
                if how.times > 1:
                    if &factors[0] != already_spread:
                        repeat_pixels(self.spread, factors, how)
                        already_spread = &factors[0]
                    factors = const_view_as[uint8_t](self.spread)[
                        :pixels * self.a.channels * self.b.sample_bytes
                    ]
                self.multiply(results, samples, factors)
                if self.keep_alpha:
                    copy_alpha(view_as[uint32_t](results), whole_pixels(samples))
                x += pixels

    cdef inline Py_ssize_t next_piece(
        self, Py_ssize_t plane, Py_ssize_t y, Py_ssize_t x, Py_ssize_t stop
    ) noexcept nogil:
        """Its pixels. A long run first reaches a cache line, since split stores cost the most."""
        cdef Py_ssize_t head = -<uintptr_t>&self.target.row(plane, y, x, 1)[0] % CACHE_LINE
        cdef Py_ssize_t size = self.target.pixel_bytes
        if head and (stop - x) * size > DIRECT_PIECE_BYTES and head % size == 0:
            return head // size
        return min(stop - x, self.piece_pixels)

    cdef inline const uint8_t[::1] factors_for(
        self, Py_ssize_t plane, Py_ssize_t y, Py_ssize_t x, Py_ssize_t pixels
    ) noexcept nogil:
        plane, y = min(plane, self.b.planes - 1), min(y, self.b.height - 1)
        return self.b.row(plane, y, 0, 1) if self.b.width == 1 else self.b.row(plane, y, x, pixels)

    cdef inline void multiply(
        self, uint8_t[::1] out, const uint8_t[::1] a, const uint8_t[::1] b
    ) noexcept nogil:
        if self.is_tabulated:
            look_up(out, a, self.table)
        elif self.loop == EQUAL_INTEGERS:
            equal_integers(self, out, a, b)
        elif self.loop == EQUAL_FLOATS:
            equal_floats(self, out, a, b)
        elif self.loop == PICTURE_BY_GAINS:
            picture_by_gains(self, out, a, b)
        elif self.loop == ANY_IN_INT64:
            any_widened(self, out, a, b, <int64_t>0)
        elif self.loop == ANY_IN_FLOAT:
            any_widened(self, out, a, b, <float>0)
        else:
            any_widened(self, out, a, b, <double>0)


cdef void equal_integers(
    Multiply kernel, uint8_t[::1] out, const uint8_t[::1] a, const uint8_t[::1] b
) noexcept nogil:
    cdef Py_ssize_t i, size = kernel.a.sample_bytes
    cdef uint16_t[::1] mask = view_as[uint16_t](kernel.wide_b)
    if kernel.a.kind == SIGNED and size == 1:
        exact_products(out, a, b, kernel.how, False, <int8_t>0)
    elif kernel.a.kind == SIGNED and size == 2:
        exact_products(out, a, b, kernel.how, False, <int16_t>0)
    elif kernel.a.kind == SIGNED:
        exact_products(out, a, b, kernel.how, False, <int32_t>0)
    elif size == 2 and kernel.b.sample_bytes == 1:
        for i in range(b.shape[0]):
            mask[i] = b[i]
        exact_products(out, a, bytes_of(mask), kernel.how, False, <uint16_t>0)
    elif size == 2:
        exact_products(out, a, b, kernel.how, False, <uint16_t>0)
    elif kernel.target.sample_bytes == 2:
        exact_products(out, a, b, kernel.how, True, <uint8_t>0)
    elif kernel.how.divisor:
        blend_bytes(out, a, b, kernel.how)
    else:
        exact_products(out, a, b, kernel.how, False, <uint8_t>0)


cdef void equal_floats(
    Multiply kernel, uint8_t[::1] out, const uint8_t[::1] a, const uint8_t[::1] b
) noexcept nogil:
    cdef double scale = kernel.how.scale
    cdef Py_ssize_t done
    if kernel.a.sample_bytes == 8:
        real_products(out, a, b, scale, kernel.takes_one_factor)
    elif kernel.a.sample_bytes == 4:
        real_products(out, a, b, <float>scale, kernel.takes_one_factor)
    else:
        done = 2 * half_products(
            view_as[uint16_t](out), const_view_as[uint16_t](a), const_view_as[uint16_t](b), scale
        )
        if done < a.shape[0]:
            any_widened(kernel, out[done:], a[done:], b[done:], <float>0)


cdef void picture_by_gains(
    Multiply kernel, uint8_t[::1] out, const uint8_t[::1] a, const uint8_t[::1] b
) noexcept nogil:
    cdef double scale = kernel.how.scale
    cdef uint16_t[::1] deep_out = view_as[uint16_t](out)
    if kernel.a.sample_bytes == 1 and kernel.b.sample_bytes == 4:
        gain_products(out, a, const_view_as[float](b), scale)
    elif kernel.a.sample_bytes == 1:
        gain_products(out, a, const_view_as[double](b), scale)
    elif kernel.b.sample_bytes == 4:
        gain_products(deep_out, const_view_as[uint16_t](a), const_view_as[float](b), scale)
    else:
        gain_products(deep_out, const_view_as[uint16_t](a), const_view_as[double](b), scale)


cdef void widen_piece(wide_t[::1] values, const uint8_t[::1] samples, Raster like) noexcept nogil:
    widen(values, samples, like)  # one copy of its loops, for both operands


cdef void any_widened(
    Multiply kernel, uint8_t[::1] out, const uint8_t[::1] a, const uint8_t[::1] b, wide_t wide
) noexcept nogil:
    cdef wide_t[::1] values = view_as[wide_t](kernel.wide_a)[:a.shape[0] // kernel.a.sample_bytes]
    widen_piece(values, a, kernel.a)
    widen_piece(view_as[wide_t](kernel.wide_b), b, kernel.b)
    if wide_t is int64_t:
        exact_products(bytes_of(values), bytes_of(values), kernel.wide_b, kernel.how, False, wide)
    else:
        real_products(
            bytes_of(values), bytes_of(values), kernel.wide_b, <wide_t>kernel.how.scale, False
        )
    if wide_t is double:
        if kernel.target.kind != FLOAT:
            round_to_integers(values, kernel.how)
    narrow(out, kernel.target, values)
