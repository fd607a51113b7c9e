"""Blur, sharpen and correlate: each sample becomes a weighted sum of its window."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from imgops._core import arguments, averaging, borders, pictures, sample_types
from imgops._core.borders import BorderName
from imgops._core.layouts import Layout
from imgops._core.pictures import Picture
from imgops._core.sample_types import Array

from . import _arguments, _plan

__all__ = ["correlate", "gaussian_filter", "mean_filter", "sharpen"]

_LARGEST_AMOUNT = 1000


def gaussian_filter(
    image: Picture,
    sigma: float | tuple[float, float],
    *,
    border: BorderName = "replicate",
    fill: float = 0,
    alpha: bool | None = None,
    linear: bool = False,
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Blur a picture with a Gaussian, sampled out to ``int(4 * sigma + 0.5)`` pixels.

    Parameters
    ----------
    image : Image or array
        Of uint8, uint16, int16, int32 or floats.
    sigma : float or (across, down)
        The standard deviation in pixels, from 0, which is no blur, to 250.
    border : {"replicate", "reflect", "mirror", "wrap", "constant"}, default "replicate"
        What comes before a row ``abcd``: ``aa``, ``ba``, ``cb``, ``cd``, or `fill`.
    fill : number, default 0
        The value of a constant border.
    alpha : bool, optional
        Whether colours are weighted by the last channel, so that hidden ones do not bleed. By
        default they are for LA and RGBA images.
    linear : bool, default False
        Blur sRGB values in linear light.
    dtype : dtype, optional
        The result's type, if not the picture's. Values are not rescaled.
    layout : str, optional
        An array's axes, if they are not "HW" or "HWC": "CHW", "NHW", "NHWC", "NCHW" or "NCHWc".
    out : array, optional
        Where to put an array's result. It may overlap `image`.

    Returns
    -------
    Image or array
        Of the same kind and shape as `image`. A palette image gives its colours.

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
    sigmas, linear = _arguments.sigmas(sigma), arguments.flag("linear", linear)
    return _filter(image, border, fill, alpha, linear, dtype, layout, out, _plan.gaussian, sigmas)


def mean_filter(
    image: Picture,
    size: int | tuple[int, int] = 3,
    *,
    border: BorderName = "replicate",
    fill: float = 0,
    alpha: bool | None = None,
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Replace each sample by the mean of its window. Integers are rounded, with ties to even.

    Parameters
    ----------
    image : Image or array
        Of uint8, uint16, int16, int32 or floats.
    size : int or (width, height), default 3
        The window's sides, up to 2001. An even side has ``side // 2`` cells before the centre.
    border, fill, alpha, dtype, layout, out
        As for `gaussian_filter`.

    Returns
    -------
    Image or array
        Of the same kind and shape as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.mean_filter(np.array([[0, 0, 90, 0, 0]], np.uint8), 3).tolist()
    [[0, 30, 30, 30, 0]]
    """
    size = arguments.integer_pair("size", size, borders.LONGEST_WINDOW, or_one=True)
    return _filter(image, border, fill, alpha, False, dtype, layout, out, _plan.mean, size)


def correlate(
    image: Picture,
    weights: ArrayLike | tuple[ArrayLike, ArrayLike],
    *,
    border: BorderName = "replicate",
    fill: float = 0,
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Replace each sample by a weighted sum of its window. Alpha is a channel like the others.

    Parameters
    ----------
    image : Image or array
        Of uint8, uint16, int16, int32 or floats.
    weights : 2-D array, or a tuple of two 1-D arrays
        Rows first and not mirrored, up to 101 a side, with ``side // 2`` cells before the centre.
        A tuple of two is the separable form: the weights across, then those down.
    border, fill, dtype, layout, out
        As for `gaussian_filter`. Integer results are clamped, so a derivative needs a signed type.

    Returns
    -------
    Image or array
        Of the same kind and shape as `image`.

    Examples
    --------
    Sobel's horizontal gradient:

    >>> import numpy as np, imgops
    >>> edge = np.array([[50, 50, 10, 10]], np.uint8)
    >>> imgops.correlate(edge, ([-1, 0, 1], [1, 2, 1]), dtype="int16").tolist()
    [[0, -160, -160, 0]]
    """
    windows = _arguments.windows(weights)
    return _filter(image, border, fill, False, False, dtype, layout, out, _plan.correlate, windows)


def sharpen(
    image: Picture,
    sigma: float | tuple[float, float] = 1.0,
    amount: float = 1.0,
    *,
    threshold: float = 0,
    border: BorderName = "replicate",
    alpha: bool | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> Picture:
    """Sharpen by an unsharp mask: ``image + amount * (image - gaussian_filter(image, sigma))``.

    Parameters
    ----------
    image : Image or array
        Of uint8, uint16, int16, int32 or floats.
    sigma : float or (across, down), default 1.0
        The size in pixels of the details to bring out, from 0 to 250.
    amount : float, default 1.0
        How much of them to add, up to 1000. A negative amount softens.
    threshold : float, default 0
        Change only the samples that differ from the blurred picture by more than this.
    border, alpha, layout, out
        As for `gaussian_filter`. Alpha, and the colours that it wholly hides, stay as they are.

    Returns
    -------
    Image or array
        Of the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> edge = np.array([[100, 100, 100, 200, 200, 200]], np.uint8)
    >>> imgops.sharpen(edge).tolist()
    [[100, 94, 70, 230, 206, 200]]
    """
    sigmas = _arguments.sigmas(sigma)
    mask = _plan.Sharpening(
        arguments.number("amount", amount, -_LARGEST_AMOUNT, _LARGEST_AMOUNT),
        arguments.number("threshold", threshold, 0),
    )
    return _filter(image, border, 0, alpha, False, None, layout, out, _plan.gaussian, sigmas, mask)


def _filter(
    image: Picture,
    border: str,
    fill: float,
    alpha: bool | None,
    linear: bool,
    dtype: DTypeLike | None,
    layout: str | None,
    out: Array | None,
    run: Callable[..., None],
    *details: Any,
) -> Picture:
    if alpha is not None:
        alpha = arguments.flag("alpha", alpha)
    source = pictures.read(image, layout, averaging.TYPES, interleave=bool(alpha))
    padding = borders.resolve(border, fill, source)
    alpha = averaging.premultiplies(source, alpha)
    if linear:
        averaging.check_srgb(source)
    result_type = source.dtype if dtype is None else sample_types.chosen(dtype, averaging.TYPES)
    result = source.new_result(out, None, result_type)
    if source.raster.nbytes:
        types = source.dtype, result_type
        run(_plan.Job(source.raster, result.raster, *types, padding, alpha, linear), *details)
    return result.finish()
