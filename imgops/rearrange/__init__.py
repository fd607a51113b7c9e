"""Operations that only move samples: upsample, depth-to-space and space-to-depth."""

from typing import Literal, cast, get_args

from numpy.typing import ArrayLike
from PIL import Image

from imgops._core import arguments, layouts, pictures, work
from imgops._core.arrays import ArraySource
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.layouts import Layout
from imgops._core.pictures import AnyPicture, Out, Picture
from imgops._core.sample_types import Array
from imgops._core.threads import time_to_move

from . import kernels
from ._shuffles import Shuffles, shuffles

__all__ = ["depth_to_space", "space_to_depth", "upsample"]

_Order = Literal["DCR", "CRD"]

_ORDERS = get_args(_Order)
_LARGEST_FACTOR = 2**31 - 1
_LONGEST_SHUFFLED_BYTES = 512  # of a deep pixel
# Streaming stores win once an output outgrows the cache, but not on memory that has just been
# cleared, and so is cached: Pillow's, and any block too large for malloc to reuse.
_STREAMING_BYTES = 16 << 20
_FRESH_BYTES = 32 << 20


def upsample(
    image: AnyPicture,
    factor: int | tuple[int, int] = 2,
    *,
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Enlarge a picture by repeating each pixel.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to enlarge. Its samples may be of any type with a fixed size.
    factor : int or (across, down), default 2
        The number of times that each pixel is repeated along each axis.
    layout : str, optional
        The order of an array's axes. The default is "HW" or "HWC"; the others are "CHW", "NHW",
        "NHWC", "NCHW" and "NCHWc".
    out : array or tensor, optional
        An array to write the result into, if `image` is an array. It may overlap `image`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind and type as `image`. A palette Image keeps its indices.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.upsample(np.array([[1, 2]]), 2).tolist()
    [[1, 1, 2, 2], [1, 1, 2, 2]]
    """
    return _upsample(image, out, factor, layout)


@pictures.planner("image")
def _upsample(image: Picture, out: Array | None, factor: object, layout: str | None) -> Plan:
    across, down = arguments.integer_pair("factor", factor, _LARGEST_FACTOR, or_one=True)
    source = pictures.read(image, layout, None)
    width, height = source.size
    result = source.new_result(out, (width * across, height * down))
    if not (moved := result.raster.nbytes):
        return Plan(work.nothing, result, source)
    streaming = _streams(moved, out) and not isinstance(image, Image.Image)
    rasters = source.raster, result.raster
    repeating = KernelCall(time_to_move(moved), kernels.upsample.Upsample, *rasters, streaming)
    return Plan(repeating, result, source)


def depth_to_space(
    array: ArrayLike,
    block: int,
    *,
    order: _Order = "DCR",
    layout: Layout | None = None,
    out: Array | None = None,
) -> Array:
    """Spread each pixel's channels over a square of pixels.

    Parameters
    ----------
    array : array or tensor
        The array to rearrange. Its samples may be of any type with a fixed size, and its number of
        channels must be a multiple of ``block**2``.
    block : int
        The side of the square, in pixels.
    order : {"DCR", "CRD"}, default "DCR"
        How a square's samples are ordered along the channel axis. "DCR" is the default of
        TensorFlow and ONNX, and "CRD" is the order of PyTorch's ``pixel_shuffle``.
    layout : str, optional
        The order of the array's axes. The default is "HW" or "HWC"; the others are "CHW", "NHW",
        "NHWC", "NCHW" and "NCHWc".
    out : array or tensor, optional
        An array to write the result into. It may overlap `array`.

    Returns
    -------
    array
        The width and height are multiplied by `block`, and the number of channels is divided by
        ``block**2``.

    Examples
    --------
    >>> import numpy as np, imgops
    >>> imgops.depth_to_space(np.array([[[1, 2, 3, 4]]]), 2).tolist()
    [[[1], [2]], [[3], [4]]]
    """
    return _move(cast(Array, array), out, "space", block, order, layout)


def space_to_depth(
    array: ArrayLike,
    block: int,
    *,
    order: _Order = "DCR",
    layout: Layout | None = None,
    out: Array | None = None,
) -> Array:
    """Gather each square of pixels into the channels of one pixel. This undoes `depth_to_space`.

    Parameters
    ----------
    array : array or tensor
        The array to rearrange. Its samples may be of any type with a fixed size. If it has no
        channel axis, one is added at the end.
    block : int
        The side of the square, in pixels. It must divide the picture's width and height.
    order : {"DCR", "CRD"}, default "DCR"
        How a square's samples are ordered along the channel axis. "DCR" is the default of
        TensorFlow and ONNX, and "CRD" is the order of PyTorch's ``pixel_shuffle``.
    layout : str, optional
        The order of the array's axes. The default is "HW" or "HWC"; the others are "CHW", "NHW",
        "NHWC", "NCHW" and "NCHWc".
    out : array or tensor, optional
        An array to write the result into. It may overlap `array`.

    Returns
    -------
    array
        The width and height are divided by `block`, and the number of channels is multiplied by
        ``block**2``.

    Examples
    --------
    Separate the four colour planes of a Bayer mosaic:

    >>> import numpy as np, imgops
    >>> imgops.space_to_depth(np.array([[1, 2, 1, 2], [3, 4, 3, 4]]), 2).tolist()
    [[[1, 2, 3, 4], [1, 2, 3, 4]]]
    """
    return _move(cast(Array, array), out, "depth", block, order, layout)


def _streams(nbytes: int, out: Array | None) -> bool:
    return nbytes >= _STREAMING_BYTES and (out is not None or nbytes < _FRESH_BYTES)


def _plan_shuffles(
    block: int, cell: tuple[int, int, int], channel_major: bool, interleaves: bool
) -> Shuffles | None:
    """None where plain moves are the faster: of long runs, or that the compiler has shuffled."""
    pixels, channels, sample_bytes = cell
    cell_bytes = pixels * channels * sample_bytes
    run = sample_bytes if channel_major and channels > 1 else cell_bytes
    is_compiled = block == 2 and (channels == 1 or sample_bytes == 4)
    if run > 4 or is_compiled or block * cell_bytes > _LONGEST_SHUFFLED_BYTES:
        return None
    return shuffles(block, cell, channel_major, interleaves)


@pictures.planner("array")
def _move(
    array: Picture, out: Array | None, to: str, block: int, order: str, layout: str | None
) -> Plan:
    to_space = to == "space"
    block = arguments.integer("block", block, 1, _LARGEST_FACTOR)
    channel_major = arguments.choice("order", order, _ORDERS) == "CRD"
    if isinstance(array, Image.Image):
        raise TypeError("array must be a NumPy array, not an Image; pass numpy.asarray(image)")
    layout = layouts.resolve(layout, array.shape, "array")
    if "C" not in layout:
        array, layout = array[..., None], layout + "C"
    interleaves = "c" in layout or "CD" in layout  # or a pixel's channels are not next to its rows
    source = ArraySource(
        array, layout, None, name="array", interleave=interleaves, is_resolved=True
    )

    (width, height), channels = source.size, layouts.channels(layout, array.shape)
    if to_space:
        if channels % block**2:
            raise ValueError(
                f"block {block} needs a multiple of {block**2} channels, but there are {channels}"
            )
        size, new_channels = (width * block, height * block), channels // block**2
    else:
        if width % block or height % block:
            raise ValueError(
                f"block {block} must divide the width and the height, which are {width} x {height}"
            )
        size, new_channels = (width // block, height // block), channels * block**2
    shape = layouts.with_sides(layout, array.shape, size)
    shape = layouts.with_channels(layout, shape, new_channels)
    result = source.new_result_of_shape(out, shape, source.dtype)

    if not (moved := source.raster.nbytes):
        return Plan(work.nothing, result, source)
    channels_first, spatial_channels = layout.endswith("CHW"), min(channels, new_channels)
    pixel = (1, 1) if channels_first else (block, spatial_channels)
    moving = KernelCall(
        time_to_move(2 * moved),
        kernels.depth.DepthMove,
        source.raster,
        result.raster,
        spatial_channels,
        channels_first,
        channel_major,
        to_space,
        _streams(moved, out) and channels_first,  # channels last gain nothing
        _plan_shuffles(block, (*pixel, array.itemsize), channel_major, to_space == channels_first),
    )
    return Plan(moving, result, source)
