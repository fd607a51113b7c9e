"""Put back the samples that are near enough to their median."""

from libc.math cimport fabs
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from .convert cimport widen
from .keys cimport key_t
from .raster cimport Raster, Rows, pixel_at
from .tiles cimport Arena, Tile, Tiling, band_height, run_tiles, take


cdef enum:
    PIECE_SAMPLES = 1024


cdef struct Job:
    Rows source, medians
    double threshold


cdef inline void restore(
    key_t* results,
    const void* samples,
    const double* values,
    const double* medians,
    Py_ssize_t count,
    double threshold,
) noexcept nogil:
    cdef key_t original, median
    cdef Py_ssize_t i
    for i in range(count):
        original, median = (<const key_t*>samples)[i], results[i]
        results[i] = original if fabs(values[i] - medians[i]) <= threshold else median


cdef void restore_tile(const void* opaque, Tile tile, Arena scratch) noexcept nogil:
    cdef const Job* job = <const Job*>opaque
    cdef double* values = <double*>take(&scratch, PIECE_SAMPLES * sizeof(double))
    cdef double* medians = <double*>take(&scratch, PIECE_SAMPLES * sizeof(double))
    cdef Py_ssize_t y, done, count, size = job.source.sample_bytes
    cdef const uint8_t* samples
    cdef uint8_t* results
    for y in range(tile.top, tile.top + tile.height):
        done = 0
        while done < tile.width * job.source.lanes:
            count = min(tile.width * job.source.lanes - done, PIECE_SAMPLES)
            samples = pixel_at(&job.source, tile.plane, y, 0) + done * size
            results = pixel_at(&job.medians, tile.plane, y, 0) + done * size
            widen(values, samples, &job.source, count)
            widen(medians, results, &job.source, count)
            if size == 1:
                restore(results, samples, values, medians, count, job.threshold)
            elif size == 2:
                restore(<uint16_t*>results, samples, values, medians, count, job.threshold)
            elif size == 4:
                restore(<uint32_t*>results, samples, values, medians, count, job.threshold)
            else:
                restore(<uint64_t*>results, samples, values, medians, count, job.threshold)
            done += count


def run(Raster source not None, Raster medians not None, double threshold, int threads):
    """Change `medians` in place."""
    cdef Job job = Job(source.rows, medians.rows, threshold)
    cdef Py_ssize_t width = job.source.width
    cdef Arena arena = Arena(0, 0)
    take(&arena, PIECE_SAMPLES * sizeof(double))
    cdef Tiling tiling = Tiling(band_height(&job.source, width, threads), width, 2 * arena.used)
    run_tiles(restore_tile, &job, &job.source, tiling, threads)
