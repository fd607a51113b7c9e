"""Resize by separable convolution, the two passes joined through a few rows that stay in cache.

Horizontal first, strips of source rows fill a ring, which the vertical pass reads. Vertical first,
it reads the source, through the ring if that needs converting, and fills a strip.
"""

from libc.stdint cimport uint8_t, uint32_t

from .alpha_bytes cimport premultiply_bytes, unpremultiply_bytes
from .horizontal cimport Strip, carve_strip, resample_strip, strip_height
from .raster cimport FLOAT, Raster, Rows, pixel_at, whole_pixel_t
from .simd cimport GROUP_TAPS
from .tiles cimport (
    CACHE_LINE, Arena, Tile, Tiling, band_height, ceil_div, round_up, run_tiles, take
)
from .vertical cimport MOST_UPCOMING, RowTaps, Upcoming, sum_rows, work_t
from .weights cimport Axis, Taps
from .working cimport Treatment, from_working, to_working


cdef enum:
    RING_BYTES = 512 << 10  # about the second cache; wider pictures are cut into panels
    NARROWEST_PANEL = 64  # outputs; panels overlap by the filter's width


SUMS_QUADS = GROUP_TAPS == 4


cdef struct Job:
    Rows source, target
    Axis across, down
    Treatment treatment
    Py_ssize_t work_bytes
    bint vertical_first, converts_source, converts_target
    Py_ssize_t panel, widest_span  # in target and source pixels


cdef struct Buffers:
    Strip strip
    uint8_t** strip_rows  # source pixels wide
    uint8_t** staged  # target pixels wide: rows on their way out, then one for unwanted output
    uint8_t** ring  # listed twice over, so that any run of rows is contiguous
    Py_ssize_t ring_length
    void* spare


cdef uint8_t** take_rows(
    Arena* arena, Py_ssize_t count, Py_ssize_t row_bytes, int listings
) noexcept nogil:
    # An odd number of cache lines keeps the rows from competing for the same cache sets.
    cdef Py_ssize_t i, stride = (ceil_div(row_bytes, CACHE_LINE) | 1) * CACHE_LINE
    cdef uint8_t* memory = <uint8_t*>take(arena, count * stride)
    cdef uint8_t** rows = <uint8_t**>take(arena, listings * count * sizeof(void*))
    if arena.start:
        for i in range(listings * count):
            rows[i] = memory + i % count * stride
    return rows


cdef void carve(Buffers* buffers, Arena* arena, const Job* job) noexcept nogil:
    cdef Py_ssize_t pixel_bytes = job.source.lanes * job.work_bytes
    cdef Py_ssize_t span_bytes = job.widest_span * pixel_bytes
    cdef Py_ssize_t panel_bytes = job.panel * pixel_bytes
    cdef int rows = strip_height(job.source.lanes, job.work_bytes)
    carve_strip(&buffers.strip, arena, &job.across, job.source.lanes, job.work_bytes)
    buffers.strip_rows = take_rows(
        arena, rows, span_bytes * (job.vertical_first or job.converts_source), 1
    )
    buffers.staged = take_rows(arena, rows + 1, panel_bytes, 1)
    if job.vertical_first:
        buffers.ring_length = job.down.longest + 1
        buffers.ring = take_rows(arena, buffers.ring_length, span_bytes * job.converts_source, 2)
    else:
        buffers.ring_length = job.down.longest + rows
        buffers.ring = take_rows(arena, buffers.ring_length, panel_bytes, 2)
    buffers.spare = take(arena, max(job.widest_span, job.panel) * job.work_bytes)


cdef inline Py_ssize_t span_of(const Job* job, Py_ssize_t left, Py_ssize_t width) noexcept nogil:
    """How many source pixels, from across.first[left], these outputs read."""
    cdef Py_ssize_t last = left + width - 1
    cdef Py_ssize_t stop = min(job.across.first[last] + job.across.count[last], job.source.width)
    return stop - job.across.first[left]


cdef uint8_t* source_row(
    const Job* job, const Buffers* buffers, Tile tile, Py_ssize_t y, work_t* converted
) noexcept nogil:
    cdef Py_ssize_t pixels = buffers.strip.source_width
    cdef uint8_t* samples = pixel_at(&job.source, tile.plane, y, buffers.strip.source_left)
    if not job.converts_source:
        return samples
    if work_t is uint8_t:
        premultiply_bytes(<uint32_t*>converted, <const whole_pixel_t*>samples, pixels)
    else:
        to_working(converted, <work_t*>buffers.spare, samples, pixels, &job.source, job.treatment)
    return <uint8_t*>converted


