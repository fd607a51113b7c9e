"""Turn a picture into the input of a neural network."""

from math import prod
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from PIL import Image

from imgops._core import arguments, layouts, pictures, sample_types, widening, work
from imgops._core.arrays import ArrayResult, GridSource, as_array, is_interleaved
from imgops._core.images import ImageSource
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.layouts import Layout
from imgops._core.pictures import Out, Picture, Tensor
from imgops._core.sample_types import Array

from . import kernels
from ._factors import natural_scale

_RESULT_TYPES = sample_types.named("float16 float32 float64")
_FLOAT32_MAGNITUDES = 2.0**-40, 2.0**40  # of a scale or a std; beyond them, a step may overflow


@overload
def normalize(
    image: Image.Image | Array,
    mean: ArrayLike = 0,
    std: ArrayLike = 1,
    *,
    scale: float | None = None,
    dtype: DTypeLike = "float32",
    layout: Layout | None = None,
    to_layout: Layout | None = None,
    out: Out | None = None,
) -> Array: ...
@overload
def normalize(
    image: Tensor,
    mean: ArrayLike = 0,
    std: ArrayLike = 1,
    *,
    scale: float | None = None,
    dtype: DTypeLike = "float32",
    layout: Layout | None = None,
    to_layout: Layout | None = None,
    out: Out | None = None,
) -> Tensor: ...
def normalize(
    image: Any,
    mean: ArrayLike = 0,
    std: ArrayLike = 1,
    *,
    scale: float | None = None,
    dtype: DTypeLike = "float32",
    layout: Layout | None = None,
    to_layout: Layout | None = None,
    out: Out | None = None,
) -> Any:
    """Compute ``(image * scale - mean) / std`` as floats, and move the channel axis, in one pass.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to normalize. Its samples may be integers or floats.
    mean : number, or one for each channel, default 0
        What is subtracted, after scaling.
    std : number, or one for each channel, default 1
        What the difference is divided by. It must not be 0.
    scale : float, optional
        The default is 1/255 for uint8 and 1/65535 for uint16, and otherwise 1.
    dtype : {"float16", "float32", "float64"}, default "float32"
        The type of the result.
    layout : str, optional
        The order of an array's axes. See `resize`.
    to_layout : str, optional
        The order of the result's axes, such as "CHW". It may differ from `layout` only in where C
        is. A grey picture gains that axis. The default is the order of `image`.
    out : array or tensor, optional
        Where to write the result, such as one item of a batch. It must have the type `dtype`.

    Returns
    -------
    array or tensor
        The result is contiguous. An Image gives an array.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> pixel = np.array([[[0, 255, 255]]], np.uint8)
    >>> imgops.normalize(pixel, 0.5, (0.5, 0.5, 0.25), to_layout="CHW").tolist()
    [[[-1.0]], [[1.0]], [[2.0]]]
    """
    return _normalize(image, out, mean, std, scale, dtype, to_layout, layout)


@pictures.planner("image")
def _normalize(
    image: Picture,
    out: object,
    mean: object,
    std: object,
    scale: float | None,
    dtype: DTypeLike,
    to_layout: str | None,
    layout: str | None,
) -> Plan:
    result_type = sample_types.chosen(dtype, _RESULT_TYPES)
    source: ImageSource | GridSource
    if isinstance(image, Image.Image):
        pictures.check_image_layout(layout)
        source = ImageSource(image, widening.TYPES)
        bands = source.raster.bands
        shape = image.height, image.width, *[bands] * (bands > 1)
        layout = "HWC"[: len(shape)]
    else:
        sample_types.check("image", image.dtype, widening.TYPES)
        shape, layout = image.shape, layouts.resolve(layout, image.shape, "image")
    channels, wanted = layouts.channels(layout, shape), _wanted_layout(layout, to_layout)
    means, stds = _per_channel("mean", mean, channels), _per_channel("std", std, channels)
    if 0 in stds:
        raise ValueError(arguments.refusal("std", "other than 0, since it is divided by", std))

    # The kernel sees the channels either last, or as planes after the first `lead` other axes.
    others = [length for axis, length in zip(layout, shape, strict=True) if axis not in "Cc"]
    lead = next((each.index("C") for each in (wanted, layout) if _is_planar(each)), 0)
    height, width = (
        prod(others[lead : layout.replace("C", "").index("W")]),
        shape[layout.index("W")],
    )
    grids = {
        True: (prod(others[:lead]) * channels, height, width, 1),
        False: (prod(others[:lead]), height, width, channels),
    }
    if not isinstance(image, Image.Image):
        last = layouts.channels_last(layout)
        is_planar = _is_planar(layout) and layout.index("C") == lead
        is_planar = is_planar and not is_interleaved(image, last)
        source = GridSource(image, grids[is_planar], None if is_planar else last)
    new_shape = shape
    if wanted != layout:
        new_shape = (*others[: wanted.index("C")], channels, *others[wanted.index("C") :])
    axes = None if _is_planar(wanted) else layouts.channels_last(wanted)
    result = ArrayResult(out, new_shape, result_type, grids[_is_planar(wanted)], axes)

    scale = natural_scale(source.dtype) if scale is None else arguments.number("scale", scale)
    if not result.raster.nbytes:
        return Plan(work.nothing, result, source)
    pixels = widening.raster(source, widening.LARGEST_WHOLE)
    low, high = _FLOAT32_MAGNITUDES
    fits_float32 = (
        all(low < abs(each) < high for each in (scale, *stds))
        and max(map(abs, means)) < high
        and pixels.dtype.char in "BhHef"
        and result_type.itemsize < 8
    )
    options = scale, means, stds, 4 if fits_float32 else 8
    time = result.raster.nbytes / result_type.itemsize / 3
    normalizing = KernelCall(time, kernels.normalize.Normalize, pixels, result.raster, *options)
    return Plan(normalizing, result, source)


def _is_planar(layout: str) -> bool:
    return "C" in layout and layout[-1] == "W"


def _wanted_layout(layout: str, to_layout: str | None) -> str:
    """With a letter for each axis."""
    if to_layout is None:
        return layout
    wanted = arguments.choice("to_layout", to_layout, layouts.LAYOUTS)
    if wanted.startswith("N"):
        wanted = "N" * layout.count("N") + wanted[1:]
    only_moves = "C" in wanted and wanted.replace("C", "") == layout.replace("C", "")
    if wanted != layout and (not only_moves or "c" in layout):
        raise ValueError(
            f"to_layout can only move the channel axis, but the image's layout is {layout!r} and"
            f" to_layout is {to_layout!r}"
        )
    return wanted


def _per_channel(name: str, value: Any, channels: int) -> list[float]:
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        value = as_array(name, value).ravel()
    if not isinstance(value, (tuple, list, np.ndarray)):
        return [arguments.number(name, value)] * channels
    if len(value) == 1:
        return [arguments.number(name, value[0])] * channels
    accepted = f"a number, or one for each of the {channels} channels"
    return [
        arguments.number(f"{name}[{i}]", each)
        for i, each in enumerate(arguments.sequence(name, value, channels, accepted))
    ]
