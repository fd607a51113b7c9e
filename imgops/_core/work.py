"""What a plan runs: a kernel's call, or several in turn."""

from collections.abc import Callable

import numpy as np

from .kernels.identity import Identity
from .kernels.kernel_call import KernelCall
from .kernels.raster import Raster, WritableRaster
from .sample_types import DType
from .threads import time_to_move

Work = Callable[[], None]


def nothing() -> None:
    """The work on an empty picture."""


def copy(source: Raster, target: WritableRaster) -> Work:
    return KernelCall(time_to_move(source.nbytes), Identity, source, target)


def scratch_like(
    model: Raster, size: tuple[int, int] | None = None, dtype: DType | None = None
) -> WritableRaster:
    """For an intermediate result. `in_turn` gives it pixels."""
    width, height = size or model.size
    grid = model.planes, height, width, model.channels
    return WritableRaster(grid, model.dtype if dtype is None else dtype, model.bands)


def in_turn(*parts: Work, scratch: WritableRaster | None = None) -> Work:
    """The scratch has pixels only while the parts run."""
    needed = [part for part in parts if part is not nothing]
    if len(needed) == 1 and scratch is None:
        return needed[0]

    def run() -> None:
        if scratch is not None:
            scratch.attach(np.empty(scratch.grid, scratch.dtype))
        try:
            for part in needed:
                part()
        finally:
            if scratch is not None:
                scratch.detach()

    return run
