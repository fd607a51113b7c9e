"""Invert a warp's matrix. Each call brings its own, so that one plan serves them all."""

cimport cython
from libc.math cimport fabs, frexp, isfinite, ldexp

from imgops._core.kernels.views cimport const_view_as

cdef double SINGULAR = 1e-14  # a determinant so small beside its terms is only rounding errors


@cython.final
cdef class Inverse:
    """Calling it reads the raster, which is a row of six or nine float64."""

    def __init__(self, Raster matrix not None):
        self.matrix = matrix

    def __call__(self):
        cdef const double[::1] given = const_view_as[double](
            self.matrix.row(0, 0, 0, self.matrix.width)
        )
        cdef double[9] m = [0, 0, 0, 0, 0, 0, 0, 0, 1]
        cdef Py_ssize_t i
        for i in range(given.shape[0]):
            m[i] = given[i]
            if not isfinite(m[i]):
                raise ValueError(f"matrix must be finite, but it is {self.shown()}")
        self.is_affine = m[6] == m[7] == 0
        if not invert(self.entries, m, self.is_affine):
            raise ValueError(
                f"matrix must have an inverse, but {self.shown()} is singular: it would flatten the"
                " picture onto a line or a point"
            )

    cdef shown(self):
        return self.matrix.rows.reshape(-1, 3).tolist()


cdef bint invert(double* inverse, double* m, bint is_affine) noexcept:
    """By cofactors, since LAPACK's last bits depend on the CPU."""
    cdef double first, second, largest = 0, determinant = 0, terms = 0
    cdef int i, row, column, exponent
    for i in range(9):
        largest = max(largest, fabs(m[i]))
    frexp(m[8] if is_affine else largest, &exponent)
    for i in range(9):
        m[i] = ldexp(m[i], -exponent)  # any multiple of a 3×3 matrix is the same warp
    for i in range(9):
        row, column = i % 3, i // 3
        first = m[(row + 1) % 3 * 3 + (column + 1) % 3] * m[(row + 2) % 3 * 3 + (column + 2) % 3]
        second = m[(row + 1) % 3 * 3 + (column + 2) % 3] * m[(row + 2) % 3 * 3 + (column + 1) % 3]
        inverse[i] = first - second
        if row == 2:
            determinant += m[6 + column] * inverse[i]
            terms += fabs(m[6 + column]) * (fabs(first) + fabs(second))
    if not fabs(determinant) > SINGULAR * terms:
        return False
    cdef double divisor = inverse[8] if is_affine else 1
    for i in range(9):
        inverse[i] /= divisor
        if not isfinite(inverse[i]):
            return False
    return True
