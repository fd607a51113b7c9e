"""Pictures as the batch layer holds them.

An array is (H, W) for grey, or (H, W, C) for grey and alpha, RGB, or RGBA. A deep picture, with
more than 8 bits a sample, is always an array, since Pillow cannot hold it in colour. Any other is
an Image or, if its codec chose so, a packed array of uint8. Users' functions get those as Images.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imgops._core import pictures as core_pictures
from imgops._core import sample_types
from imgops._core.kernels.plans import Plan
from imgops.rearrange._turns import turn

Array: TypeAlias = NDArray[Any]
Picture: TypeAlias = Image.Image | Array
AnyPicture = TypeVar("AnyPicture", Image.Image, sample_types.Array, Picture)
Step: TypeAlias = Callable[[Any], Picture]  # Any, since many take only Images, or only arrays
Size: TypeAlias = tuple[int, int]

LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601, as in Pillow

_HELD_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "CMYK"}

# By EXIF orientation: whether to swap the axes, and the steps down the rows and along them.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def size_of(picture: Picture) -> Size:
    if isinstance(picture, Image.Image):
        return picture.size
    return picture.shape[1], picture.shape[0]


def is_packed(picture: Picture) -> bool:
    return isinstance(picture, np.ndarray) and picture.dtype == np.uint8


def is_deep(picture: Picture) -> bool:
    return isinstance(picture, np.ndarray) and picture.dtype != np.uint8


def white_of(samples: Array, bits: int | None = None) -> int:
    """`bits` are the significant ones, if the samples do not fill their type."""
    if bits:
        return (1 << bits) - 1
    return 1 if samples.dtype.kind in "bf" else min(np.iinfo(samples.dtype).max, 65535)


def is_proportional(old: Size, new: Size) -> bool:
    """Tell whether one scale, with each side then rounded, can turn one size into the other."""
    least = max(
        (after - 0.5 if after > 1 else 0) / side for after, side in zip(new, old, strict=True)
    )
    return least <= min((after + 0.5) / side for after, side in zip(new, old, strict=True))


def has_alpha(picture: Picture) -> bool:
    if isinstance(picture, Image.Image):
        return picture.has_transparency_data
    return picture.ndim == 3 and picture.shape[2] in (2, 4)


def alpha_option(picture: Picture) -> bool | None:
    """The `alpha` argument of an operation. An Image knows its own."""
    return None if isinstance(picture, Image.Image) else has_alpha(picture)


def has_palette(picture: Picture) -> bool:
    return isinstance(picture, Image.Image) and picture.mode == "P"


def colour_space(picture: Picture) -> str:
    """Return "GRAY", "RGB" or "CMYK", as an ICC profile names them."""
    if isinstance(picture, Image.Image):
        return {"1": "GRAY", "L": "GRAY", "LA": "GRAY", "CMYK": "CMYK"}.get(picture.mode, "RGB")
    return "GRAY" if picture.ndim == 2 or picture.shape[2] == 2 else "RGB"


def as_picture(picture: object, like: Picture | None = None) -> Picture:
    """Return an array if the picture is deep, and otherwise an Image.

    Four 8-bit channels are read as CMYK if the picture that they came from, `like`, was.
    """
    if isinstance(picture, Image.Image):
        if picture.mode in _HELD_MODES:
            return picture
        if picture.mode == "F" or picture.mode.startswith("I"):
            return np.asarray(picture)
        return picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    if not isinstance(picture, np.ndarray):
        raise ValueError(f"a step must return an Image or an array, not {type(picture).__name__}")
    if picture.ndim not in (2, 3) or picture.size == 0 or np.atleast_3d(picture).shape[2] > 4:
        raise ValueError(f"a picture's shape must be (H, W) or (H, W, 1 to 4), not {picture.shape}")
    array = picture[..., 0] if picture.shape[2:] == (1,) else picture
    if array.dtype not in (np.uint8, np.bool_):
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.shape[2:] == (4,) and like is not None and colour_space(like) == "CMYK":
        return cmyk_image(array)
    return Image.fromarray(array)


def as_held(samples: Array) -> Picture:
    """As `as_picture`, but bytes stay packed."""
    if samples.dtype != np.uint8:
        return as_picture(samples)
    return samples[..., 0] if samples.shape[2:] == (1,) else samples


def cmyk_image(inks: Array) -> Image.Image:
    return Image.frombytes("CMYK", size_of(inks), inks.tobytes())


def with_palette(indices: Array, colours: Array) -> Image.Image:
    """`colours` is (N, 3), of 8 bits."""
    image = Image.fromarray(indices.astype(np.uint8, copy=False))
    image.putpalette(colours.astype(np.uint8).tobytes())
    return image


def cropped(image: Image.Image, box: tuple[int, int, int, int]) -> Image.Image:
    """Unlike `Image.crop`, this does not obey Pillow's limit, which the whole process shares."""
    left, top, right, bottom = box
    part = Image.new(image.mode, (right - left, bottom - top), None)
    part.paste(image, (-left, -top))
    part.info = image.info.copy()
    if image.palette and image.mode in ("P", "PA"):
        part.putpalette(image.getpalette(None) or [], image.palette.mode)
    return part


