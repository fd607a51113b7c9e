"""Rank filters: the median, minimum, maximum or any other rank of the window round each sample.

They share these keywords.

- `size`: an integer or (width, height), up to 2001. An even side has side // 2 cells before the
  centre.
- `footprint`: "box", "cross", "disk", or a 2-D mask, which overrides `size`.
- `border`: "replicate", "reflect", "mirror", "wrap", or "constant" with the value `fill`.
- `nan`: "propagate" gives NaN if the window holds one; "omit" ranks the other values.
- `layout`: the meaning of an array's axes, if they are not "HW" or "HWC".
- `out`: an array to hold the result.
"""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments, _footprints, _pictures, _rank_plan
from ._dispatch import kernels
from ._footprints import Footprint
from ._images import ImageSource
from ._kernels.window import RankJob
from ._pictures import Picture
from ._rank_plan import BORDERS
from ._sample_types import RANKED, Array, DType
from ._threads import threads_for

__all__ = ["max_filter", "median_filter", "min_filter", "percentile_filter", "rank_filter"]

_Size = int | tuple[int, int]


def median_filter(
    image: Picture,
    size: _Size = 3,
    *,
    footprint: str | ArrayLike = "box",
    border: str = "replicate",
    fill: float = 0,
    nan: str = "propagate",
    threshold: float | None = None,
    layout: str | None = None,
    out: Array | None = None,
) -> Picture:
    """Take number n // 2 of the n sorted values in each window.

    With `threshold`, only samples that differ from their median by more than that are replaced.
    """
    window = _footprints.resolve(footprint, size)
    if threshold is not None:
        threshold = _arguments.number("threshold", threshold, 0)
        if isinstance(image, np.ndarray) and image.dtype == bool:
            image = image.view(np.uint8) != 0  # any non-zero byte may stand for True
    return _filter(image, window, window.cells // 2, border, fill, nan, layout, out, threshold)


def min_filter(
    image: Picture,
    size: _Size = 3,
    *,
    footprint: str | ArrayLike = "box",
    border: str = "replicate",
    fill: float = 0,
    nan: str = "propagate",
    layout: str | None = None,
    out: Array | None = None,
) -> Picture:
    """Take the least value in each window."""
    return _filter(image, _footprints.resolve(footprint, size), 0, border, fill, nan, layout, out)


def max_filter(
    image: Picture,
    size: _Size = 3,
    *,
    footprint: str | ArrayLike = "box",
    border: str = "replicate",
    fill: float = 0,
    nan: str = "propagate",
    layout: str | None = None,
    out: Array | None = None,
) -> Picture:
    """Take the greatest value in each window."""
    window = _footprints.resolve(footprint, size)
    return _filter(image, window, window.cells - 1, border, fill, nan, layout, out)


def rank_filter(
    image: Picture,
    size: _Size,
    rank: int,
    *,
    footprint: str | ArrayLike = "box",
    border: str = "replicate",
    fill: float = 0,
    nan: str = "propagate",
    layout: str | None = None,
    out: Array | None = None,
) -> Picture:
    """Take number `rank` of the sorted values in each window: 0 is the least, -1 the greatest."""
    window = _footprints.resolve(footprint, size)
    rank = _arguments.integer("rank", rank, -window.cells, window.cells - 1) % window.cells
    return _filter(image, window, rank, border, fill, nan, layout, out)


def percentile_filter(
    image: Picture,
    size: _Size,
    percentile: float,
    *,
    footprint: str | ArrayLike = "box",
    border: str = "replicate",
    fill: float = 0,
    nan: str = "propagate",
    layout: str | None = None,
    out: Array | None = None,
) -> Picture:
    """Take number floor(n * percentile / 100) of each window's n sorted values, or the last."""
    window = _footprints.resolve(footprint, size)
    rank = int(window.cells * _arguments.number("percentile", percentile, 0, 100) / 100)
    return _filter(image, window, min(rank, window.cells - 1), border, fill, nan, layout, out)


def _filter(
    image: Picture,
    window: Footprint,
    rank: int,
    border: str,
    fill: float,
    nan: str,
    layout: str | None,
    out: Array | None,
    threshold: float | None = None,
) -> Picture:
    border_number = BORDERS.index(_arguments.choice("border", border, BORDERS))
    omit_nan = _arguments.choice("nan", nan, ("propagate", "omit")) == "omit"
    source = _pictures.read(image, layout, RANKED, keep_bilevel=True)
    fill_bits = 0 if type(fill) is int and not fill else _bits_of(fill, source.dtype)
    if fill_bits and isinstance(source, ImageSource) and source.mode == "1":
        fill_bits = 255
    target = source.target(None, out)
    pixels = source.raster
    if pixels.nbytes:
        job = RankJob(
            pixels,
            target.raster,
            window.mask,
            window.cells,
            rank,
            border_number,
            fill_bits,
            omit_nan,
        )
        _rank_plan.run(job, pixels, target.raster, window, rank)
        if threshold is not None:
            kernels.threshold.run(pixels, target.raster, threshold, threads_for(pixels.nbytes / 4))
    return target.finish()


def _bits_of(fill: object, dtype: DType) -> int:
    value = fill.item() if isinstance(fill, np.generic) else fill
    accepted = f"a number that {dtype} can hold"
    if not isinstance(value, numbers.Real):
        raise TypeError(_arguments.refusal("fill", accepted, fill))
    if dtype.kind == "f":
        fits = not float(np.finfo(dtype).max) < abs(value) < math.inf  # type: ignore[operator]
    else:
        limits = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        fits = not (value < limits[0] or not value <= limits[1] or value % 1)
    if not fits:
        raise ValueError(_arguments.refusal("fill", accepted, fill))
    return int(np.array(float(value), dtype).view(f"u{dtype.itemsize}"))
