"""The arguments that all rank kernels share."""

cimport cython
from libc.stdint cimport uint64_t

from imgops._core.kernels.borders cimport BorderMode


@cython.final
cdef class RankJob:
    """The source's planes come in volumes. The target has all of them, or each one's middle."""

    def __init__(
        self,
        Raster source not None,
        WritableRaster target not None,
        const uint8_t[:, ::1] mask not None,
        Py_ssize_t cells,
        Py_ssize_t rank,
        (BorderMode, uint64_t) border,
        bint omit_nan,
        Py_ssize_t window_depth=1,
        Py_ssize_t volume_planes=1,
    ):
        self.source, self.target, self.mask = source, target, mask
        self.window = Window(mask.shape[1] // window_depth, mask.shape[0], window_depth, cells)
        self.volume_planes = volume_planes
        self.rank, self.border, self.omit_nan = rank, Border(border[0], border[1]), omit_nan
