"""Repeat each pixel across and down."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from .copies cimport stream_bytes
from .raster cimport Raster, Rows, pixel_at
from .repeat cimport Repeater, repeat_pixels, repeater
from .simd cimport streaming_fence
from .tiles cimport Arena, Tile, Tiling, band_height, run_tiles, take


cdef enum:
    PIECE_BYTES = 8192  # of output: still in the first cache when it is copied down


cdef struct Job:
    Rows source, target
    Repeater across
    Py_ssize_t down, piece
    bint streaming


cdef void upsample_tile(const void* opaque, Tile tile, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef Py_ssize_t x, y, row, pixels, across = job.across.times
    cdef uint8_t* first
    cdef uint8_t* target
    for y in range(tile.top, tile.top + tile.height):
        x = 0
        while x < tile.width:
            pixels = min(tile.width - x, job.piece)
            first = pixel_at(&job.target, tile.plane, y * job.down, x * across)
            if job.streaming:
                first = <uint8_t*>scratch.start
            repeat_pixels(first, pixel_at(&job.source, tile.plane, y, x), pixels, job.across)
            for row in range(y * job.down + (not job.streaming), (y + 1) * job.down):
                target = pixel_at(&job.target, tile.plane, row, x * across)
                if job.streaming:
                    stream_bytes(target, first, pixels * across * job.source.pixel_bytes)
                else:
                    memcpy(target, first, pixels * across * job.source.pixel_bytes)
            x += pixels
    if job.streaming:
        streaming_fence()


def run(Raster source not None, Raster target not None, int threads, bint streaming=False):
    """Fill a target whose sides are whole multiples of the source's.

    `streaming` writes past the cache.
    """
    cdef const Rows* rows = &source.rows
    cdef Py_ssize_t across = target.rows.width // rows.width
    cdef Job job = Job(
        source=source.rows,
        target=target.rows,
        across=repeater(rows.pixel_bytes, across),
        down=target.rows.height // rows.height,
        piece=max(PIECE_BYTES // (rows.pixel_bytes * across), 1),
        streaming=streaming,
    )
    cdef Arena arena = Arena(0, 0)
    take(&arena, job.piece * across * rows.pixel_bytes * streaming)
    cdef Tiling tiling = Tiling(band_height(rows, rows.width, threads), rows.width, arena.used)
    run_tiles(upsample_tile, &job, rows, tiling, threads)
