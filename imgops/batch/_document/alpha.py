"""Taking the alpha channel off a picture of 8 or 16 bits."""

from collections.abc import Sequence

import numpy as np

from imgops._core.arrays import fresh_result, raster_of
from imgops._core.kernels import tiles
from imgops._core.threads import threads_for_bytes
from imgops.batch import kernels
from imgops.batch._document.pictures import Array, Picture, as_held


def flattened(samples: Array, paper: Sequence[int]) -> tuple[Picture, bool]:
    """Return the picture on paper of this 8-bit grey or RGB, and whether any of the paper shows."""
    height, width, channels = samples.shape
    shape = height, width, max(channels - 1, len(paper))
    source = raster_of(samples, (1, height, width, channels))
    result = fresh_result(shape, samples.dtype, (1, *shape))
    levels = np.resize(paper, 3) * (np.iinfo(samples.dtype).max // 255)
    threads, shows_paper = threads_for_bytes(4 * source.nbytes), bytearray(1)
    tiles.run(threads, kernels.flatten.Flatten, source, result.raster, levels.tolist(), shows_paper)
    return as_held(result.finish()), any(shows_paper)


def unless_opaque(samples: Array) -> Picture:
    """Drop the alpha if it hides nothing."""
    colours, shows_paper = flattened(samples, [0])
    return samples if shows_paper else colours
