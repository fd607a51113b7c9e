# imgops: also build for avx512vnni
"""Resize by separable convolution, the two passes joined through a few rows that stay in cache.

Horizontal first, strips of source rows fill a ring, which the vertical pass reads. Vertical first,
it reads the source, through the ring if that needs converting, and fills a strip.

Any WeightTable will do. Floats have no limits. In fixed point, a weight is Pillow's, of 22
fractional bits, and each pair of neighbouring weights must add up to less than 2 in magnitude.
"""

from imgops._core.kernels.alpha_bytes cimport premultiply_bytes, unpremultiply_bytes
from imgops._core.kernels.float_rows cimport (
    light_levels, restore_colours, store_reals, tabulate_light, to_floats
)
from imgops._core.kernels.raster cimport FLOAT, Raster, WritableRaster
from imgops._core.kernels.tiles cimport CACHE_LINE, Kernel, Tile, allocate_rows, ceil_div, round_up
from imgops._core.kernels.views cimport borrow, const_borrow, view_as
from imgops._core.kernels.weighted_pairs cimport divide_pairs, make_pairs

from .picks cimport pick
from .pillow_rounding cimport cannot_overflow, round_as_stored
from .vertical cimport sum_rows
from .weights cimport ALIGNED_PAIRS, DIGIT_QUADS, FLOAT32, FLOAT64, HEADROOM, SPLIT_QUADS, WORDS
from .words cimport words_as_floats

include "horizontal.pxi"


cdef enum:
    RING_BYTES = 512 << 10  # about the second cache; wider pictures are cut into panels
    COLUMN_BYTES = 24 << 10  # most of the first
    NARROWEST_PANEL = 64  # outputs; panels overlap by the filter's width
    MOST_UPCOMING = 8  # source rows to prefetch


# Of an output's weight, if NaN is omitted. Exactly half must pass, however it has been rounded.
cdef double LEAST_SHARE = 0.5 - 1e-5

ACROSS_FORMAT = (  # in fixed point
    ALIGNED_PAIRS if GROUP_TAPS == 2 else DIGIT_QUADS if GROUP_VECTORS == 1 else SPLIT_QUADS
)


