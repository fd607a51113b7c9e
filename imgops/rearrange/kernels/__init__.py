"""The kernels of upsample and of the depth moves."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import depth as depth
    from . import upsample as upsample
else:
    __getattr__ = lazy_kernels(__name__)
