"""Rank filters: the median, minimum, maximum or any other rank of the window round each sample."""

from imgops._core.borders import BorderName
from imgops._core.layouts import Layout
from imgops._core.nans import NanPolicy
from imgops._core.pictures import AnyPicture, Out

from . import _filtering
from ._filtering import Mask, WindowSize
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
    out: Out | None = None,
) -> AnyPicture:
    """Replace each sample by the median of its window.

    The median of n sorted values is the one at index ``n // 2``, so it is never an average.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats. Each channel is filtered
        separately.
    size : int, (width, height), or for a volume (width, height, depth), default 3
        The size of the window, up to 2001 on each side. If a side is even, ``side // 2`` of its
        cells come before the centre.
    footprint : {"box", "cross", "disk"} or array, default "box"
        Which cells of the window are used. A disk needs `size` to be one odd number. An array
        selects its non-zero cells, and its shape overrides `size`. For a volume, a disk is a ball,
        and an array must have three dimensions.
    border : {"replicate", "reflect", "mirror", "wrap", "constant"}, default "replicate"
        How the picture is extended past its edges. Before a row ``abcd``, "replicate" puts ``aa``,
        "reflect" ``ba``, "mirror" ``cb``, "wrap" ``cd``, and "constant" the value `fill`.
    fill : number, default 0
        The value outside the picture when `border` is "constant".
    nan : {"propagate", "omit"}, default "propagate"
        With "propagate", a NaN in the window makes the result NaN. With "omit", only the other
        values are ranked.
    threshold : float, optional
        If given, a sample is replaced only if it differs from its median by more than this.
    layout : str, optional
        The order of an array's axes. The default is "HW" or "HWC"; the others are "CHW", "NHW",
        "NHWC", "NCHW" and "NCHWc". With "DHW", "DHWC", "NDHW", "NDHWC", "NCDHW", "DCHW" or
        "NDCHW" the array is a volume, and the window also reaches across planes.
    out : array or tensor, optional
        An array to write the result into, if `image` is an array. It may overlap `image`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`. A palette Image is converted to RGB
        or RGBA.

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
        image = _filtering.with_plain_bools(image)
    return _filtering.median(image, out, threshold, size, footprint, border, fill, nan, layout)


def min_filter(
    image: AnyPicture,
    size: WindowSize = 3,
    *,
    footprint: ShapeName | Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Replace each sample by the least value in its window. This is an erosion.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats.
    size : int, (width, height), or for a volume (width, height, depth), default 3
        The size of the window, up to 2001 on each side.
    footprint, border, fill, nan, layout, out
        See `median_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.min_filter(np.array([[5, 5, 1, 5, 5]], np.uint8), 3).tolist()
    [[5, 1, 1, 1, 5]]
    """
    return _filtering.rank(image, out, 0, size, footprint, border, fill, nan, layout)


def max_filter(
    image: AnyPicture,
    size: WindowSize = 3,
    *,
    footprint: ShapeName | Mask = "box",
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Replace each sample by the greatest value in its window.

    With a symmetric footprint, this is a dilation.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats.
    size : int, (width, height), or for a volume (width, height, depth), default 3
        The size of the window, up to 2001 on each side.
    footprint, border, fill, nan, layout, out
        See `median_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> dot = np.array([[0, 0, 0], [0, 9, 0], [0, 0, 0]], np.uint8)
    >>> imgops.max_filter(dot, 3, footprint="cross").tolist()
    [[0, 9, 0], [9, 9, 9], [0, 9, 0]]
    """
    return _filtering.rank(image, out, -1, size, footprint, border, fill, nan, layout)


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
    out: Out | None = None,
) -> AnyPicture:
    """Replace each sample by one of the sorted values in its window.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats.
    size : int, (width, height), or for a volume (width, height, depth)
        The size of the window, up to 2001 on each side.
    rank : int
        The position of the value to take from the sorted window. 0 is the least value, and -1 is
        the greatest.
    footprint, border, fill, nan, layout, out
        See `median_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    Take the second greatest value in each window of five:

    >>> import numpy as np, imgops
    >>> row = np.array([[1, 9, 4, 7, 2]], np.uint8)
    >>> imgops.rank_filter(row, (5, 1), -2, border="constant").tolist()
    [[4, 7, 7, 7, 4]]
    """
    return _filtering.rank(image, out, rank, size, footprint, border, fill, nan, layout)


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
    out: Out | None = None,
) -> AnyPicture:
    """Replace each sample by a percentile of its window, without interpolating.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats.
    size : int, (width, height), or for a volume (width, height, depth)
        The size of the window, up to 2001 on each side.
    percentile : float
        The percentile to take, from 0 to 100. In a window of n values, it selects rank
        ``min(n - 1, floor(n * percentile / 100))``.
    footprint, border, fill, nan, layout, out
        See `median_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    Estimate the background under a bright object:

    >>> import numpy as np, imgops
    >>> row = np.array([[100, 101, 900, 950, 102]], np.uint16)
    >>> imgops.percentile_filter(row, (5, 1), 20).tolist()
    [[100, 100, 101, 102, 102]]
    """
    return _filtering.percentile(image, out, percentile, size, footprint, border, fill, nan, layout)
