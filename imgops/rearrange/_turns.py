"""Flips and quarter turns, for the Pillow drop-in and for batch jobs."""

from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.threads import time_to_move
from imgops._core.work import Work

from . import kernels


def turn(source: Raster, target: WritableRaster, swaps: bool, mirrors: bool, flips: bool) -> Work:
    """Swap the axes, reverse each row, then reverse their order. One of the first two is set."""
    time = time_to_move(2 * source.nbytes)
    if swaps:
        return KernelCall(time, kernels.turn.Turn, source, target, mirrors, flips)
    return KernelCall(time, kernels.turn.Mirror, source, target, flips)
