"""The kernels that only the SciPy drop-in uses."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import interpolation as interpolation
    from . import running_mean as running_mean
    from . import spline_filter as spline_filter
else:
    __getattr__ = lazy_kernels(__name__)
