"""Blur, sharpen and correlate: each sample becomes a weighted sum of its window."""

from numpy.typing import ArrayLike, DTypeLike

from imgops._core.borders import BorderName
from imgops._core.layouts import Layout
from imgops._core.nans import NanPolicy
from imgops._core.pictures import AnyPicture, Out

from . import _calls

__all__ = ["correlate", "gaussian_filter", "mean_filter", "sharpen"]


def gaussian_filter(
    image: AnyPicture,
    sigma: float | tuple[float, ...],
    *,
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    alpha: bool | None = None,
    linear: bool = False,
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Blur a picture with a Gaussian.

    The window reaches ``int(4 * sigma + 0.5)`` pixels from its centre.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be integers or floats.
    sigma : float, (across, down), or for a volume (across, down, deep)
        The standard deviation of the Gaussian in pixels, from 0 (no blur) to 250.
    border : {"replicate", "reflect", "mirror", "wrap", "constant"}, default "replicate"
        How the picture is extended past its edges. Before a row ``abcd``, "replicate" puts ``aa``,
        "reflect" ``ba``, "mirror" ``cb``, "wrap" ``cd``, and "constant" the value `fill`.
    fill : number, default 0
        The value outside the picture when `border` is "constant".
    nan : {"propagate", "omit"}, default "propagate"
        With "propagate", a NaN in the window makes the result NaN. With "omit", only the other
        samples are weighed, and the result is NaN only where the window has none.
    alpha : bool, optional
        If True, the last channel is alpha, and colours are weighted by it so that transparent
        pixels do not tint their neighbours. The default is True for LA and RGBA Images, and False
        for everything else.
    linear : bool, default False
        If True, the samples are taken to be sRGB, and are blurred in linear light.
    dtype : dtype, optional
        The type of the result. The default is the type of `image`. Values are not rescaled.
    layout : str, optional
        The order of an array's axes. The default is "HW" or "HWC"; the others are "CHW", "NHW",
        "NHWC", "NCHW" and "NCHWc". With "DHW", "DHWC", "NDHW", "NDHWC", "NCDHW", "DCHW" or
        "NDCHW" the array is a volume, and the window also reaches across planes.
    out : array or tensor, optional
        An array to write the result into, if `image` is an array. It may overlap `image`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind and shape as `image`. A palette Image is converted to RGB or
        RGBA.

    See Also
    --------
    mean_filter, sharpen, correlate

    Examples
    --------
    >>> import numpy as np, imgops
    >>> star = np.array([[0, 0, 0, 1000, 0, 0, 0]], np.uint16)
    >>> imgops.gaussian_filter(star, 1).tolist()
    [[4, 54, 242, 399, 242, 54, 4]]
    """
    return _calls.gaussian(image, out, sigma, border, fill, nan, alpha, linear, dtype, layout)


def mean_filter(
    image: AnyPicture,
    size: int | tuple[int, ...] = 3,
    *,
    border: BorderName = "replicate",
    fill: float = 0,
    nan: NanPolicy = "propagate",
    alpha: bool | None = None,
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Replace each sample by the mean of its window. Integers are rounded, with ties to even.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be integers or floats.
    size : int, (width, height), or for a volume (width, height, depth), default 3
        The size of the window, up to 2001 on each side. If a side is even, ``side // 2`` of its
        cells come before the centre.
    border, fill, nan, alpha, dtype, layout, out
        See `gaussian_filter`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind and shape as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.mean_filter(np.array([[0, 0, 90, 0, 0]], np.uint8), 3).tolist()
    [[0, 30, 30, 30, 0]]
    """
    return _calls.mean(image, out, size, border, fill, nan, alpha, dtype, layout)


def correlate(
    image: AnyPicture,
    weights: ArrayLike | tuple[ArrayLike, ArrayLike],
    *,
    border: BorderName = "replicate",
    fill: float = 0,
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Replace each sample by a weighted sum of its window.

    An Image keeps its alpha. Every channel of an array is filtered.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be integers or floats.
    weights : 2-D array, or a tuple of two 1-D arrays
        The weights are indexed as ``[row, column]``, and are not mirrored. Each side may be up to
        101 long, and ``side // 2`` of its cells come before the centre. A tuple of two arrays gives
        separable weights: first the horizontal ones, then the vertical ones.
    border, fill, dtype, layout, out
        See `gaussian_filter`. Integer results are clamped, so a derivative needs a signed `dtype`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind and shape as `image`.

    Examples
    --------
    Compute Sobel's horizontal gradient:

    >>> import numpy as np, imgops
    >>> edge = np.array([[50, 50, 10, 10]], np.uint8)
    >>> imgops.correlate(edge, ([-1, 0, 1], [1, 2, 1]), dtype="int16").tolist()
    [[0, -160, -160, 0]]
    """
    return _calls.correlate(image, out, weights, border, fill, dtype, layout)


def sharpen(
    image: AnyPicture,
    sigma: float | tuple[float, float] = 1.0,
    amount: float = 1.0,
    *,
    threshold: float = 0,
    border: BorderName = "replicate",
    alpha: bool | None = None,
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Sharpen by an unsharp mask: ``image + amount * (image - gaussian_filter(image, sigma))``.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to filter. Its samples may be integers or floats.
    sigma : float or (across, down), default 1.0
        The standard deviation of the blur in pixels, from 0 to 250. It sets the size of the details
        that are brought out.
    amount : float, default 1.0
        The strength of the sharpening, from -1000 to 1000. A negative amount softens the picture.
    threshold : float, default 0
        A sample is changed only if it differs from the blurred picture by more than this.
    border, alpha, layout, out
        See `gaussian_filter`. Alpha is not changed, nor are the colours of fully transparent
        pixels.

    Returns
    -------
    Image, array or tensor
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> edge = np.array([[100, 100, 100, 200, 200, 200]], np.uint8)
    >>> imgops.sharpen(edge).tolist()
    [[100, 94, 70, 230, 206, 200]]
    """
    return _calls.sharpen(image, out, sigma, amount, threshold, border, alpha, layout)
