"""The kernels of the blurs and of correlate, and their weights."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import correlation as correlation
    from . import integer_mean as integer_mean
    from . import real_mean as real_mean
    from . import wide_gaussian as wide_gaussian
else:
    __getattr__ = lazy_kernels(__name__)
