"""Fast, exact rank filters, resize and pixel arithmetic for Pillow images and NumPy arrays."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from ._dispatch import info
from ._threads import get_num_threads, set_num_threads
from .pointwise import from_half, multiply, to_half
from .rank import max_filter, median_filter, min_filter, percentile_filter, rank_filter
from .rearrange import depth_to_space, space_to_depth, upsample
from .resample import resize

__all__ = [
    "depth_to_space",
    "from_half",
    "get_num_threads",
    "info",
    "max_filter",
    "median_filter",
    "min_filter",
    "multiply",
    "percentile_filter",
    "rank_filter",
    "resize",
    "set_num_threads",
    "space_to_depth",
    "to_half",
    "upsample",
]


def __getattr__(name: str) -> _ModuleType:
    if name in ("batch", "pil"):  # imported on first use, to keep `import imgops` quick
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