cdef inline uint8_t* target_row(
    const Job* job, const Buffers* buffers, Tile tile, Py_ssize_t y, int slot
) noexcept nogil:
    if job.converts_target:
        return buffers.staged[slot]
    return pixel_at(&job.target, tile.plane, y, tile.left)


cdef void finish_row(
    const Job* job, const Buffers* buffers, Tile tile, Py_ssize_t y, work_t* staged
) noexcept nogil:
    cdef void* samples = pixel_at(&job.target, tile.plane, y, tile.left)
    if not job.converts_target:
        return
    if work_t is uint8_t:
        unpremultiply_bytes(<uint32_t*>samples, <const uint32_t*>staged, tile.width)
    else:
        from_working(
            samples, staged, <work_t*>buffers.spare, tile.width, &job.target, job.treatment
        )


cdef void horizontal_pass(const Strip* strip, const Rows* source, work_t work) noexcept nogil:
    """The common pixels get their own unrolled copy."""
    if source.lanes == 1:
        resample_strip(strip, 1, 1, 1, work)
    elif source.lanes == 3:
        resample_strip(strip, 3, 3, 3, work)
    elif source.lanes == 4 and source.bands == 3:
        resample_strip(strip, 4, 3, 3, work)
    elif source.lanes == 4:
        resample_strip(strip, 4, 4, 4, work)
    else:
        resample_strip(strip, source.lanes, source.lanes, 1, work)


cdef void vertical_pass(
    const Job* job,
    uint8_t** rows,
    Py_ssize_t y,
    work_t* row,
    Py_ssize_t pixels,
    const Upcoming* upcoming,
) noexcept nogil:
    cdef RowTaps taps = RowTaps(rows, job.down.weights + y * job.down.stride, job.down.count[y])
    sum_rows(row, taps, pixels * job.source.lanes * sizeof(work_t), upcoming)


cdef inline Upcoming upcoming_rows(
    const Job* job, Tile tile, Py_ssize_t y, Py_ssize_t ready, Py_ssize_t left
) noexcept nogil:
    """The source rows from `ready` on that the output after row y reads."""
    cdef Py_ssize_t i, after = min(y + 1, job.target.height - 1)
    cdef Py_ssize_t first = max(job.down.first[after], ready)
    cdef Upcoming upcoming
    upcoming.sample_bytes = job.source.sample_bytes
    upcoming.count = min(job.down.first[after] + job.down.count[after] - first, MOST_UPCOMING)
    for i in range(upcoming.count):
        upcoming.rows[i] = pixel_at(&job.source, tile.plane, first + i, left)
    return upcoming


cdef void horizontal_first(const Job* job, Buffers* buffers, Tile tile, work_t work) noexcept nogil:
    cdef Strip* strip = &buffers.strip
    cdef Py_ssize_t y, first, ready = 0
    cdef int i, rows = strip_height(job.source.lanes, sizeof(work_t))
    cdef work_t* row
    for y in range(tile.top, tile.top + tile.height):
        first = job.down.first[y]
        ready = max(ready, first)
        while ready < first + job.down.count[y]:
            for i in range(rows):
                strip.targets[i] = buffers.ring[ready % buffers.ring_length + i]
                strip.sources[i] = strip.sources[0] if ready + i >= job.source.height else (
                    source_row(job, buffers, tile, ready + i, <work_t*>buffers.strip_rows[i])
                )
            horizontal_pass(strip, &job.source, work)
            ready += rows
        row = <work_t*>target_row(job, buffers, tile, y, 0)
        vertical_pass(job, buffers.ring + first % buffers.ring_length, y, row, tile.width, NULL)
        finish_row(job, buffers, tile, y, row)


