"""The arguments that all rank kernels share."""

cimport cython
from libc.stdint cimport uint64_t

from imgops._core.kernels.borders cimport BorderMode


@cython.final
cdef class RankJob:
    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        const uint8_t[:, ::1] mask not None,
        Py_ssize_t cells,
        Py_ssize_t rank,
        (BorderMode, uint64_t) border,
        bint omit_nan,
    ):
        self.source, self.target, self.mask = source, target, mask
        self.window = Window(width=mask.shape[1], height=mask.shape[0], cells=cells)
        self.rank, self.border, self.omit_nan = rank, Border(border[0], border[1]), omit_nan
