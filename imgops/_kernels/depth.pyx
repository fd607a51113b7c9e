"""Move samples between the channels of a "deep" array and the blocks of a "spatial" one.

Each loop serves both directions: it pairs up the addresses, and `move` says which is written.
"""

from libc.stdint cimport uint8_t

from .raster cimport Raster, Rows, pixel_at
from .repeat cimport copy_bytes
from .tiles cimport Arena, Tile, Tiling, band_height, run_tiles


cdef struct Job:
    Rows deep, spatial
    Py_ssize_t block, channels  # of the spatial array
    bint channels_first, channel_major, to_space


cdef inline void move(
    uint8_t* deep, uint8_t* spatial, Py_ssize_t size, bint to_space
) noexcept nogil:
    copy_bytes(spatial if to_space else deep, deep if to_space else spatial, size)


cdef inline void weave_planes(
    const Job* job, Tile tile, Py_ssize_t block, Py_ssize_t size, bint to_space
) noexcept nogil:
    """Channels first: a spatial row interleaves the rows of `block` deep planes."""
    cdef Py_ssize_t image = tile.plane // job.channels, channel = tile.plane % job.channels
    cdef Py_ssize_t offset_planes = 1 if job.channel_major else job.channels
    cdef Py_ssize_t first_plane = image * job.channels * block * block + channel * (
        block * block if job.channel_major else 1
    )
    cdef Py_ssize_t x, y, j, width = job.deep.width, step = offset_planes * job.deep.plane_stride
    cdef uint8_t* deep
    cdef uint8_t* spatial
    for y in range(tile.top, tile.top + tile.height):
        spatial = pixel_at(&job.spatial, tile.plane, y, 0)
        deep = pixel_at(&job.deep, first_plane + y % block * block * offset_planes, y // block, 0)
        for x in range(width):
            for j in range(block):
                move(deep + j * step + x * size, spatial + (x * block + j) * size, size, to_space)


cdef inline void weave_pixels(
    const Job* job, Tile tile, Py_ssize_t block, Py_ssize_t size, bint to_space
) noexcept nogil:
    """Channels last: a deep pixel holds a whole block of spatial pixels."""
    cdef Py_ssize_t _x, y, i, j, channel, channels = job.channels, run = block * channels * size
    cdef Py_ssize_t row_stride = job.spatial.row_stride
    cdef bint channel_major = job.channel_major and channels > 1
    cdef uint8_t* deep
    cdef uint8_t* spatial
    for y in range(tile.top, tile.top + tile.height):
        deep = pixel_at(&job.deep, tile.plane, y, 0)
        spatial = pixel_at(&job.spatial, tile.plane, y * block, 0)
        for _x in range(tile.width):
            if channel_major:
                for channel in range(channels):
                    for i in range(block):
                        for j in range(block):
                            move(
                                deep + ((channel * block + i) * block + j) * size,
                                spatial + i * row_stride + (j * channels + channel) * size,
                                size,
                                to_space,
                            )
            else:
                for i in range(block):
                    move(deep + i * run, spatial + i * row_stride, run, to_space)
            deep += block * run
            spatial += run


cdef inline void weave(
    const Job* job, Tile tile, Py_ssize_t block, Py_ssize_t size
) noexcept nogil:
    if job.channels_first and job.to_space:
        weave_planes(job, tile, block, size, True)
    elif job.channels_first:
        weave_planes(job, tile, block, size, False)
    elif job.to_space:
        weave_pixels(job, tile, block, size, True)
    else:
        weave_pixels(job, tile, block, size, False)


cdef inline void weave_size(const Job* job, Tile tile, Py_ssize_t size) noexcept nogil:
    if job.block == 2:
        weave(job, tile, 2, size)
    else:
        weave(job, tile, job.block, size)


cdef void weave_tile(const void* opaque, Tile tile, Arena _) noexcept nogil:
    """Constant sizes and blocks let the compiler turn the moves into shuffles."""
    cdef const Job* job = <const Job*>opaque
    if job.deep.sample_bytes == 1:
        weave_size(job, tile, 1)
    elif job.deep.sample_bytes == 2:
        weave_size(job, tile, 2)
    elif job.deep.sample_bytes == 4:
        weave_size(job, tile, 4)
    else:
        weave(job, tile, job.block, job.deep.sample_bytes)


def run(
    Raster deep not None,
    Raster spatial not None,
    Py_ssize_t channels,
    bint channels_first,
    bint channel_major,
    bint to_space,
    int threads,
):
    """Both rasters must be arrays. `channel_major` is the order CRD."""
    cdef Py_ssize_t block = spatial.rows.width // deep.rows.width
    cdef Job job = Job(
        deep.rows, spatial.rows, block, channels, channels_first, channel_major, to_space
    )
    cdef const Rows* rows = &job.spatial if channels_first else &job.deep
    cdef Tiling tiling = Tiling(band_height(rows, rows.width, threads), rows.width, 0)
    run_tiles(weave_tile, &job, rows, tiling, threads)
