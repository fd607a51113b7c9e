"""The kernels of resize, reduce and warp, and their weights."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import bilinear as bilinear
    from . import bins as bins
    from . import nearest as nearest
    from . import reduce as reduce
    from . import separable as separable
    from . import warp as warp
else:
    __getattr__ = lazy_kernels(__name__)
