"""Pixels that kernels can address without the GIL, and a reference that keeps them alive."""

cimport cython
from cython cimport view


@cython.final
cdef class Raster:
    cdef void describe(
        self, Py_ssize_t lanes, Py_ssize_t bands, Py_ssize_t sample_bytes, str kind
    ) noexcept:
        self.rows.lanes = lanes
        self.rows.bands = bands
        self.rows.band_step = lanes - 1 if bands == 2 else 1
        self.rows.sample_bytes = sample_bytes
        self.rows.pixel_bytes = lanes * sample_bytes
        self.rows.kind = FLOAT if kind == "f" else SIGNED if kind == "i" else UNSIGNED


def array_raster(
    const uint8_t[:, :, ::view.contiguous] data,
    Py_ssize_t lanes,
    Py_ssize_t bands,
    Py_ssize_t sample_bytes,
    str kind,
):
    """Wrap bytes shaped (planes, height, bytes in a row)."""
    cdef Raster raster = Raster.__new__(Raster)
    raster.describe(lanes, bands, sample_bytes, kind)
    raster.owner = data
    raster.rows.origin = <uint8_t*>&data[0, 0, 0]
    raster.rows.plane_stride = data.strides[0]
    raster.rows.row_stride = data.strides[1]
    raster.rows.planes = data.shape[0]
    raster.rows.height = data.shape[1]
    raster.rows.width = data.shape[2] // raster.rows.pixel_bytes
    return raster
