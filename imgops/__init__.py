"""Fast, exact rank filters, blurs, resize and pixel arithmetic for Pillow and NumPy."""

import typing as _typing
from importlib import import_module as _import_module

from ._core import forks as _forks
from ._core.dispatch import info as info
from ._core.threads import get_num_threads as get_num_threads
from ._core.threads import set_num_threads as set_num_threads
from .convolve import *
from .pointwise import *
from .rank import *
from .rearrange import *
from .resample import *

if _typing.TYPE_CHECKING:
    from . import batch as batch
    from . import ndimage as ndimage
    from . import pil as pil
else:
    __all__ = sorted(name for name, value in vars().items() if callable(value) and name[0] != "_")

    def __getattr__(name):
        # These are imported on first use, to keep `import imgops` quick.
        if name in ("batch", "ndimage", "pil"):
            with _forks.postponed():
                return _import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
