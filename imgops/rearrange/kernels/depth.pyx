"""Move samples between the channels of a "deep" array and the blocks of a "spatial" one.

Either way, one "woven" row interleaves `block` "strands". With channels first it is a spatial row,
and the strands lie in deep planes; with channels last it is a deep row, and they are spatial rows.
Each loop serves both directions: it pairs up the addresses, and `move` says which is written.
"""

from libc.stdint cimport uint8_t

from .copies cimport copy_bytes, stream_bytes
from .raster cimport Raster, Rows, pixel_at
from .simd cimport streaming_fence
from .tiles cimport Arena, Tile, Tiling, band_height, run_tiles, take


cdef enum:
    PIECE_BYTES = 4096  # of a woven row


cdef struct Job:
    Rows deep, spatial
    Py_ssize_t block, channels  # of the spatial array
    Py_ssize_t cell_bytes, piece_cells  # a cell is what one deep pixel has in one strand
    bint channels_first, channel_major, weaves, streaming


cdef struct Piece:
    uint8_t* woven
    uint8_t* strands
    Py_ssize_t strand_stride, cells


cdef inline Piece piece_at(
    const Job* job, Py_ssize_t plane, Py_ssize_t y, Py_ssize_t x
) noexcept nogil:
    """From deep column x on, of woven row y."""
    cdef Py_ssize_t block = job.block, cells = min(job.deep.width - x, job.piece_cells)
    if not job.channels_first:
        return Piece(
            pixel_at(&job.deep, plane, y, x),
            pixel_at(&job.spatial, plane, y * block, x * block),
            job.spatial.row_stride,
            cells,
        )
    cdef Py_ssize_t step = 1 if job.channel_major else job.channels  # planes between strands
    cdef Py_ssize_t channel = 0 if job.channel_major else plane % job.channels
    cdef Py_ssize_t first = (plane - channel) * block * block + channel + y % block * block * step
    return Piece(
        pixel_at(&job.spatial, plane, y, x * block),
        pixel_at(&job.deep, first, y // block, x),
        step * job.deep.plane_stride,
        cells,
    )


cdef inline void move(uint8_t* woven, uint8_t* strand, Py_ssize_t size, bint weaves) noexcept nogil:
    copy_bytes(woven if weaves else strand, strand if weaves else woven, size)


cdef inline void move_cells(
    Piece piece, Py_ssize_t block, Py_ssize_t size, bint weaves
) noexcept nogil:
    cdef Py_ssize_t x, i
    for x in range(piece.cells):
        for i in range(block):
            move(
                piece.woven + (x * block + i) * size,
                piece.strands + i * piece.strand_stride + x * size,
                size,
                weaves,
            )


cdef inline void move_channels(
    Piece piece, Py_ssize_t channels, Py_ssize_t block, Py_ssize_t size, bint weaves
) noexcept nogil:
    """Channels last in the order CRD, where a deep pixel keeps each channel's block together."""
    cdef Py_ssize_t x, channel, i, j
    for x in range(piece.cells):
        for channel in range(channels):
            for i in range(block):
                for j in range(block):
                    move(
                        piece.woven + (((x * channels + channel) * block + i) * block + j) * size,
                        piece.strands
                        + i * piece.strand_stride
                        + ((x * block + j) * channels + channel) * size,
                        size,
                        weaves,
                    )


cdef inline void move_samples(
    const Job* job, Piece piece, Py_ssize_t block, Py_ssize_t size, bint weaves
) noexcept nogil:
    if job.channels_first:
        move_cells(piece, block, size, weaves)
    elif job.channels == 1:
        move_cells(piece, block, block * size, weaves)
    elif job.channel_major:
        move_channels(piece, job.channels, block, size, weaves)
    else:
        move_cells(piece, block, job.cell_bytes, weaves)


cdef inline void move_blocks(
    const Job* job, Piece piece, Py_ssize_t block, Py_ssize_t size
) noexcept nogil:
    if job.weaves:
        move_samples(job, piece, block, size, True)
    else:
        move_samples(job, piece, block, size, False)


cdef inline void move_sized(const Job* job, Piece piece, Py_ssize_t size) noexcept nogil:
    if job.block == 2:
        move_blocks(job, piece, 2, size)
    else:
        move_blocks(job, piece, job.block, size)


cdef void move_piece(const Job* job, Piece piece) noexcept nogil:
    """Constant sizes and blocks let the compiler turn the moves into shuffles."""
    if job.deep.sample_bytes == 1:
        move_sized(job, piece, 1)
    elif job.deep.sample_bytes == 2:
        move_sized(job, piece, 2)
    elif job.deep.sample_bytes == 4:
        move_sized(job, piece, 4)
    else:
        move_blocks(job, piece, job.block, job.deep.sample_bytes)


cdef inline void stream_piece(const Job* job, Piece piece, uint8_t* staged) noexcept nogil:
    cdef Py_ssize_t i, strand_bytes = piece.cells * job.cell_bytes
    if job.weaves:
        move_piece(job, Piece(staged, piece.strands, piece.strand_stride, piece.cells))
        stream_bytes(piece.woven, staged, job.block * strand_bytes)
        return
    move_piece(job, Piece(piece.woven, staged, strand_bytes, piece.cells))
    for i in range(job.block):
        stream_bytes(piece.strands + i * piece.strand_stride, staged, strand_bytes)
        staged += strand_bytes


cdef void move_tile(const void* opaque, Tile tile, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef Py_ssize_t x, y
    cdef Piece piece
    for y in range(tile.top, tile.top + tile.height):
        x = 0
        while x < job.deep.width:
            piece = piece_at(job, tile.plane, y, x)
            if job.streaming:
                stream_piece(job, piece, <uint8_t*>scratch.start)
            else:
                move_piece(job, piece)
            x += piece.cells
    if job.streaming:
        streaming_fence()


def run(
    Raster deep not None,
    Raster spatial not None,
    Py_ssize_t channels,
    bint channels_first,
    bint channel_major,
    bint to_space,
    int threads,
    bint streaming,
):
    """Both rasters must be arrays. `channel_major` is the order CRD."""
    cdef Py_ssize_t block = spatial.rows.width // deep.rows.width
    cdef Py_ssize_t cell_bytes = spatial.rows.pixel_bytes * (1 if channels_first else block)
    cdef Job job = Job(
        deep=deep.rows,
        spatial=spatial.rows,
        block=block,
        channels=channels,
        cell_bytes=cell_bytes,
        piece_cells=max(PIECE_BYTES // (block * cell_bytes), 1) if streaming else deep.rows.width,
        channels_first=channels_first,
        channel_major=channel_major,
        weaves=to_space == channels_first,
        streaming=streaming,
    )
    cdef const Rows* woven = &job.spatial if channels_first else &job.deep
    cdef Arena arena = Arena(0, 0)
    take(&arena, job.piece_cells * block * cell_bytes * streaming)
    cdef Tiling tiling = Tiling(band_height(woven, woven.width, threads), woven.width, arena.used)
    run_tiles(move_tile, &job, woven, tiling, threads)
