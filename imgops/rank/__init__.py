"""Rank filters: the median, minimum, maximum or any other rank of the window round each sample."""

from imgops._core import arguments
from imgops._core.borders import BorderName
from imgops._core.layouts import Layout
from imgops._core.pictures import AnyPicture
from imgops._core.sample_types import Array

from . import _filtering
from ._filtering import Mask, NanPolicy, WindowSize
from ._footprints import ShapeName
from ._morphology import black_tophat, closing, opening, white_tophat
from ._stacks import stack_median

__all__ = [
    "black_tophat",
    "closing",
    "max_filter",
    "median_filter",
    "min_filter",
    "opening",
    "percentile_filter",
    "rank_filter",
    "stack_median",
    "white_tophat",
]


def median_filter(
    image: AnyPicture,
    size: WindowSize = 3,
    *,
    footprint: ShapeName | Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    threshold: float | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Replace each sample by the median of its window: number ``n // 2`` of the n sorted values.

    Parameters
    ----------
    image : Image or array
        Of bool, integers, or floats. Each channel is filtered alone.
    size : int, (width, height), or for a volume (width, height, depth), default 3
        The window's sides, up to 2001. An even side has ``side // 2`` cells before the centre.
    footprint : {"box", "cross", "disk"} or array, default "box"
        The cells that count. A disk needs one odd size. An array's non-zero cells count, and its
        shape overrides `size`. In a volume, a disk is a ball and an array has three dimensions.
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
        With "DHW", "DHWC", "NDHW", "NDHWC" or "NCDHW", the window has a depth too.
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
    if threshold is not None:
        threshold = arguments.number("threshold", threshold, 0)
        image = _filtering.with_plain_bools(image)
    ranker = _filtering.Ranker(image, size, footprint, border, fill, nan, layout)
    return ranker.ranked(ranker.window.cells // 2, out, threshold)


def min_filter(
    image: AnyPicture,
    size: WindowSize = 3,
    *,
    footprint: ShapeName | Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Replace each sample by the least value in its window: an erosion.

    Parameters
    ----------
    image : Image or array
        Of bool, integers, or floats.
    size : int, (width, height), or for a volume (width, height, depth), default 3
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
    return _filtering.Ranker(image, size, footprint, border, fill, nan, layout).ranked(0, out)


def max_filter(
    image: AnyPicture,
    size: WindowSize = 3,
    *,
    footprint: ShapeName | Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Replace each sample by the greatest value in its window.

    With a symmetric footprint, this is a dilation.

    Parameters
    ----------
    image : Image or array
        Of bool, integers, or floats.
    size : int, (width, height), or for a volume (width, height, depth), default 3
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
    ranker = _filtering.Ranker(image, size, footprint, border, fill, nan, layout)
    return ranker.ranked(ranker.window.cells - 1, out)


def rank_filter(
    image: AnyPicture,
    size: WindowSize,
    rank: int,
    *,
    footprint: ShapeName | Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Replace each sample by one of the sorted values in its window.

    Parameters
    ----------
    image : Image or array
        Of bool, integers, or floats.
    size : int, (width, height), or for a volume (width, height, depth)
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
    ranker = _filtering.Ranker(image, size, footprint, border, fill, nan, layout)
    cells = ranker.window.cells
    return ranker.ranked(arguments.integer("rank", rank, -cells, cells - 1) % cells, out)


def percentile_filter(
    image: AnyPicture,
    size: WindowSize,
    percentile: float,
    *,
    footprint: ShapeName | Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Replace each sample by a percentile of its window, without interpolating.

    Parameters
    ----------
    image : Image or array
        Of bool, integers, or floats.
    size : int, (width, height), or for a volume (width, height, depth)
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
    ranker = _filtering.Ranker(image, size, footprint, border, fill, nan, layout)
    rank = int(ranker.window.cells * arguments.number("percentile", percentile, 0, 100) / 100)
    return ranker.ranked(min(rank, ranker.window.cells - 1), out)