@cython.final
cdef class Separable(Kernel):
    """Resample in fixed point, float32 or float64, according to the format of the weights.

    In fixed point, alpha is premultiplied as Pillow does it, and `linear` is not available.
    Short weights across come first, and are followed by words or float32 down.
    `as_pillow` is for Pillow's deep modes: whether 16 bits wrap, and a flag that is cleared if the
    result may not be Pillow's. To omit NaN, the passes take pairs (weighted_pairs.pxd).
    """

    cdef Raster source
    cdef WritableRaster target
    cdef WeightTable across, down
    cdef bint vertical_first, linear, premultiplies, unpremultiplies, omits_nan
    cdef bint converts_source, converts_target
    cdef bint as_pillow, wraps
    cdef uint8_t[::1] matches_pillow
    cdef bint copies_source  # to convert it or to pack it
    cdef Py_ssize_t work_bytes, pixel_bytes  # of a sample and a pixel between the passes
    cdef Py_ssize_t strip_bytes  # of a sample that the horizontal pass gives
    cdef Py_ssize_t channels, bands  # of such a pixel
    cdef Py_ssize_t column_width
    cdef Strip strip
    cdef uint8_t[:, ::1] strip_rows  # source pixels wide
    cdef uint8_t[:, ::1] staged  # target pixels wide: rows on their way out, then one for waste
    cdef uint8_t[:, ::1] ring
    cdef const uint8_t** ring_list  # twice over, so that any run of rows is contiguous
    cdef uint8_t[::1] spare, packed, unpaired
    cdef uint8_t[::1] light  # each level of a sample in linear light, if that is worth listing

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        WeightTable across not None,
        WeightTable down not None,
        bint vertical_first,
        bint linear,
        bint premultiply,
        bint unpremultiply,
        as_pillow=None,
        bint omits_nan=False,
    ):
        if as_pillow is not None:
            self.as_pillow, (self.wraps, self.matches_pillow) = True, as_pillow
        self.source, self.target, self.across, self.down = source, target, across, down
        self.vertical_first, self.linear = vertical_first, linear
        self.premultiplies, self.unpremultiplies = premultiply, unpremultiply
        self.work_bytes = (
            8 if down.format >= FLOAT64
            else 4 if down.format == FLOAT32
            else 2 if down.format == WORDS
            else 1
        )
        self.strip_bytes = 2 if across.is_short else self.work_bytes
        self.omits_nan = omits_nan
        self.channels, self.bands = source.channels << omits_nan, source.bands << omits_nan
        self.pixel_bytes = self.channels * self.work_bytes
        self.converts_target = self.work_bytes > 2 or unpremultiply
        cdef bint strip_premultiplies = (
            premultiply and self.work_bytes == 1 and not vertical_first and source.bands == 4
        )
        self.converts_source = not across.is_short and (
            linear
            or omits_nan
            or (premultiply and not strip_premultiplies)
            or self.work_bytes != source.sample_bytes
            or (self.work_bytes > 1 and source.kind != FLOAT)
        )
        self.copies_source = self.converts_source or across.run > 0
        cdef Py_ssize_t levels = light_levels(source) if linear else 0
        self.light = allocate[uint8_t](self, max(levels, 1) * self.work_bytes)
        if self.work_bytes == 4:
            tabulate_light(borrow(<float*>&self.light[0], levels), source)
        else:
            tabulate_light(borrow(<double*>&self.light[0], levels), source)
        cdef Py_ssize_t panel = self.panel_width()
        self.allocate_buffers(panel)
        cdef Py_ssize_t window_bytes = panel * self.pixel_bytes * (down.longest + 2)
        cdef Py_ssize_t columns = ceil_div(window_bytes, COLUMN_BYTES)
        self.column_width = round_up(ceil_div(panel, columns), NARROWEST_PANEL)
        self.strip.premultiplies = strip_premultiplies
        self.cover(target, panel)

    cdef Py_ssize_t pixels_read(self, Py_ssize_t left, Py_ssize_t width) noexcept nogil:
        """How many source pixels, from across.first[left], these outputs read."""
        cdef Py_ssize_t last = min(left + width, self.target.width) - 1
        cdef Py_ssize_t stop = self.across.first[last] + self.across.count[last]
        cdef Py_ssize_t length = self.across.run * self.target.width or self.source.width
        return min(stop, length) - self.across.first[left]

    cdef Py_ssize_t panel_width(self) noexcept:
        cdef Py_ssize_t width = self.target.width
        cdef Py_ssize_t held_width = self.pixels_read(0, width) if self.vertical_first else width
        cdef Py_ssize_t rows = self.down.longest + self.strip_height()
        cdef Py_ssize_t panels = ceil_div(rows * held_width * self.pixel_bytes, RING_BYTES)
        return min(round_up(ceil_div(width, panels), NARROWEST_PANEL), width)

    cdef inline int strip_height(self) noexcept nogil:
        return strip_height(self.channels, self.strip_bytes)

    cdef void allocate_buffers(self, Py_ssize_t panel):
        cdef Py_ssize_t i, widest = 0, rows = self.strip_height()
        for i in range(ceil_div(self.target.width, panel)):
            widest = max(widest, self.pixels_read(i * panel, panel))
        self.strip = Strip(self, self.across, self.channels, self.strip_bytes)
        self.strip_rows = self.allocate_pixels(
            rows, widest * (self.vertical_first or self.copies_source)
        )
        self.staged = self.allocate_pixels(rows + 1, panel)
        if self.vertical_first:
            self.ring = self.allocate_pixels(self.down.longest + 1, widest * self.copies_source)
        else:
            self.ring = self.allocate_pixels(self.down.longest + rows, panel)
        self.ring_list = <const uint8_t**>self.reserve(2 * self.ring.shape[0] * sizeof(uint8_t*))
        for i in range(self.ring.shape[0]):
            self.ring_list[i] = self.ring_list[i + self.ring.shape[0]] = &self.ring[i, 0]
        self.spare = allocate[uint8_t](self, max(widest, panel) * self.work_bytes)
        if self.omits_nan:
            self.unpaired = allocate[uint8_t](self, max(widest, panel) * self.pixel_bytes // 2)
        cdef bint packs = self.across.run > 0
        self.packed = allocate[uint8_t](self, widest * self.source.pixel_bytes * packs)

    cdef uint8_t[:, ::1] allocate_pixels(self, Py_ssize_t height, Py_ssize_t width):
        # An odd number of cache lines keeps the rows from competing for the same cache sets.
        cdef Py_ssize_t lines = ceil_div(width * self.pixel_bytes, CACHE_LINE) | 1
        return allocate_rows[uint8_t](self, height, lines * CACHE_LINE)

    cdef void fill(self, Tile tile) noexcept nogil:
        self.strip.left, self.strip.width = tile.left, tile.width
        self.strip.source_left = self.across.first[tile.left]
        self.strip.source_width = self.pixels_read(tile.left, tile.width)
        if self.work_bytes == 1:
            self.both_passes(tile, <uint8_t>0)
        elif self.work_bytes == 2:
            self.across_then_down(tile, <int16_t>0)
        elif self.work_bytes == 4:
            self.both_passes(tile, <float>0)
        else:
            self.both_passes(tile, <double>0)

    cdef inline void both_passes(self, Tile tile, work_t work) noexcept nogil:
        if self.vertical_first:
            self.down_then_across(tile, work)
        else:
            self.across_then_down(tile, work)

    cdef void across_then_down(self, Tile tile, work_t work) noexcept nogil:
        cdef Py_ssize_t top = tile.top, stop = top, ready = 0
        while top < tile.top + tile.height:
            ready = max(ready, self.down.first[top])
            if self.watch.interrupted(0):
                return
            ready = self.across_into_ring(tile, ready, work)
            while (
                stop < tile.top + tile.height
                and self.down.first[stop] + self.down.count[stop] <= ready
            ):
                stop += 1
            if stop > top:
                self.down_from_ring(Tile(tile.plane, top, tile.left, stop - top, tile.width), work)
            top = stop

    cdef inline Py_ssize_t across_into_ring(
        self, Tile tile, Py_ssize_t top, work_t work
    ) noexcept nogil:
        """Resample a strip of source rows. Return the next to read."""
        cdef Py_ssize_t length = self.ring.shape[0], slot = top % length
        cdef int i, rows = self.strip_height()
        for i in range(rows):
            self.strip.targets[i] = &self.ring[slot, 0]
            slot = slot + 1 if slot + 1 < length else 0
            if top + i < self.source.height:
                self.strip.sources[i] = self.source_row(
                    tile, top + i, rows, row_of(self.strip_rows, i), work
                )
            else:
                self.strip.sources[i] = self.strip.sources[0]
        if work_t is float and self.across.is_short:
            self.across_by_way_of_words(rows)
        else:
            horizontal_pass(self.strip, self.channels, self.bands, work)
        for i in range(rows):
            self.end_pass(self.strip.targets[i], tile.width, work)
        return top + rows

    cdef inline void down_from_ring(self, Tile tile, work_t work) noexcept nogil:
        """Go down the tile's columns in turn, so that their rows stay in the first cache."""
        cdef Py_ssize_t y, slot, x = 0, length = self.ring.shape[0]
        cdef Tile column = tile
        cdef const uint8_t* final_row
        while x < tile.width:
            column.left, column.width = tile.left + x, min(self.column_width, tile.width - x)
            for slot in range(length):
                self.ring_list[slot] = &self.ring[slot, x * self.pixel_bytes]
                self.ring_list[slot + length] = self.ring_list[slot]
            for y in range(tile.top, tile.top + tile.height):
                if self.watch.interrupted(self.down.count[y] * column.width * self.pixel_bytes):
                    return
                final_row = &self.target.row(tile.plane, y, column.left, column.width)[0]
                self.vertical_pass(
                    self.target_row(column, y, 0), column.width, y, &final_row,
                    self.converts_target, work,
                )
                self.finish_row(column, y, 0, work)
            x += column.width

    cdef void across_by_way_of_words(self, int rows) noexcept nogil:
        cdef uint8_t* floats[MOST_ROWS]
        cdef int i
        for i in range(rows):
            floats[i], self.strip.targets[i] = self.strip.targets[i], &self.staged[i, 0]
        horizontal_pass(self.strip, self.channels, self.bands, <int16_t>0)
        for i in range(rows):
            words_as_floats(
                borrow(<float*>floats[i], self.strip.width * self.channels),
                view_as[int16_t](row_of(self.staged, i)),
            )

    cdef void down_then_across(self, Tile tile, work_t work) noexcept nogil:
        cdef Py_ssize_t y, top = tile.top, ready = 0, length = self.ring.shape[0]
        cdef int i, wanted, upcoming_count, rows = self.strip_height()
        cdef const uint8_t* upcoming[MOST_UPCOMING]
        if not self.copies_source:  # the list is then of source rows, and each must be readable
            for y in range(2 * length):
                self.ring_list[y] = &self.stored_row(tile, 0)[0]
        while top < tile.top + tile.height:
            if self.watch.interrupted(rows * tile.width * self.pixel_bytes):
                return
            wanted = min(rows, tile.top + tile.height - top)
            for i in range(wanted):
                ready = self.read_ring(tile, top + i, ready, work)
                upcoming_count = self.list_upcoming(upcoming, tile, top + i + 1, ready)
                self.vertical_pass(
                    &self.strip_rows[i, 0],
                    self.strip.source_width,
                    top + i,
                    upcoming,
                    upcoming_count,
                    work,
                )
                self.end_pass(&self.strip_rows[i, 0], self.strip.source_width, work)
                self.strip.sources[i] = &self.strip_rows[i, 0]
                self.strip.targets[i] = self.target_row(tile, top + i, i)
            for i in range(wanted, rows):
                self.strip.sources[i] = self.strip.sources[0]
                self.strip.targets[i] = &self.staged[rows, 0]
            horizontal_pass(self.strip, self.channels, self.bands, work)
            for i in range(wanted):
                self.finish_row(tile, top + i, i, work)
            top += rows

    cdef inline Py_ssize_t read_ring(
        self, Tile tile, Py_ssize_t output, Py_ssize_t ready, work_t work
    ) noexcept nogil:
        """List the source rows from `ready` on that an output reads. Return the next to read."""
        cdef Py_ssize_t y, slot, stop = self.down.first[output] + self.down.count[output]
        cdef Py_ssize_t jump = (
            self.down.first[min(output + 1, self.target.height - 1)] - self.down.first[output]
        )
        for y in range(max(ready, self.down.first[output]), stop):
            if self.watch.interrupted(self.strip.source_width * self.pixel_bytes):
                break
            slot = y % self.ring.shape[0]
            self.ring_list[slot] = self.source_row(tile, y, jump, row_of(self.ring, slot), work)
            self.ring_list[slot + self.ring.shape[0]] = self.ring_list[slot]
        return max(ready, stop)

    cdef inline int list_upcoming(
        self, const uint8_t** rows, Tile tile, Py_ssize_t output, Py_ssize_t ready
    ) noexcept nogil:
        """The same rows, as they are stored. Return how many there are."""
        if output == self.target.height or self.across.run:
            return 0
        cdef Py_ssize_t first = max(self.down.first[output], ready)
        cdef Py_ssize_t stop = self.down.first[output] + self.down.count[output]
        cdef int i, count = min(max(stop - first, 0), MOST_UPCOMING)
        for i in range(count):
            rows[i] = &self.stored_row(tile, first + i)[0]
        return count

    cdef void vertical_pass(
        self,
        uint8_t* row,
        Py_ssize_t width,
        Py_ssize_t y,
        const uint8_t** upcoming,
        int upcoming_count,
        work_t work,
    ) noexcept nogil:
        cdef Py_ssize_t count = round_up(self.down.count[y], 2 if work_t is uint8_t else 1)
        cdef Py_ssize_t slot = self.down.first[y] % self.ring.shape[0]
        sum_rows(
            borrow(row, width * (self.channels if work_t is int16_t else self.pixel_bytes)),
            listed_rows(&self.ring_list[slot], count, width * self.pixel_bytes),
            row_of(self.down.weights, y),
            listed_rows(upcoming, upcoming_count, width * self.source.pixel_bytes),
            self.source.sample_bytes >> self.omits_nan,
            self.watch,
            work,
        )

    cdef inline const uint8_t[::1] stored_row(self, Tile tile, Py_ssize_t y) noexcept nogil:
        return self.source.row(tile.plane, y, self.strip.source_left, self.strip.source_width)

    cdef inline const uint8_t* source_row(
        self, Tile tile, Py_ssize_t y, Py_ssize_t jump, uint8_t[::1] room, work_t work
    ) noexcept nogil:
        """Where a row lies ready for the first pass: in the source, or in `room`.

        The row that is `jump` further down will be wanted soon.
        """
        if not self.copies_source:
            return &self.stored_row(tile, y)[0]
        if not self.across.run:
            convert_row(self, room, self.stored_row(tile, y), work)
        elif self.converts_source:
            self.pack_row(self.packed, tile, y, jump)
            convert_row(
                self, room, self.packed[:self.strip.source_width * self.source.pixel_bytes], work
            )
        else:
            self.pack_row(room, tile, y, jump)
        return &room[0]

    cdef inline void pack_row(
        self, uint8_t[::1] room, Tile tile, Py_ssize_t y, Py_ssize_t jump
    ) noexcept nogil:
        cdef Py_ssize_t run = self.across.run, width = self.source.width
        pick(
            room,
            self.source.row(tile.plane, y, 0, width),
            self.source.row(tile.plane, min(y + jump, self.source.height - 1), 0, width),
            const_borrow(&self.across.origins[tile.left], self.strip.source_width // run),
            self.source.pixel_bytes,
            run,
        )

    cdef inline uint8_t* target_row(self, Tile tile, Py_ssize_t y, int slot) noexcept nogil:
        """Where the second pass puts a row, before `finish_row`."""
        if self.converts_target:
            return &self.staged[slot, 0]
        return &self.target.writable_row(tile.plane, y, tile.left, tile.width)[0]

    cdef inline void end_pass(self, uint8_t* row, Py_ssize_t width, work_t _) noexcept nogil:
        if work_t is double and self.as_pillow:
            if not round_as_stored(borrow(<double*>row, width), self.source, self.wraps):
                self.matches_pillow[0] = False

    cdef void finish_row(self, Tile tile, Py_ssize_t y, int slot, work_t work) noexcept nogil:
        if not self.converts_target:
            return
        self.end_pass(&self.staged[slot, 0], tile.width, work)
        cdef uint8_t[::1] samples = self.target.writable_row(tile.plane, y, tile.left, tile.width)
        cdef uint8_t[::1] staged = row_of(self.staged, slot)[:tile.width * self.pixel_bytes]
        cdef work_t gain = 1 if self.as_pillow else HEADROOM * HEADROOM
        if work_t is uint8_t:
            unpremultiply_bytes(samples, staged)
        elif work_t is not int16_t:
            if self.omits_nan:
                divide_pairs(
                    view_as[work_t](self.unpaired[:staged.shape[0] // 2]), view_as[work_t](staged),
                    <work_t>LEAST_SHARE, <work_t>(1 / gain), self.source.channels,
                    self.unpremultiplies,
                )
                staged, gain = self.unpaired[:staged.shape[0] // 2], 1
            gain = restore_colours(
                view_as[work_t](staged), view_as[work_t](self.spare), gain,
                self.source, self.target, self.linear, self.unpremultiplies,
            )
            store_reals(samples, self.target, view_as[work_t](staged), gain)


cdef void convert_row(
    Separable kernel, uint8_t[::1] room, const uint8_t[::1] samples, work_t _
) noexcept nogil:
    cdef Py_ssize_t length = kernel.strip.source_width * kernel.pixel_bytes
    cdef uint8_t[::1] floats = room[:length]
    if work_t is uint8_t:
        premultiply_bytes(room, samples)
    elif work_t is not int16_t:
        if kernel.omits_nan:
            floats = kernel.unpaired[:length // 2]
        to_floats(
            view_as[work_t](floats),
            view_as[work_t](kernel.spare),
            samples, kernel.source, kernel.linear, view_as[work_t](kernel.light),
            kernel.premultiplies,
        )
        if kernel.omits_nan:
            make_pairs(
                view_as[work_t](room), view_as[work_t](floats), <work_t>1, kernel.source.channels,
                kernel.premultiplies,
            )
    if work_t is double and kernel.as_pillow and kernel.source.sample_bytes == 4:
        if not cannot_overflow(view_as[double](room)[:kernel.strip.source_width], kernel.source):
            kernel.matches_pillow[0] = False
