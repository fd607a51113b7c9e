"""Openings, closings and top-hats: two extremes in turn, the second over the mirrored window."""

from imgops._core.borders import BorderName
from imgops._core.layouts import Layout
from imgops._core.nans import NanPolicy
from imgops._core.pictures import AnyPicture, Out

from ._filtering import Mask, WindowSize, morphology, with_plain_bools
from ._footprints import ShapeName


def opening(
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
    """Remove bright details that are too small to contain the window. No sample gets brighter.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats.
    size, footprint, border, fill, nan, layout, out
        See `median_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.opening(np.array([[1, 9, 1, 5, 5, 5]], np.uint8), (3, 1)).tolist()
    [[1, 1, 1, 5, 5, 5]]
    """
    window = size, footprint, border, fill, nan, layout
    return morphology(image, out, "opening", *window)


def closing(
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
    """Fill dark details that are too small to contain the window. No sample gets darker.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats.
    size, footprint, border, fill, nan, layout, out
        See `median_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.closing(np.array([[9, 1, 9, 5, 5, 5]], np.uint8), (3, 1)).tolist()
    [[9, 9, 9, 5, 5, 5]]
    """
    window = size, footprint, border, fill, nan, layout
    return morphology(image, out, "closing", *window)


def white_tophat(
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
    """Keep only small bright details, by subtracting the picture's opening (its background).

    An Image keeps its alpha.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats.
    size, footprint, border, fill, nan, layout, out
        See `median_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.white_tophat(np.array([[1, 9, 1, 5, 5, 5]], np.uint8), (3, 1)).tolist()
    [[0, 8, 0, 0, 0, 0]]
    """
    window = size, footprint, border, fill, nan, layout
    return morphology(with_plain_bools(image), out, "white_tophat", *window)


def black_tophat(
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
    """Keep only small dark details, by subtracting the picture from its closing.

    The details are bright in the result. An Image keeps its alpha.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be bool, integers or floats.
    size, footprint, border, fill, nan, layout, out
        See `median_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.black_tophat(np.array([[9, 1, 9, 5, 5, 5]], np.uint8), (3, 1)).tolist()
    [[0, 8, 0, 0, 0, 0]]
    """
    window = size, footprint, border, fill, nan, layout
    return morphology(with_plain_bools(image), out, "black_tophat", *window)
