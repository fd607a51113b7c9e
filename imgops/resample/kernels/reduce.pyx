"""Shrink 8-bit samples by whole factors, averaging each cell as Pillow's `reduce` does."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from .alpha_bytes cimport premultiply_bytes, unpremultiply_bytes
from .raster cimport Raster, Rows, pixel_at, whole_pixel_t
from .tiles cimport Arena, Tile, Tiling, band_height, even_part, run_tiles, take


cdef enum:
    STRIP_SAMPLES = 8192  # their column sums then stay in the first cache
    LINES = 4  # read together, since memory serves several streams faster than one
    SMALL_CELL = 257  # this many bytes add up within 16 bits


ctypedef fused sum_t:
    uint16_t
    uint32_t


ctypedef fused packed_t:  # one sum, or a whole pixel of 16-bit sums that one addition serves
    uint16_t
    uint32_t
    uint64_t


cdef struct Job:
    Rows source, target
    Py_ssize_t left, top, right, bottom, across, down
    bint premultiply, unpremultiply


cdef struct Buffers:
    uint8_t* premultiplied
    void* columns
    void* cells


cdef inline Buffers carve(Arena* arena, const Job* job, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t samples = min(width * job.across, job.right - job.left) * job.source.lanes
    return Buffers(
        premultiplied=<uint8_t*>take(arena, samples),
        columns=take(arena, 4 * samples),
        cells=take(arena, 4 * width * job.source.lanes),
    )


cdef inline void add_some_lines(
    sum_t* columns, const uint8_t** lines, int count, Py_ssize_t samples, bint first
) noexcept nogil:
    cdef const uint8_t* rows[LINES]  # a copy that no store can change
    cdef Py_ssize_t x, i
    cdef sum_t total
    for i in range(count):
        rows[i] = lines[i]
    for x in range(samples):
        total = 0 if first else columns[x]
        for i in range(count):
            total += rows[i][x]
        columns[x] = total


cdef inline void add_lines(
    sum_t* columns, const uint8_t** lines, int count, Py_ssize_t samples, bint first
) noexcept nogil:
    if count == 1:
        add_some_lines(columns, lines, 1, samples, first)
    elif count == 2:
        add_some_lines(columns, lines, 2, samples, first)
    elif count == 3:
        add_some_lines(columns, lines, 3, samples, first)
    else:
        add_some_lines(columns, lines, 4, samples, first)


cdef inline void add_runs_of(
    packed_t* cells, const packed_t* columns, Py_ssize_t count, Py_ssize_t run, Py_ssize_t lanes
) noexcept nogil:
    cdef Py_ssize_t x, lane, i
    cdef packed_t total
    for x in range(count):
        for lane in range(lanes):
            total = 0
            for i in range(run):
                total += columns[(x * run + i) * lanes + lane]
            cells[x * lanes + lane] = total


cdef inline void add_runs(
    packed_t* cells, const packed_t* columns, Py_ssize_t count, Py_ssize_t run, Py_ssize_t lanes
) noexcept nogil:
    """Constant runs vectorise."""
    if run == 2:
        add_runs_of(cells, columns, count, 2, lanes)
    elif run == 3:
        add_runs_of(cells, columns, count, 3, lanes)
    elif run == 4:
        add_runs_of(cells, columns, count, 4, lanes)
    else:
        add_runs_of(cells, columns, count, run, lanes)


cdef void average(
    uint8_t* row,
    sum_t* cells,
    const sum_t* columns,
    Py_ssize_t count,
    Py_ssize_t across,
    Py_ssize_t down,
    Py_ssize_t lanes,
) noexcept nogil:
    if sum_t is uint32_t:
        add_runs_of(cells, columns, count, across, lanes)
    elif lanes == 4:
        add_runs(<uint64_t*>cells, <const uint64_t*>columns, count, across, 1)
    elif lanes == 1:
        add_runs(cells, columns, count, across, 1)
    elif lanes == 3:
        add_runs(cells, columns, count, across, 3)
    else:
        add_runs_of(cells, columns, count, across, lanes)
    cdef uint32_t half = across * down // 2, reciprocal = (1 << 24) // (across * down)
    cdef Py_ssize_t i
    for i in range(count * lanes):
        row[i] = (cells[i] + half) * reciprocal >> 24


cdef void reduce_row(
    const Job* job, Buffers buffers, Tile tile, Py_ssize_t y, sum_t* columns
) noexcept nogil:
    cdef Py_ssize_t i, count, line = 0, lanes = job.source.lanes
    cdef Py_ssize_t left = job.left + tile.left * job.across, top = job.top + y * job.down
    cdef Py_ssize_t width = min(tile.width * job.across, job.right - left)
    cdef Py_ssize_t height = min(job.down, job.bottom - top)
    cdef const uint8_t* lines[LINES]
    while line < height:
        count = min(height - line, 1 if job.premultiply else <Py_ssize_t>LINES)
        for i in range(count):
            lines[i] = pixel_at(&job.source, tile.plane, top + line + i, left)
        if job.premultiply:
            premultiply_bytes(<uint32_t*>buffers.premultiplied, <whole_pixel_t*>lines[0], width)
            lines[0] = buffers.premultiplied
        add_lines(columns, lines, count, width * lanes, line == 0)
        line += count

    cdef uint8_t* row = pixel_at(&job.target, tile.plane, y, tile.left)
    cdef sum_t* cells = <sum_t*>buffers.cells
    cdef Py_ssize_t whole = width // job.across, rest = width % job.across
    average(row, cells, columns, whole, job.across, height, lanes)
    if rest:
        columns += (width - rest) * lanes
        average(row + whole * lanes, cells, columns, 1, rest, height, lanes)
    if job.unpremultiply:
        unpremultiply_bytes(<uint32_t*>row, <const uint32_t*>row, tile.width)


cdef void reduce_tile(const void* opaque, Tile tile, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef Buffers buffers = carve(&scratch, job, tile.width)
    cdef Py_ssize_t y
    for y in range(tile.top, tile.top + tile.height):
        if job.across * job.down <= SMALL_CELL:
            reduce_row(job, buffers, tile, y, <uint16_t*>buffers.columns)
        else:
            reduce_row(job, buffers, tile, y, <uint32_t*>buffers.columns)


def run(
    Raster source not None,
    Raster target not None,
    (Py_ssize_t, Py_ssize_t, Py_ssize_t, Py_ssize_t) box,
    (Py_ssize_t, Py_ssize_t) factors,
    bint premultiply,
    bint unpremultiply,
    int threads,
):
    """Average the cells of a box. The last cells in each direction may be partial."""
    cdef Job job = Job(
        source.rows, target.rows, box[0], box[1], box[2], box[3], factors[0], factors[1],
        premultiply, unpremultiply,
    )
    cdef Py_ssize_t width = even_part(
        job.target.width, STRIP_SAMPLES // (job.across * job.source.lanes)
    )
    cdef Arena arena = Arena(0, 0)
    carve(&arena, &job, width)
    cdef Tiling tiling = Tiling(band_height(&job.target, width, threads), width, arena.used)
    run_tiles(reduce_tile, &job, &job.target, tiling, threads)
