"""Check `nan`, which says whether a NaN spreads through its windows or is left out of them."""

from collections.abc import Callable
from functools import cache
from typing import Literal

from . import arguments
from .kernels import tiles
from .kernels.nan_search import NanSearch
from .kernels.raster import Raster
from .pictures import Source
from .threads import threads_for, time_to_move
from .work import Work

NanPolicy = Literal["propagate", "omit"]


def omits(nan: object) -> bool:
    return arguments.choice("nan", nan, ("propagate", "omit")) == "omit"


def plan(omits: bool, source: Source, planned: Callable[[bool], Work], fill: float = 0) -> Work:
    """`planned` takes whether to omit NaN.

    A picture that has none takes the usual path, which is quicker and may round differently.
    """
    if not omits or source.dtype.kind != "f":
        return planned(False)
    if fill != fill:
        return planned(True)
    either, raster = cache(planned), source.raster
    return lambda: either(_has_any(raster))()


def _has_any(raster: Raster) -> bool:
    findings: list[bytearray] = []
    tiles.run(threads_for(time_to_move(raster.nbytes)), NanSearch, raster, findings)
    return any(found[0] for found in findings)
