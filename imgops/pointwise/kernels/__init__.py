"""The kernels of multiply, normalize and the float16 conversions."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import half as half
    from . import multiply as multiply
    from . import normalize as normalize
else:
    __getattr__ = lazy_kernels(__name__)
