"""Resize by copying the pixels that two tables of indices name."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from .copies cimport copy_bytes
from .raster cimport Raster, Rows, pixel_at
from .simd cimport prefetch
from .tiles cimport Arena, Tile, Tiling, band_height, run_tiles


cdef enum:
    UNROLLED = 8


cdef struct Job:
    Rows source, target
    const Py_ssize_t* columns
    const Py_ssize_t* rows
    Py_ssize_t columns_inside


cdef inline void pick(
    uint8_t* target,
    const uint8_t* source,
    const uint8_t* upcoming,
    const Py_ssize_t* columns,
    Py_ssize_t count,
    Py_ssize_t size,
) noexcept nogil:
    """`upcoming` is the next source row: the CPU cannot foresee a jump of several rows."""
    cdef Py_ssize_t i, x = 0
    while x + UNROLLED <= count:
        prefetch(upcoming + columns[x] * size)
        prefetch(upcoming + columns[x + UNROLLED // 2] * size)
        for i in range(<int>UNROLLED):
            copy_bytes(target + (x + i) * size, source + columns[x + i] * size, size)
        x += UNROLLED
    for i in range(x, count):
        copy_bytes(target + i * size, source + columns[i] * size, size)


cdef void pick_tile(const void* opaque, Tile tile, Arena _) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef Py_ssize_t y, after, size = job.source.pixel_bytes, count = job.columns_inside
    cdef const uint8_t* source
    cdef const uint8_t* upcoming
    cdef uint8_t* target
    for y in range(tile.top, tile.top + tile.height):
        target = pixel_at(&job.target, tile.plane, y, 0)
        if job.rows[y] >= job.source.height:
            memset(target, 0, tile.width * size)
            continue
        if y > tile.top and job.rows[y] == job.rows[y - 1]:
            memcpy(target, pixel_at(&job.target, tile.plane, y - 1, 0), tile.width * size)
            continue
        source = pixel_at(&job.source, tile.plane, job.rows[y], 0)
        after = job.rows[min(y + 1, job.target.height - 1)]
        upcoming = pixel_at(&job.source, tile.plane, min(after, job.source.height - 1), 0)
        if size == 1:
            pick(target, source, upcoming, job.columns, count, 1)
        elif size == 2:
            pick(target, source, upcoming, job.columns, count, 2)
        elif size == 3:
            pick(target, source, upcoming, job.columns, count, 3)
        elif size == 4:
            pick(target, source, upcoming, job.columns, count, 4)
        else:
            pick(target, source, upcoming, job.columns, count, size)
        memset(target + count * size, 0, (tile.width - count) * size)


def run(
    Raster source not None,
    Raster target not None,
    const Py_ssize_t[::1] columns not None,
    const Py_ssize_t[::1] rows not None,
    int threads,
):
    """The indices must rise. One past the source's edge gives a zero pixel, as in Pillow."""
    cdef Job job = Job(source.rows, target.rows, &columns[0], &rows[0], columns.shape[0])
    while job.columns_inside and columns[job.columns_inside - 1] >= job.source.width:
        job.columns_inside -= 1
    cdef Py_ssize_t width = job.target.width
    cdef Tiling tiling = Tiling(band_height(&job.target, width, threads), width, 0)
    run_tiles(pick_tile, &job, &job.target, tiling, threads)
