"""The kernels of upsample, of the depth moves, and of flips and quarter turns."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import depth as depth
    from . import turn as turn
    from . import upsample as upsample
else:
    __getattr__ = lazy_kernels(__name__)
