"""The arguments that all rank kernels share."""

cimport cython


@cython.final
cdef class RankJob:
    def __cinit__(
        self,
        Raster source not None,
        Raster target not None,
        const uint8_t[:, ::1] mask not None,
        Py_ssize_t cells,
        Py_ssize_t rank,
        Border border,
        uint64_t fill,
        bint omit_nan,
    ):
        self.owners = (source, target, mask)
        self.window = Window(
            source=source.rows,
            target=target.rows,
            width=mask.shape[1],
            height=mask.shape[0],
            mask=&mask[0, 0],
            cells=cells,
            rank=rank,
            border=border,
            fill=fill,
            omit_nan=omit_nan,
        )
