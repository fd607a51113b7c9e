"""The kernels that only the Pillow drop-in uses."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import box_blur as box_blur
    from . import colour as colour
    from . import colour_cube as colour_cube
    from . import composite as composite
    from . import mode as mode
    from . import warp as warp
else:
    __getattr__ = lazy_kernels(__name__)
