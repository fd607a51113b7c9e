"""Move samples between the channels of a deep array and the blocks of a spatial one.

Either way, one interleaved row takes a cell in turn from each of `block` split rows:

    split rows    a0 a1 a2 ...    ⇄    interleaved row    a0 b0 a1 b1 a2 b2 ...
                  b0 b1 b2 ...

With channels first, a spatial row interleaves rows of deep planes, and a cell is a sample. With
channels last, a deep row interleaves spatial rows, and a cell is `block` pixels. Each loop serves
both directions: it pairs up the positions, and `move` says which is the target's.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t

from imgops._core.kernels.copies cimport copy_bytes, stream_bytes
from imgops._core.kernels.raster cimport Raster, WritableRaster
from imgops._core.kernels.simd cimport HAS_SHUFFLES
from imgops._core.kernels.simd.memory cimport gather_16, streaming_fence
from imgops._core.kernels.tiles cimport (
    LONGEST_ROW_BYTES, Kernel, Tile, allocate, allocate_rows, round_up
)
from imgops._core.kernels.views cimport borrow_rows, const_borrow_rows


cdef enum:
    PIECE_BYTES = 4096  # of an interleaved row, when streaming


cdef struct Rows:  # one side of a piece: the interleaved row, or the split rows
    Py_ssize_t plane, y, start, length  # the last two in bytes
    Py_ssize_t count, plane_step, y_step


cdef struct Repeats:
    Py_ssize_t count, target_step, source_step


cdef inline Py_ssize_t stride_of(Raster array, Rows rows) noexcept nogil:
    cdef Py_ssize_t last = rows.count - 1, end = rows.start + rows.length - 1
    <void>&array.pixels[rows.plane + last * rows.plane_step, rows.y + last * rows.y_step, end]
    return rows.plane_step * array.pixels.strides[0] + rows.y_step * array.pixels.strides[1]


cdef inline void move(
    uint8_t[:, ::1] target,
    const uint8_t[:, ::1] source,
    Py_ssize_t interleaved_at,
    Py_ssize_t split_row,
    Py_ssize_t split_at,
    Py_ssize_t size,
    bint interleaves,
) noexcept nogil:
    if interleaves:
        copy_bytes(target[0], interleaved_at, source[split_row], split_at, size)
    else:
        copy_bytes(target[split_row], split_at, source[0], interleaved_at, size)


cdef inline void move_cells(
    uint8_t[:, ::1] target,
    const uint8_t[:, ::1] source,
    Py_ssize_t cells,
    Py_ssize_t block,
    Py_ssize_t size,
    bint interleaves,
) noexcept nogil:
    cdef Py_ssize_t x, i
    for x in range(cells):
        for i in range(block):
            move(target, source, (x * block + i) * size, i, x * size, size, interleaves)


cdef inline void move_cells_roughly(
    uint8_t[:, ::1] target,
    const uint8_t[:, ::1] source,
    Py_ssize_t cells,
    Py_ssize_t block,
    Py_ssize_t size,
    Py_ssize_t moved,
    bint interleaves,
) noexcept nogil:
    """Move a constant number of bytes, up to twice too many, which the next cell overwrites."""
    cdef Py_ssize_t x, i, last = cells - 1
    for x in range(last):
        for i in range(block):
            move(target, source, (x * block + i) * size, i, x * size, moved, interleaves)
    for i in range(block):
        move(target, source, (last * block + i) * size, i, last * size, size, interleaves)


cdef inline void move_channels(
    uint8_t[:, ::1] target,
    const uint8_t[:, ::1] source,
    Py_ssize_t cells,
    Py_ssize_t channels,
    Py_ssize_t block,
    Py_ssize_t size,
    bint interleaves,
) noexcept nogil:
    """Channels last in the order CRD, where a deep pixel keeps each channel's block together."""
    cdef Py_ssize_t x, channel, i, j, deep, spatial
    for x in range(cells):
        for channel in range(channels):
            for i in range(block):
                for j in range(block):
                    deep = ((x * channels + channel) * block + i) * block + j
                    spatial = (x * block + j) * channels + channel
                    move(target, source, deep * size, i, spatial * size, size, interleaves)


