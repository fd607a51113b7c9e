"""Keep the medians of outliers only: put back the samples that are near enough to theirs."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from imgops._core.kernels.convert cimport widen
from imgops._core.kernels.raster cimport FLOAT, SIGNED, Raster, WritableRaster
from imgops._core.kernels.tiles cimport Kernel, Tile, allocate, ceil_div
from imgops._core.kernels.views cimport const_view_as, view_as

from .keys cimport key_t


cdef enum:
    PIECE_SAMPLES = 1024


@cython.final
cdef class Outliers(Kernel):
    """Change `medians` in place."""

    cdef Raster source
    cdef WritableRaster medians
    cdef double threshold
    cdef Py_ssize_t piece_pixels
    cdef double[::1] source_values, median_values

    def __init__(self, Raster source not None, WritableRaster medians not None, double threshold):
        self.source, self.medians, self.threshold = source, medians, threshold
        self.piece_pixels = ceil_div(PIECE_SAMPLES, source.channels)
        self.source_values = allocate[double](self, self.piece_pixels * source.channels)
        self.median_values = allocate[double](self, self.piece_pixels * source.channels)
        self.cover(medians, medians.width)

    cdef void fill(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t x, y, piece, pixels, size = self.source.sample_bytes
        cdef const uint8_t[::1] samples
        cdef uint8_t[::1] results
        for y in range(tile.top, tile.top + tile.height):
            for piece in range(ceil_div(tile.width, self.piece_pixels)):
                if self.watch.interrupted(PIECE_SAMPLES):
                    return
                x = piece * self.piece_pixels
                pixels = min(tile.width - x, self.piece_pixels)
                samples = self.source.row(tile.plane, y, x, pixels)
                results = self.medians.writable_row(tile.plane, y, x, pixels)
                if size == 8 and self.source.kind != FLOAT:
                    self.restore_long(view_as[uint64_t](results), const_view_as[uint64_t](samples))
                    continue
                widen(self.source_values, samples, self.source)
                widen(self.median_values, results, self.source)
                if size == 1:
                    self.restore(results, samples)
                elif size == 2:
                    self.restore(view_as[uint16_t](results), const_view_as[uint16_t](samples))
                elif size == 4:
                    self.restore(view_as[uint32_t](results), const_view_as[uint32_t](samples))
                else:
                    self.restore(view_as[uint64_t](results), const_view_as[uint64_t](samples))

    cdef inline void restore(self, key_t[::1] results, const key_t[::1] samples) noexcept nogil:
        cdef double[::1] values = self.source_values, medians = self.median_values
        cdef double threshold = self.threshold
        cdef key_t original, median
        cdef Py_ssize_t i
        for i in range(results.shape[0]):
            original, median = samples[i], results[i]
            results[i] = original if fabs(values[i] - medians[i]) <= threshold else median

    cdef inline void restore_long(
        self, uint64_t[::1] results, const uint64_t[::1] samples
    ) noexcept nogil:
        """For integers that float64 cannot hold."""
        cdef uint64_t a, b, flip = <uint64_t>(self.source.kind == SIGNED) << 63
        cdef uint64_t limit = <uint64_t>self.threshold if self.threshold < 2.0 ** 64 else ~0ULL
        cdef Py_ssize_t i
        for i in range(results.shape[0]):
            a, b = samples[i] ^ flip, results[i] ^ flip
            results[i] = samples[i] if max(a, b) - min(a, b) <= limit else results[i]
