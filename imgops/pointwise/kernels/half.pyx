"""Convert whole arrays between float32 and float16."""

from libc.stdint cimport uint16_t

from .halves cimport narrow_to_halves, widen_halves
from .raster cimport Raster, Rows, pixel_at
from .tiles cimport Arena, Tile, Tiling, ceil_div, run_tiles


cdef struct Job:
    Rows source, target


cdef void convert_tile(const void* opaque, Tile tile, Arena _) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef const void* source = pixel_at(&job.source, 0, 0, tile.left)
    cdef void* target = pixel_at(&job.target, 0, 0, tile.left)
    if job.target.sample_bytes == 2:
        narrow_to_halves(<uint16_t*>target, <const float*>source, tile.width)
    else:
        widen_halves(<float*>target, <const uint16_t*>source, tile.width)


def run(Raster source not None, Raster target not None, int threads):
    """Convert one row of one channel."""
    cdef Job job = Job(source.rows, target.rows)
    cdef Tiling tiling = Tiling(1, ceil_div(job.target.width, threads), 0)
    run_tiles(convert_tile, &job, &job.target, tiling, threads)
