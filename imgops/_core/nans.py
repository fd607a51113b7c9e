"""Check `nan`, which says whether a NaN spreads through its windows or is left out of them."""

from typing import Literal

from . import arguments
from .kernels import tiles
from .kernels.nan_search import NanSearch
from .pictures import Source
from .threads import threads_for_bytes

NanPolicy = Literal["propagate", "omit"]


def omits(nan: object) -> bool:
    if type(nan) is str and nan == "propagate":
        return False
    return arguments.choice("nan", nan, ("propagate", "omit")) == "omit"


def are_in(source: Source[object], fill: float = 0) -> bool:
    """Without any, an average takes its usual path, which is quicker and may round differently."""
    if source.dtype.kind != "f":
        return False
    if fill != fill:
        return True
    findings: list[bytearray] = []
    tiles.run(threads_for_bytes(source.raster.nbytes), NanSearch, source.raster, findings)
    return any(found[0] for found in findings)