cdef inline void shuffle_periods(
    uint8_t[:, ::1] target,
    const uint8_t[:, ::1] source,
    const int64_t[:, ::1] offsets,
    const uint8_t[:, :, ::1] orders,
    Repeats along,
    int terms,
) noexcept nogil:
    """The offsets are from a period's start in the first source row."""
    cdef Py_ssize_t period, row, i, piece, to, at
    for period in range(along.count):
        at, piece = period * along.source_step, 0
        for row in range(target.shape[0]):
            for i in range(along.target_step >> 4):
                to = period * along.target_step + 16 * i
                <void>&target[row, to + 15]
                gather_16(
                    &target[row, to], &source[0, at],
                    &offsets[piece, 0], &orders[piece, 0, 0], terms,
                )
                piece += 1


@cython.final
cdef class DepthMove(Kernel):
    """Both rasters must be arrays. `channels` are the spatial one's; `channel_major` is CRD.

    If there are `shuffles`, from _shuffles.py, they do the whole periods of each row.
    """

    cdef Raster source
    cdef WritableRaster target
    cdef Py_ssize_t block, channels, deep_width, cell_bytes, piece_cells
    cdef bint channels_first, channel_major, interleaves, streaming
    cdef uint8_t[::1] staged
    cdef Py_ssize_t period  # in cells, or 0
    cdef const int64_t[:, :, ::1] places
    cdef const uint8_t[:, :, ::1] orders
    cdef int64_t[:, ::1] offsets  # of those places, in the rows at hand

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        Py_ssize_t channels,
        bint channels_first,
        bint channel_major,
        bint to_space,
        bint streaming,
        shuffles,
    ):
        cdef Raster deep = source if to_space else target, spatial = target if to_space else source
        self.source, self.target, self.channels = source, target, channels
        self.channels_first, self.channel_major = channels_first, channel_major
        self.interleaves, self.streaming = to_space == channels_first, streaming
        self.block, self.deep_width = spatial.width // deep.width, deep.width
        self.cell_bytes = spatial.pixel_bytes * (1 if channels_first else self.block)
        cdef Py_ssize_t turn_bytes = self.block * self.cell_bytes
        self.piece_cells = max((PIECE_BYTES if streaming else LONGEST_ROW_BYTES) // turn_bytes, 1)
        if shuffles and HAS_SHUFFLES:
            self.period, self.places, self.orders = shuffles
            self.piece_cells = round_up(self.piece_cells, 16 * self.period)
            self.offsets = allocate_rows[int64_t](self, self.places.shape[0], self.places.shape[1])
        self.staged = allocate[uint8_t](self, self.piece_cells * turn_bytes * streaming)
        cdef Raster interleaved = spatial if channels_first else deep
        self.cover(interleaved, interleaved.width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t x, y, cells
        cdef Rows interleaved, split
        for y in range(tile.top, tile.top + tile.height):
            x = 0
            while x < self.deep_width:
                cells = min(self.deep_width - x, self.piece_cells)
                if self.watch.interrupted(cells * self.block * self.cell_bytes):
                    return
                split = self.split_rows(tile.plane, y, x, cells)
                interleaved = Rows(
                    tile.plane, y, split.start * self.block, split.length * self.block, 1, 0, 0
                )
                if self.interleaves:
                    self.move_piece(interleaved, split, cells)
                else:
                    self.move_piece(split, interleaved, cells)
                x += cells
        if self.streaming:
            streaming_fence()

    cdef inline Rows split_rows(
        self, Py_ssize_t plane, Py_ssize_t y, Py_ssize_t x, Py_ssize_t cells
    ) noexcept nogil:
        """Those of interleaved row y, from cell x on."""
        cdef Py_ssize_t block = self.block, size = self.cell_bytes
        if not self.channels_first:
            return Rows(plane, y * block, x * size, cells * size, block, 0, 1)
        cdef Py_ssize_t step = 1 if self.channel_major else self.channels
        cdef Py_ssize_t channel = 0 if self.channel_major else plane % self.channels
        plane = (plane - channel) * block * block + channel + y % block * block * step
        return Rows(plane, y // block, x * size, cells * size, block, step, 0)

    cdef inline void move_piece(self, Rows to, Rows at, Py_ssize_t cells) noexcept nogil:
        cdef const uint8_t[:, ::1] source = const_borrow_rows(
            &self.source.pixels[at.plane, at.y, at.start],
            at.count, at.length, stride_of(self.source, at),
        )
        cdef uint8_t[:, ::1] target = borrow_rows(
            &self.target.writable_pixels[to.plane, to.y, to.start],
            to.count, to.length, stride_of(self.target, to),
        )
        if not self.streaming:
            self.move_rows(target, source, cells)
            return
        cdef uint8_t[:, ::1] staged = borrow_rows(&self.staged[0], to.count, to.length, to.length)
        cdef Py_ssize_t i
        self.move_rows(staged, source, cells)
        for i in range(to.count):
            stream_bytes(target[i], staged[i])

    cdef inline void move_rows(
        self, uint8_t[:, ::1] target, const uint8_t[:, ::1] source, Py_ssize_t cells
    ) noexcept nogil:
        if not self.period:
            move_any_samples(self, target, source, cells)
            return
        cdef const int64_t[:, :, ::1] places = self.places
        cdef const uint8_t[:, :, ::1] orders = self.orders
        cdef Repeats along = Repeats(
            cells // self.period,
            target.shape[1] // cells * self.period,
            source.shape[1] // cells * self.period,
        )
        cdef int64_t[:, ::1] offsets = self.offsets
        cdef Py_ssize_t piece, i, row, start, terms = orders.shape[1]
        for piece in range(places.shape[0]):
            for i in range(terms):
                row, start = places[piece, i, 0], places[piece, i, 1]
                offsets[piece, i] = row * source.strides[0] + start
                if along.count:
                    <void>&source[row, (along.count - 1) * along.source_step + start + 15]
        if terms == 2:
            shuffle_periods(target, source, offsets, orders, along, 2)
        elif terms == 3:
            shuffle_periods(target, source, offsets, orders, along, 3)
        elif terms == 4:
            shuffle_periods(target, source, offsets, orders, along, 4)
        else:
            shuffle_periods(target, source, offsets, orders, along, terms)
        if cells % self.period:
            move_any_samples(
                self,
                target[:, along.count * along.target_step:],
                source[:, along.count * along.source_step:],
                cells % self.period,
            )


cdef void move_any_samples(
    DepthMove kernel, uint8_t[:, ::1] target, const uint8_t[:, ::1] source, Py_ssize_t cells
) noexcept nogil:
    """Constant sizes and blocks let the compiler turn the moves into shuffles."""
    cdef Py_ssize_t size = kernel.source.sample_bytes
    if kernel.block == 2 and size == 1:
        move_either_way(kernel, target, source, cells, 2, 1)
    elif kernel.block == 2 and size == 2:
        move_either_way(kernel, target, source, cells, 2, 2)
    elif kernel.block == 2 and size == 4:
        move_either_way(kernel, target, source, cells, 2, 4)
    elif size == 1:
        move_either_way(kernel, target, source, cells, kernel.block, 1)
    elif size == 2:
        move_either_way(kernel, target, source, cells, kernel.block, 2)
    elif size == 4:
        move_either_way(kernel, target, source, cells, kernel.block, 4)
    elif size == 8:
        move_either_way(kernel, target, source, cells, kernel.block, 8)
    else:
        move_either_way(kernel, target, source, cells, kernel.block, size)


cdef inline void move_either_way(
    DepthMove kernel,
    uint8_t[:, ::1] target,
    const uint8_t[:, ::1] source,
    Py_ssize_t cells,
    Py_ssize_t block,
    Py_ssize_t size,
) noexcept nogil:
    if kernel.interleaves:
        move_samples(kernel, target, source, cells, block, size, True)
    else:
        move_samples(kernel, target, source, cells, block, size, False)


cdef inline void move_samples(
    DepthMove kernel,
    uint8_t[:, ::1] target,
    const uint8_t[:, ::1] source,
    Py_ssize_t cells,
    Py_ssize_t block,
    Py_ssize_t size,
    bint interleaves,
) noexcept nogil:
    if kernel.channels_first:
        move_cells(target, source, cells, block, size, interleaves)
    elif kernel.channels == 1:
        move_cells(target, source, cells, block, block * size, interleaves)
    elif kernel.channel_major and kernel.channels == 3:
        move_channels(target, source, cells, 3, block, size, interleaves)
    elif kernel.channel_major:
        move_channels(target, source, cells, kernel.channels, block, size, interleaves)
    elif kernel.cell_bytes > 32:
        move_cells(target, source, cells, block, kernel.cell_bytes, interleaves)
    elif kernel.cell_bytes > 16:
        move_cells_roughly(target, source, cells, block, kernel.cell_bytes, 32, interleaves)
    elif kernel.cell_bytes > 8:
        move_cells_roughly(target, source, cells, block, kernel.cell_bytes, 16, interleaves)
    elif kernel.cell_bytes >= 4:
        move_cells_roughly(target, source, cells, block, kernel.cell_bytes, 8, interleaves)
    else:
        move_cells(target, source, cells, block, kernel.cell_bytes, interleaves)
