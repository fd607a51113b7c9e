"""Common ranks of small windows by selection networks, two rows of results at a time.

The networks themselves are generated: see codegen/networks.py. Interleaved channels need no
special care, since a neighbouring pixel is only a longer step along the row.

Each step moves two rows down. In one loop it selects from the ring's older rows, and encodes the
two rows that the next step will need. For a 3×3 window:

    ring row 0   ┐ upper
             1   │ window   ┐ lower     →  result rows `row` and `row + 1`: straight into the
             2   ┘          │ window       target, or into `results` if NaN must be mended, the
             3              ┘              tile is narrower than a vector, or one row is left
             4   ┐ being encoded from the source. The loop does the tile's own columns,
             5   ┘ and `complete_row` the margins; or all, for a constant border's row or NaN.
                   A volume's rows are all read afterwards.

The first steps of a tile only fill the ring and the history, and their results are dropped.
"""

from libc.stdint cimport uint16_t, uint32_t

from imgops._core.kernels.borders cimport FILL
from imgops._core.kernels.raster cimport Raster
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate_rows, ceil_div, even_part
from imgops._core.kernels.views cimport bytes_of, view_as

from .keys cimport (
    ALL_CHANNELS, Coding, ascending, read_columns, read_layers, source_row, source_y, write_keys
)
from .network_io cimport Transfer, set_codings

include "key_ring.pxi"


cdef enum:
    STRIP_BYTES = 8192
    CACHED_BYTES = 6 << 20  # prefetching only slows a smaller picture


cdef struct NetworkStep:
    size_t number
    Py_ssize_t vectors
    Transfer rows


# Returns whether it encoded a NaN.
ctypedef bint (*StepFunction)(Network self, const NetworkStep* step) noexcept nogil


