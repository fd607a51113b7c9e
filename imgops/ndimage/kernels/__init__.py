"""The kernels that only the SciPy drop-in uses."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import running_mean as running_mean
else:
    __getattr__ = lazy_kernels(__name__)
