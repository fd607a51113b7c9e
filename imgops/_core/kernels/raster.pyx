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

    @property
    def size(self):
        return self.rows.width, self.rows.height

    @property
    def planes(self):
        return self.rows.planes

    @property
    def lanes(self):
        return self.rows.lanes

    @property
    def bands(self):
        return self.rows.bands

    @property
    def sample_bytes(self):
        return self.rows.sample_bytes

    @property
    def nbytes(self):
        return self.rows.planes * self.rows.height * self.rows.width * self.rows.pixel_bytes


def array_raster(
    const uint8_t[:, :, ::view.contiguous] data,
    Py_ssize_t lanes,
    Py_ssize_t bands,
    Py_ssize_t sample_bytes,
    str kind,
):
    """Wrap bytes shaped (planes, height, bytes in a row). No kernel takes an empty raster."""
    cdef Raster raster = Raster.__new__(Raster)
    raster.describe(lanes, bands, sample_bytes, kind)
    raster.owner = data
    with cython.boundscheck(False):
        raster.rows.origin = <uint8_t*>&data[0, 0, 0]
    raster.rows.plane_stride = data.strides[0]
    raster.rows.row_stride = data.strides[1]
    raster.rows.planes = data.shape[0]
    raster.rows.height = data.shape[1]
    raster.rows.width = data.shape[2] // max(raster.rows.pixel_bytes, 1)
    return raster