cdef inline const uint8_t* nearest_row(Raster raster, Tile tile, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t y = min(max(tile.top + row, 0), raster.height - 1)
    return &raster.row(tile.plane, y, tile.left, tile.width)[0]


cdef inline bint complete_row(
    key_t[::1] keys, RankJob job, Coding coding, Tile tile, Py_ssize_t y, bint only_margins
) noexcept nogil:
    """Read what the network's loop did not, and return whether any of that is NaN."""
    cdef Py_ssize_t radius = job.window.width >> 1, right = tile.left + tile.width
    cdef Py_ssize_t left = tile.left - radius, x = left
    cdef const key_t[::1] row = source_row(job, tile.plane, y, <key_t>0)
    cdef bint found_nan = False
    if only_margins:
        found_nan = read_columns(keys, job, coding, row, left, tile.left, ALL_CHANNELS)
        x = right
    found_nan |= read_columns(
        borrow(&keys[(x - left) * job.source.channels], (right + radius - x) * job.source.channels),
        job, coding, row, x, right + radius, ALL_CHANNELS,
    )
    return found_nan


@cython.final
cdef class Network(Kernel):
    """Filter with the network for a (shape, side, rank) that NETWORKS lists."""

    cdef RankJob job
    cdef StepFunction run_step
    cdef KeyRing ring
    cdef vec[:, ::1] history  # for each vector of a row, what later steps will use again
    cdef vec[:, ::1] results

    def __init__(self, RankJob job not None, str shape):
        cdef Py_ssize_t pixel_bytes = job.source.pixel_bytes
        cdef Py_ssize_t width = even_part(
            job.source.width, STRIP_BYTES // job.window.depth // pixel_bytes
        )
        cdef Py_ssize_t vectors = ceil_div(width * pixel_bytes, VECTOR_BYTES)
        self.job = job
        number, remembered = NETWORKS[shape, job.window.width, job.rank]
        self.run_step = step_function(number, job.source.sample_bytes)
        self.ring = KeyRing(self, job, width, job.window.height + 3)
        self.history = allocate_rows[vec](self, vectors, remembered)
        self.results = allocate_rows[vec](self, 2, vectors)
        self.cover(job.target, width)

    cdef void fill(self, Tile tile) noexcept nogil:
        if self.job.source.sample_bytes == 1:
            self.filter(tile, <uint8_t>0)
        elif self.job.source.sample_bytes == 2:
            self.filter(tile, <uint16_t>0)
        elif self.job.source.sample_bytes == 4:
            self.filter(tile, <uint32_t>0)
        else:
            self.filter(tile, <uint64_t>0)

    cdef void filter(self, Tile tile, key_t key) noexcept nogil:
        cdef Coding coding = ascending(self.job.source)
        cdef Py_ssize_t number, i, row, radius = self.job.window.height >> 1
        cdef Py_ssize_t incoming = self.ring.length - 2
        cdef Py_ssize_t row_bytes = tile.width * self.job.source.pixel_bytes
        cdef Py_ssize_t ys[2]
        cdef bint reads_source, writes_target, is_wide = row_bytes >= VECTOR_BYTES
        cdef bint found_nan, is_flat = self.job.window.depth == 1
        cdef key_t[::1] keys
        cdef int size = sizeof(key_t)
        cdef NetworkStep step
        step.vectors = ceil_div(row_bytes, VECTOR_BYTES)
        step.rows.row_bytes = max(row_bytes, VECTOR_BYTES)
        step.rows.prefetches = self.job.source.nbytes > CACHED_BYTES
        self.ring.rows_since_nan = self.ring.length

        for number in range(radius + 1 + ceil_div(tile.height, 2)):
            if self.watch.interrupted(2 * step.rows.row_bytes):
                return
            step.number, row = number, 2 * (number - radius - 1)
            for i in range(2):
                self.ring.recycle_row()
                ys[i] = source_y(self.job, tile, 2 * number + i)
            reads_source = is_wide and is_flat and ys[0] != FILL and ys[1] != FILL
            writes_target = is_wide and 0 <= row < tile.height - 1 and not self.ring.holds_nan()
            for i in range(2):
                self.aim(&step.rows, i, tile, ys[i] if reads_source else FILL, row, writes_target)
            set_codings(&step.rows, coding, coding if writes_target else Coding(0, 0, 0), size)
            if self.run_step(self, &step):
                reads_source = False  # NaN needs a key of its own

            for i in range(0 if writes_target or row < 0 else min(2, tile.height - row)):
                self.write_results(borrow(&self.results[i, 0], step.vectors), tile, row, i, key)
            for i in range(2):
                keys = view_as[key_t](self.ring.row(incoming + i))
                if is_flat:
                    found_nan = complete_row(keys, self.job, coding, tile, ys[i], reads_source)
                else:
                    found_nan = read_layers(
                        keys, self.ring.pitch // size, self.job, coding, tile, 2 * number + i,
                        ALL_CHANNELS,
                    )
                if found_nan:
                    self.ring.rows_since_nan = 0

    cdef inline void aim(
        self, Transfer* rows, int i, Tile tile, Py_ssize_t y, Py_ssize_t row, bint writes_target
    ) noexcept nogil:
        """Point the loop at its upper (0) or lower (1) rows. It always encodes something."""
        cdef Py_ssize_t radius = self.job.window.height >> 1
        cdef Py_ssize_t margin = radius * self.job.source.pixel_bytes
        rows.keys[i] = &self.ring.row(self.ring.length - 2 + i)[margin]
        if y == FILL:
            rows.samples[i] = rows.keys[i]
        else:
            rows.samples[i] = &self.job.source.row(tile.plane, y, tile.left, tile.width)[0]
        if writes_target:
            rows.results[i] = &self.job.target.writable_row(
                tile.plane, tile.top + row + i, tile.left, tile.width
            )[0]
        else:
            rows.results[i] = <uint8_t*>&self.results[i, 0]
        if rows.prefetches:
            rows.later_samples[i] = nearest_row(self.job.source, tile, row + radius + 4 + i)
            rows.later_results[i] = nearest_row(self.job.target, tile, row + 2 + i)

    cdef void write_results(
        self, vec[::1] results, Tile tile, Py_ssize_t row, int i, key_t key
    ) noexcept nogil:
        if self.ring.holds_nan():
            mend_nans(results, self.ring, i, key)
        write_keys(
            view_as[key_t](bytes_of(results)),
            self.job, ascending(self.job.source), tile, row + i, ALL_CHANNELS,
        )


include "networks.pxi"