cdef void vertical_first(const Job* job, Buffers* buffers, Tile tile, work_t work) noexcept nogil:
    cdef Strip* strip = &buffers.strip
    cdef Py_ssize_t y, first, slot, top = tile.top, ready = 0, length = buffers.ring_length
    cdef int i, wanted, rows = strip_height(job.source.lanes, sizeof(work_t))
    cdef Upcoming upcoming
    if not job.converts_source:  # the ring then only lists rows, and each entry must be readable
        for slot in range(2 * length):
            buffers.ring[slot] = pixel_at(&job.source, tile.plane, 0, strip.source_left)
    while top < tile.top + tile.height:
        wanted = min(rows, tile.top + tile.height - top)
        for i in range(wanted):
            first = job.down.first[top + i]
            for y in range(max(ready, first), first + job.down.count[top + i]):
                slot = y % length
                buffers.ring[slot] = source_row(job, buffers, tile, y, <work_t*>buffers.ring[slot])
                buffers.ring[slot + length] = buffers.ring[slot]
                ready = y + 1
            upcoming = upcoming_rows(job, tile, top + i, ready, strip.source_left)
            vertical_pass(
                job,
                buffers.ring + first % length,
                top + i,
                <work_t*>buffers.strip_rows[i],
                strip.source_width,
                &upcoming,
            )
            strip.sources[i] = buffers.strip_rows[i]
            strip.targets[i] = target_row(job, buffers, tile, top + i, i)
        for i in range(wanted, rows):
            strip.sources[i], strip.targets[i] = strip.sources[0], buffers.staged[rows]
        horizontal_pass(strip, &job.source, work)
        for i in range(wanted):
            finish_row(job, buffers, tile, top + i, <work_t*>strip.targets[i])
        top += rows


cdef inline void both_passes(
    const Job* job, Buffers* buffers, Tile tile, work_t work
) noexcept nogil:
    if job.vertical_first:
        vertical_first(job, buffers, tile, work)
    else:
        horizontal_first(job, buffers, tile, work)


cdef void resample_tile(const void* opaque, Tile tile, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef Buffers buffers
    carve(&buffers, &scratch, job)
    buffers.strip.left = tile.left
    buffers.strip.width = tile.width
    buffers.strip.source_left = job.across.first[tile.left]
    buffers.strip.source_width = span_of(job, tile.left, tile.width)
    if job.work_bytes == 1:
        both_passes(job, &buffers, tile, <uint8_t>0)
    elif job.work_bytes == 4:
        both_passes(job, &buffers, tile, <float>0)
    else:
        both_passes(job, &buffers, tile, <double>0)


cdef void choose_panels(Job* job) noexcept:
    cdef Py_ssize_t i, width = job.target.width, rows = job.down.longest
    cdef Py_ssize_t held_width = span_of(job, 0, width) if job.vertical_first else width
    rows += strip_height(job.source.lanes, job.work_bytes)
    cdef Py_ssize_t panels = ceil_div(
        rows * held_width * job.source.lanes * job.work_bytes, RING_BYTES
    )
    job.panel = min(round_up(ceil_div(width, panels), NARROWEST_PANEL), width)
    job.widest_span = 0
    for i in range(ceil_div(width, job.panel)):
        job.widest_span = max(
            job.widest_span, span_of(job, i * job.panel, min(job.panel, width - i * job.panel))
        )


def run(
    Raster source not None,
    Raster target not None,
    Taps across not None,
    Taps down not None,
    Py_ssize_t work_bytes,
    bint vertical_first,
    (bint, bint, bint) treatment,
    int threads,
):
    """Resample in fixed point (`work_bytes` 1), float32 (4) or float64 (8), as the taps' form is.

    `treatment` is (linear, weigh by alpha, unweigh). In fixed point, that is Pillow's alpha.
    """
    cdef Job job
    job.source, job.target = source.rows, target.rows
    job.across, job.down = across.axis, down.axis
    job.treatment = Treatment(treatment[0], treatment[1], treatment[2])
    job.work_bytes = work_bytes
    job.vertical_first = vertical_first
    job.converts_target = work_bytes > 1 or job.treatment.unweigh_alpha
    job.converts_source = (
        job.treatment.linear
        or job.treatment.weigh_alpha
        or work_bytes != job.source.sample_bytes
        or (work_bytes > 1 and job.source.kind != FLOAT)
    )
    choose_panels(&job)

    cdef Arena arena = Arena(0, 0)
    cdef Buffers buffers
    carve(&buffers, &arena, &job)
    cdef Tiling tiling = Tiling(band_height(&job.target, job.panel, threads), job.panel, arena.used)
    run_tiles(resample_tile, &job, &job.target, tiling, threads)
