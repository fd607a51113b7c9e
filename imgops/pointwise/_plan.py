"""Call the multiply kernel."""

import math

from ._dispatch import kernels
from ._kernels.raster import Raster
from ._threads import threads_for_bytes

ROUNDINGS = ("nearest", "half_up", "zero")  # as in products.pxd
LONGEST_SHIFT = 62


def run(
    a: Raster, b: Raster, out: Raster, scale: float, rounding: str, wrap: bool, keep_alpha: bool
) -> None:
    if out.nbytes:
        kernels.multiply.run(
            a,
            b,
            out,
            scale,
            _exact_scale(scale),
            ROUNDINGS.index(rounding),
            wrap,
            keep_alpha,
            threads_for_bytes(a.nbytes + out.nbytes),
        )


def _exact_scale(scale: float) -> tuple[int, int]:
    """The scale as a shift or a divisor, if integers can apply it."""
    if scale == 1 / 255 or scale == 1 / 65535:
        return 0, round(1 / scale)
    fraction, exponent = math.frexp(scale)
    return (1 - exponent, 0) if fraction == 0.5 and 0 <= 1 - exponent <= LONGEST_SHIFT else (-1, 0)
