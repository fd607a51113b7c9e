"""Taking the alpha channel off a picture of 8 or 16 bits."""

from collections.abc import Sequence

import numpy as np

from imgops._core.arrays import ArrayResult, GridSource
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.threads import time_to_move
from imgops.batch import kernels
from imgops.batch._document.pictures import Array, Picture, as_held


def flattened(samples: Array, paper: Sequence[int]) -> tuple[Picture, bool]:
    """Return the picture on paper of this 8-bit grey or RGB, and whether any of the paper shows."""
    height, width, channels = samples.shape
    shape = height, width, max(channels - 1, len(paper))
    source = GridSource(samples, (1, height, width, channels))
    result = ArrayResult(None, shape, source.dtype, (1, *shape))
    levels = np.resize(paper, 3) * (np.iinfo(samples.dtype).max // 255)
    time, shows_paper = time_to_move(4 * samples.nbytes), bytearray(1)
    rasters = source.raster, result.raster
    flattening = KernelCall(time, kernels.flatten.Flatten, *rasters, levels.tolist(), shows_paper)
    return as_held(Plan(flattening, result, source)(samples)), any(shows_paper)


def unless_opaque(samples: Array) -> Picture:
    """Drop the alpha if it hides nothing."""
    colours, shows_paper = flattened(samples, [0])
    return samples if shows_paper else colours
