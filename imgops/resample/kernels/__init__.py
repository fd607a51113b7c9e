"""The kernels of resize and reduce, and their weights."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import nearest as nearest
    from . import reduce as reduce
    from . import separable as separable
else:
    __getattr__ = lazy_kernels(__name__)
