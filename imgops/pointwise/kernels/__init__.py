"""The kernels of multiply and of the float16 conversions."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import half as half
    from . import multiply as multiply
else:
    __getattr__ = lazy_kernels(__name__)
