"""Flips and quarter turns, for the Pillow drop-in and for batch jobs."""

from imgops._core.kernels import tiles
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.threads import threads_for_bytes

from . import kernels


def turn(source: Raster, target: WritableRaster, swaps: bool, mirrors: bool, flips: bool) -> None:
    """Swap the axes, reverse each row, then reverse their order. One of the first two is set."""
    threads = threads_for_bytes(2 * source.nbytes)
    if swaps:
        tiles.run(threads, kernels.turn.Turn, source, target, mirrors, flips)
    else:
        tiles.run(threads, kernels.turn.Mirror, source, target, flips)
