"""Pixels that kernels can index without the GIL, and what their bytes mean."""

cimport cython


cdef class Raster:
    """A view of bytes shaped (planes, height, bytes in a row). `kind` is NumPy's dtype.kind."""

    def __init__(
        self,
        const uint8_t[:, ::view.generic, ::1] pixels not None,
        Py_ssize_t channels,
        Py_ssize_t bands,
        Py_ssize_t sample_bytes,
        str kind,
    ):
        self.pixels = pixels
        self.describe(channels, bands, sample_bytes, kind)

    cdef void describe(
        self, Py_ssize_t channels, Py_ssize_t bands, Py_ssize_t sample_bytes, str kind
    ):
        self.channels, self.bands, self.sample_bytes = channels, bands, sample_bytes
        self.band_step = channels - 1 if bands == 2 else 1
        self.pixel_bytes = channels * sample_bytes
        self.kind = FLOAT if kind == "f" else SIGNED if kind == "i" else UNSIGNED
        self.planes, self.height = self.pixels.shape[0], self.pixels.shape[1]
        self.width = self.pixels.shape[2] // max(self.pixel_bytes, 1)
        self.nbytes = self.planes * self.height * self.pixels.shape[2]

    @property
    def size(self):
        return self.width, self.height

    @property
    def rows(self):
        """The bytes that it views, if they are an array."""
        return self.pixels.base

    def with_rows(self, rows):
        kind = "f" if self.kind == FLOAT else "i" if self.kind == SIGNED else "u"
        return type(self)(rows, self.channels, self.bands, self.sample_bytes, kind)


@cython.final
cdef class WritableRaster(Raster):
    def __init__(
        self,
        uint8_t[:, ::view.generic, ::1] pixels not None,
        Py_ssize_t channels,
        Py_ssize_t bands,
        Py_ssize_t sample_bytes,
        str kind,
    ):
        self.writable_pixels = pixels
        self.pixels = pixels
        self.describe(channels, bands, sample_bytes, kind)
