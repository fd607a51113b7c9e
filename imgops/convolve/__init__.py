"""Blur, sharpen and correlate: each sample becomes a weighted sum of its window."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from imgops._core import (
    arguments,
    averaging,
    borders,
    nans,
    pictures,
    sample_types,
    volumes,
    widening,
)
from imgops._core.borders import BorderName
from imgops._core.layouts import Layout
from imgops._core.nans import NanPolicy
from imgops._core.pictures import AnyPicture, Source
from imgops._core.sample_types import Array

from . import _arguments, _plan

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
    out: Array | None = None,
) -> AnyPicture:
    """Blur a picture with a Gaussian.

    The window reaches ``int(4 * sigma + 0.5)`` pixels from its centre.

    Parameters
    ----------
    image : Image or array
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
        "NHWC", "NCHW" and "NCHWc". With "DHW", "DHWC", "NDHW", "NDHWC" or "NCDHW" the array is a
        volume, and the window also reaches across planes.
    out : array, optional
        An array to write the result into, if `image` is an array. It may overlap `image`.

    Returns
    -------
    Image or array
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
    source, linear = _read(image, layout, alpha), arguments.flag("linear", linear)
    sigmas = _arguments.sigmas(sigma, source)
    return _filter(
        source,
        _plan.gaussian,
        sigmas,
        border=border,
        fill=fill,
        omits_nan=nans.omits(nan),
        alpha=alpha,
        linear=linear,
        dtype=dtype,
        out=out,
    )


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
    out: Array | None = None,
) -> AnyPicture:
    """Replace each sample by the mean of its window. Integers are rounded, with ties to even.

    Parameters
    ----------
    image : Image or array
        The picture to filter. Its samples may be integers or floats.
    size : int, (width, height), or for a volume (width, height, depth), default 3
        The size of the window, up to 2001 on each side. If a side is even, ``side // 2`` of its
        cells come before the centre.
    border, fill, nan, alpha, dtype, layout, out
        See `gaussian_filter`.

    Returns
    -------
    Image or array
        The result has the same kind and shape as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.mean_filter(np.array([[0, 0, 90, 0, 0]], np.uint8), 3).tolist()
    [[0, 30, 30, 30, 0]]
    """
    source = _read(image, layout, alpha)
    sides = volumes.window_size(size, source, borders.LONGEST_WINDOW)
    return _filter(
        source,
        _plan.mean,
        sides,
        border=border,
        fill=fill,
        omits_nan=nans.omits(nan),
        alpha=alpha,
        dtype=dtype,
        out=out,
    )


def correlate(
    image: AnyPicture,
    weights: ArrayLike | tuple[ArrayLike, ArrayLike],
    *,
    border: BorderName = "replicate",
    fill: float = 0,
    dtype: DTypeLike | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Replace each sample by a weighted sum of its window.

    An Image keeps its alpha. Every channel of an array is filtered.

    Parameters
    ----------
    image : Image or array
        The picture to filter. Its samples may be integers or floats.
    weights : 2-D array, or a tuple of two 1-D arrays
        The weights are indexed as ``[row, column]``, and are not mirrored. Each side may be up to
        101 long, and ``side // 2`` of its cells come before the centre. A tuple of two arrays gives
        separable weights: first the horizontal ones, then the vertical ones.
    border, fill, dtype, layout, out
        See `gaussian_filter`. Integer results are clamped, so a derivative needs a signed `dtype`.

    Returns
    -------
    Image or array
        The result has the same kind and shape as `image`.

    Examples
    --------
    Compute Sobel's horizontal gradient:

    >>> import numpy as np, imgops
    >>> edge = np.array([[50, 50, 10, 10]], np.uint8)
    >>> imgops.correlate(edge, ([-1, 0, 1], [1, 2, 1]), dtype="int16").tolist()
    [[0, -160, -160, 0]]
    """
    windows, source = _arguments.windows(weights), _read(image, layout, alpha=False)
    return _filter(
        source,
        _plan.correlate,
        windows,
        border=border,
        fill=fill,
        keeps_alpha=True,
        dtype=dtype,
        out=out,
    )


def sharpen(
    image: AnyPicture,
    sigma: float | tuple[float, float] = 1.0,
    amount: float = 1.0,
    *,
    threshold: float = 0,
    border: BorderName = "replicate",
    alpha: bool | None = None,
    layout: Layout | None = None,
    out: Array | None = None,
) -> AnyPicture:
    """Sharpen by an unsharp mask: ``image + amount * (image - gaussian_filter(image, sigma))``.

    Parameters
    ----------
    image : Image or array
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
    Image or array
        The result has the same kind, shape and type as `image`.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> edge = np.array([[100, 100, 100, 200, 200, 200]], np.uint8)
    >>> imgops.sharpen(edge).tolist()
    [[100, 94, 70, 230, 206, 200]]
    """
    sigmas, source = _arguments.sigmas(sigma, None), _read(image, layout, alpha)
    mask = _plan.Sharpening(
        _arguments.amount(amount),
        arguments.number("threshold", threshold, 0),
    )
    return _filter(
        source,
        _plan.gaussian,
        sigmas,
        mask,
        border=border,
        alpha=alpha,
        keeps_alpha=bool(alpha),
        out=out,
    )


def _read(image: AnyPicture, layout: str | None, alpha: bool | None) -> Source[AnyPicture]:
    interleave = alpha is not None and arguments.flag("alpha", alpha)
    return pictures.read(image, layout, widening.TYPES, interleave=interleave)


def _filter(
    source: Source[AnyPicture],
    run: Callable[..., None],
    *details: Any,
    border: str,
    fill: float = 0,
    omits_nan: bool = False,
    alpha: bool | None = False,
    keeps_alpha: bool = False,
    linear: bool = False,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> AnyPicture:
    padding = borders.resolve(border, fill, source)
    alpha = averaging.premultiplies(source, alpha)
    if linear:
        averaging.check_srgb(source)
    result_type = source.dtype if dtype is None else sample_types.chosen(dtype, widening.TYPES)
    result = source.new_result(out, None, result_type)
    pixels, source_type = source.raster, source.dtype
    if not pixels.nbytes:
        return result.finish()
    if source_type in widening.WIDER:
        pixels, padding = (
            widening.raster(pixels, source_type),
            widening.border(padding, source_type),
        )
        source_type = widening.WIDER[source_type]
    if result_type in widening.WIDER:
        result = widening.WideResult(result, result_type, alpha and not keeps_alpha)
        result_type = widening.WIDER[result_type]
    omits_nan = omits_nan and nans.are_in(source, fill if border == "constant" else 0)
    options = source_type, result_type, padding, bool(alpha), linear, omits_nan, source.depth or 1
    run(_plan.ConvolveJob(pixels, result.raster, *options), *details)
    if keeps_alpha and not alpha:  # or the kernel has seen to it
        pictures.keep_alpha(source, result.raster)
    return result.finish()