def expand_palette(picture: Picture) -> Picture:
    """Replace a palette by its colours, and a transparent colour by an alpha channel."""
    if not isinstance(picture, Image.Image):
        return picture
    if picture.mode != "P" and "transparency" not in picture.info:
        return picture
    base = "L" if colour_space(picture) == "GRAY" else "RGB"
    return picture.convert(base + "A" if has_alpha(picture) else base)


def split_alpha(picture: Picture) -> tuple[Array, Array | None]:
    """Return the colours as (H, W, C), and the alpha, if any, as (H, W, 1)."""
    picture = expand_palette(picture)
    if isinstance(picture, Image.Image) and picture.mode == "1":
        picture = picture.convert("L")
    samples = np.atleast_3d(np.asarray(picture))
    return (samples[..., :-1], samples[..., -1:]) if has_alpha(picture) else (samples, None)


def join_alpha(colours: Array, alpha: Array | None, like: Picture | None = None) -> Picture:
    samples = colours if alpha is None else np.dstack([colours, alpha])
    return as_held(samples) if like is not None and is_packed(like) else as_picture(samples, like)


def unpremultiplied(samples: Array) -> Array:
    colours, alpha = samples[..., :-1], samples[..., -1:]
    straight = np.divide(colours, alpha, out=np.zeros(colours.shape), where=alpha != 0)
    if samples.dtype.kind != "f":
        straight = np.rint(straight.clip(0, 1) * np.iinfo(samples.dtype).max)
    return np.dstack([straight.astype(samples.dtype), alpha])


def negative(picture: Picture, bits: int | None = None) -> Picture:
    """`bits` are the significant ones, if the samples do not fill their type."""
    samples = np.atleast_3d(np.array(expand_palette(picture)))
    colours = samples[..., :-1] if has_alpha(picture) else samples
    if bits:
        colours[:] = 2**bits - 1 - np.minimum(colours, 2**bits - 1)
    else:
        colours[:] = 1 - colours if colours.dtype.kind == "f" else ~colours
    return as_picture(samples, like=picture)


def swaps_axes(orientation: int) -> bool:
    return orientation in _TURNS and _TURNS[orientation][0]


def orientation_of(swap: bool, row_step: int, column_step: int) -> int:
    turn = swap, row_step, column_step
    return next((orientation for orientation in _TURNS if _TURNS[orientation] == turn), 1)


def turned_size(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if swaps_axes(orientation) else size


def turn_back(old: Size, orientation: int) -> tuple[int, int, int, int, int, int]:
    """Return the affine map from places in the upright picture to those in the old one."""
    swap, row_step, column_step = _TURNS[orientation]
    width, height = turned_size(old, orientation)
    across = column_step, 0, width * (column_step < 0)
    down = 0, row_step, height * (row_step < 0)
    return (*down, *across) if swap else (*across, *down)


def turn_upright(picture: Picture, orientation: int) -> Picture:
    if orientation not in _TURNS:
        return picture
    swap, row_step, column_step = _TURNS[orientation]
    if orientation == 4:  # the rows stay whole
        flip = Image.Transpose.FLIP_TOP_BOTTOM
        return picture.transpose(flip) if isinstance(picture, Image.Image) else picture[::-1]
    if isinstance(picture, Image.Image):
        picture.load()
    source = core_pictures.read(picture, None, None)
    result = source.new_result(None, turned_size(source.size, orientation))
    turning = turn(source.raster, result.raster, swap, column_step < 0, row_step < 0)
    return Plan(turning, result, source)(picture)
