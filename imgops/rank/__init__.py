"""Rank filters: the median, minimum, maximum or any other rank of the window round each sample."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from PIL import Image

from imgops._core import arguments, borders, pictures, sample_types
from imgops._core.borders import BorderName
from imgops._core.kernels import tiles
from imgops._core.layouts import Layout
from imgops._core.pictures import Picture
from imgops._core.sample_types import Array
from imgops._core.threads import threads_for

from . import _footprints, _plan, kernels
from ._footprints import Footprint, ShapeName
from .kernels.job import RankJob

__all__ = ["max_filter", "median_filter", "min_filter", "percentile_filter", "rank_filter"]

_Size = int | tuple[int, int]
# A mask is not any ArrayLike, which would let every string through.
_Mask = Array | Image.Image | Sequence[Sequence[float]]
_NanPolicy = Literal["propagate", "omit"]

_NAN_POLICIES = get_args(_NanPolicy)
_TYPES = sample_types.named("bool uint8 int8 uint16 int16 uint32 int32 float16 float32 float64")


def median_filter(
    image: Picture,
    size: _Size = 3,
    *,
    footprint: ShapeName | _Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: _NanPolicy = "propagate",
    threshold: float | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Replace each sample by the median of its window: number ``n // 2`` of the n sorted values.

    Parameters
    ----------
    image : Image or array
        Of bool, 8-bit to 32-bit integers, or floats. Each channel is filtered alone.
    size : int or (width, height), default 3
        The window's sides, up to 2001. An even side has ``side // 2`` cells before the centre.
    footprint : {"box", "cross", "disk"} or 2-D array, default "box"
        The cells that count. A disk needs one odd size. An array's non-zero cells count, and its
        shape overrides `size`.
    border : {"replicate", "reflect", "mirror", "wrap", "constant"}, default "replicate"
        What comes before a row ``abcd``: ``aa``, ``ba``, ``cb``, ``cd``, or `fill`.
    fill : number, default 0
        The value of a constant border.
    nan : {"propagate", "omit"}, default "propagate"
        Whether a NaN in the window gives NaN, or the other values are ranked.
    threshold : float, optional
        Replace only the samples that differ from their median by more than this.
    layout : str, optional
        An array's axes, if they are not "HW" or "HWC": "CHW", "NHW", "NHWC", "NCHW" or "NCHWc".
    out : array, optional
        Where to put an array's result. It may overlap `image`.

    Returns
    -------
    Image or array
        Of the same kind, shape and type as `image`. A palette image gives its colours.

    See Also
    --------
    min_filter, max_filter, rank_filter, percentile_filter

    Examples
    --------
    >>> import numpy as np, imgops
    >>> frame = np.array([[10, 11, 60000, 13, 12]], np.uint16)
    >>> imgops.median_filter(frame, 3).tolist()
    [[10, 11, 13, 13, 12]]
    """
    window = _footprints.resolve(footprint, size)
    if threshold is not None:
        threshold = arguments.number("threshold", threshold, 0)
        if isinstance(image, np.ndarray) and image.dtype == bool:
            image = image.view(np.uint8) != 0  # any non-zero byte may stand for True
    return _filter(image, window, window.cells // 2, border, fill, nan, layout, out, threshold)


def min_filter(
    image: Picture,
    size: _Size = 3,
    *,
    footprint: ShapeName | _Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: _NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Replace each sample by the least value in its window: an erosion.

    Parameters
    ----------
    image : Image or array
        Of bool, 8-bit to 32-bit integers, or floats.
    size : int or (width, height), default 3
        The window's sides, up to 2001.
    footprint, border, fill, nan, layout, out
        As for `median_filter`.

    Returns
    -------
    Image or array
        Of the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.min_filter(np.array([[5, 5, 1, 5, 5]], np.uint8), 3).tolist()
    [[5, 1, 1, 1, 5]]
    """
    return _filter(image, _footprints.resolve(footprint, size), 0, border, fill, nan, layout, out)


def max_filter(
    image: Picture,
    size: _Size = 3,
    *,
    footprint: ShapeName | _Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: _NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Replace each sample by the greatest value in its window.

    With a symmetric footprint, this is a dilation.

    Parameters
    ----------
    image : Image or array
        Of bool, 8-bit to 32-bit integers, or floats.
    size : int or (width, height), default 3
        The window's sides, up to 2001.
    footprint, border, fill, nan, layout, out
        As for `median_filter`.

    Returns
    -------
    Image or array
        Of the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> dot = np.array([[0, 0, 0], [0, 9, 0], [0, 0, 0]], np.uint8)
    >>> imgops.max_filter(dot, 3, footprint="cross").tolist()
    [[0, 9, 0], [9, 9, 9], [0, 9, 0]]
    """
    window = _footprints.resolve(footprint, size)
    return _filter(image, window, window.cells - 1, border, fill, nan, layout, out)


def rank_filter(
    image: Picture,
    size: _Size,
    rank: int,
    *,
    footprint: ShapeName | _Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: _NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Replace each sample by one of the sorted values in its window.

    Parameters
    ----------
    image : Image or array
        Of bool, 8-bit to 32-bit integers, or floats.
    size : int or (width, height)
        The window's sides, up to 2001.
    rank : int
        Which value: 0 is the least, and -1 the greatest.
    footprint, border, fill, nan, layout, out
        As for `median_filter`.

    Returns
    -------
    Image or array
        Of the same kind, shape and type as `image`.

    Examples
    --------
    The second greatest of each five:

    >>> import numpy as np, imgops
    >>> row = np.array([[1, 9, 4, 7, 2]], np.uint8)
    >>> imgops.rank_filter(row, (5, 1), -2, border="constant").tolist()
    [[4, 7, 7, 7, 4]]
    """
    window = _footprints.resolve(footprint, size)
    rank = arguments.integer("rank", rank, -window.cells, window.cells - 1) % window.cells
    return _filter(image, window, rank, border, fill, nan, layout, out)


def percentile_filter(
    image: Picture,
    size: _Size,
    percentile: float,
    *,
    footprint: ShapeName | _Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: _NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Replace each sample by a percentile of its window, without interpolating.

    Parameters
    ----------
    image : Image or array
        Of bool, 8-bit to 32-bit integers, or floats.
    size : int or (width, height)
        The window's sides, up to 2001.
    percentile : float
        From 0 to 100. Of n values, it is rank ``min(n - 1, floor(n * percentile / 100))``.
    footprint, border, fill, nan, layout, out
        As for `median_filter`.

    Returns
    -------
    Image or array
        Of the same kind, shape and type as `image`.

    Examples
    --------
    The background under a bright object:

    >>> import numpy as np, imgops
    >>> row = np.array([[100, 101, 900, 950, 102]], np.uint16)
    >>> imgops.percentile_filter(row, (5, 1), 20).tolist()
    [[100, 100, 101, 102, 102]]
    """
    window = _footprints.resolve(footprint, size)
    rank = int(window.cells * arguments.number("percentile", percentile, 0, 100) / 100)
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
    omit_nan = arguments.choice("nan", nan, _NAN_POLICIES) == "omit"
    source = pictures.read(image, layout, _TYPES, keep_bilevel=True)
    padding = borders.resolve(border, fill, source)
    result = source.new_result(out)
    pixels = source.raster
    if pixels.nbytes:
        job = RankJob(pixels, result.raster, window.mask, window.cells, rank, padding, omit_nan)
        _plan.run(job, window)
        if threshold is not None:
            threads = threads_for(pixels.nbytes / 4)
            tiles.run(threads, kernels.outliers.Outliers, pixels, result.raster, threshold)
    return result.finish()
