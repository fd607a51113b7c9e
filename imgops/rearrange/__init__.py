"""Operations that only move samples: upsample, depth-to-space and space-to-depth."""

from numpy.typing import ArrayLike
from PIL import Image

from . import _arguments, _layouts, _pictures
from ._arrays import ArraySource, as_array
from ._dispatch import kernels
from ._pictures import Picture
from ._sample_types import Array
from ._threads import threads_for_bytes

__all__ = ["depth_to_space", "space_to_depth", "upsample"]

_LARGEST_FACTOR = 2**31 - 1
# Streaming stores win once an output outgrows the cache, but not on memory that has just been
# cleared, and so is cached: Pillow's, and any block too large for malloc to reuse.
_STREAMING_BYTES = 16 << 20
_FRESH_BYTES = 32 << 20


def upsample(
    image: Picture,
    factor: int | tuple[int, int] = 2,
    *,
    layout: str | None = None,
    out: Array | None = None,
) -> Picture:
    """Repeat each pixel `factor`, or (across, down), times."""
    across, down = _arguments.integer_pair("factor", factor, _LARGEST_FACTOR, or_one=True)
    source = _pictures.read(image, layout, None)
    width, height = source.size
    target = source.target((width * across, height * down), out)
    if moved := target.raster.nbytes:
        streaming = _streams(moved, out) and not isinstance(image, Image.Image)
        kernels.upsample.run(source.raster, target.raster, threads_for_bytes(moved), streaming)
    return target.finish()


def depth_to_space(
    array: ArrayLike,
    block: int,
    *,
    order: str = "DCR",
    layout: str | None = None,
    out: Array | None = None,
) -> Array:
    """Spread each pixel's channels over a square of `block` by `block` pixels.

    `order` is "DCR", as in TensorFlow and ONNX's default, or "CRD", as in PyTorch's pixel_shuffle.
    """
    return _move(array, block, order, layout, out, to_space=True)


def space_to_depth(
    array: ArrayLike,
    block: int,
    *,
    order: str = "DCR",
    layout: str | None = None,
    out: Array | None = None,
) -> Array:
    """Undo `depth_to_space`. An array with no channel axis gains one, at the end."""
    return _move(array, block, order, layout, out, to_space=False)


def _streams(nbytes: int, out: Array | None) -> bool:
    return nbytes >= _STREAMING_BYTES and (out is not None or nbytes < _FRESH_BYTES)


def _move(
    value: ArrayLike, block: int, order: str, layout: str | None, out: Array | None, to_space: bool
) -> Array:
    block = _arguments.integer("block", block, 1, _LARGEST_FACTOR)
    channel_major = _arguments.choice("order", order, ("DCR", "CRD")) == "CRD"
    if isinstance(value, Image.Image):
        raise TypeError("array must be an array, not an Image: pass numpy.asarray(image)")
    array = as_array("array", value)
    layout = _layouts.resolve(layout, array.shape, "array")
    if "C" not in layout:
        array, layout = array[..., None], layout + "C"
    source = ArraySource(array, layout, None, name="array", interleave="c" in layout)

    (width, height), channels = source.size, _layouts.channels(layout, array.shape)
    if to_space:
        if channels % block**2:
            raise ValueError(
                f"block {block} needs a multiple of {block**2} channels, not {channels}"
            )
        size, new_channels = (width * block, height * block), channels // block**2
    else:
        if width % block or height % block:
            raise ValueError(f"block {block} must divide both sides, not {width} x {height}")
        size, new_channels = (width // block, height // block), channels * block**2
    shape = _layouts.with_sides(layout, array.shape, size)
    target = source.target_of_shape(_layouts.with_channels(layout, shape, new_channels), out)

    if moved := source.raster.nbytes:
        deep, spatial = (source.raster, target.raster)[:: 1 if to_space else -1]
        kernels.depth.run(
            deep,
            spatial,
            min(channels, new_channels),
            layout.endswith("W"),
            channel_major,
            to_space,
            threads_for_bytes(2 * moved),
            _streams(moved, out) and layout.endswith("W"),  # channels last gain nothing
        )
    return target.finish()
