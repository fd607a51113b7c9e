"""ICC profiles, through Little CMS: making them, and converting pictures to sRGB."""

import io
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from imgops.batch._document.pictures import (
    Array,
    Picture,
    as_picture,
    colour_space,
    is_deep,
    join_alpha,
    split_alpha,
)
from imgops.batch._errors import UnsupportedError

D65 = (0.3127, 0.3290)
SRGB_PRIMARIES = (0.640, 0.330, 0.300, 0.600, 0.150, 0.060)

_CREATION_DATE = slice(24, 36)


def sample_in(name: str) -> float | None:
    """A plain number stands for a sample's value, or a palette's index."""
    return float(name) if re.fullmatch(r"-?\d{1,20}(\.\d+)?|nan", name) else None


def named(name: str) -> tuple[int, ...]:
    """Return its red, green, blue and alpha, of 8 bits. Raises ValueError if it is no colour."""
    if (level := sample_in(name)) is not None:
        return (round(min(level, 255)) if level > 0 else 0,) * 3 + (255,)
    return (*ImageColor.getrgb("#fff0" if name.lower() == "transparent" else name), 255)[:4]


def rgb_profile(white: Sequence[float], primaries: Sequence[float], **curve: Any) -> bytes:
    import imagecodecs

    return _undated(imagecodecs.cms_profile("rgb", whitepoint=white, primaries=primaries, **curve))


@cache
def adobe_rgb() -> bytes:
    import imagecodecs

    return _undated(imagecodecs.cms_profile("adobergb"))


def _undated(profile: bytes) -> bytes:
    """Fix the date, so that a job writes the same bytes each time."""
    dated = bytearray(profile)
    dated[_CREATION_DATE] = b"".join(part.to_bytes(2) for part in (2000, 1, 1, 0, 0, 0))
    return bytes(dated)


@lru_cache(maxsize=8)
def is_srgb(profile: bytes) -> bool:
    """Tell whether converting would only add rounding errors."""
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    chart = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    for samples in (chart, levels[np.newaxis]):
        if describes(profile, image := Image.fromarray(samples)):
            return bool(np.abs(np.asarray(to_srgb(image, profile), int) - samples).max() <= 1)
    return False


def describes(profile: bytes, picture: Picture) -> bool:
    return _space_of(profile) == colour_space(picture)


def is_other_rgb(profile: bytes) -> bool:
    """Tell whether this is a profile for RGB that differs from sRGB."""
    return _space_of(profile) == "RGB" and not is_srgb(profile)


def _space_of(profile: bytes) -> str:
    return profile[16:20].strip().decode("latin-1")


def to_srgb(picture: Picture, profile: bytes) -> Picture:
    """Convert at the picture's own depth. Grey stays grey, and alpha is untouched."""
    from PIL import ImageCms

    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    colours, alpha = split_alpha(picture)
    try:
        if not is_deep(picture):
            opaque = as_picture(colours, like=picture)
            assert isinstance(opaque, Image.Image)
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            rgb = np.asarray(ImageCms.profileToProfile(opaque, source, srgb, outputMode="RGB"))
        else:
            rgb = _convert_deep(colours, profile, srgb.tobytes())
    except (ImageCms.PyCMSError, OSError, RuntimeError, ValueError) as error:
        raise UnsupportedError(f"its colours cannot be converted to sRGB: {error}") from error
    return join_alpha(rgb[..., 1:2] if colour_space(picture) == "GRAY" else rgb, alpha)


def between(colours: Array, source: bytes, target: bytes) -> Array:
    """Convert (H, W, 3) floats from one RGB profile to another. An empty one stands for sRGB."""
    import imagecodecs

    profiles = (each or imagecodecs.cms_profile("srgb") for each in (source, target))
    try:
        rgb: Array = imagecodecs.cms_transform(
            colours.astype(np.float32), *profiles, colorspace="rgb", outcolorspace="rgb"
        )
    except RuntimeError as error:
        raise UnsupportedError(f"a colour profile cannot be used: {error}") from error
    return rgb.clip(0, 1).astype(colours.dtype)


def _convert_deep(colours: Array, profile: bytes, srgb: bytes) -> Array:
    import imagecodecs

    if colours.dtype.kind != "f" and colours.dtype != np.uint16:
        raise ValueError(f"{colours.dtype} samples have no standard value for white")
    is_grey = colours.shape[2] == 1
    rgb: Array = imagecodecs.cms_transform(
        np.ascontiguousarray(colours[..., 0] if is_grey else colours),
        profile,
        srgb,
        colorspace="gray" if is_grey else "rgb",
        outcolorspace="rgb",
    )
    # Floats are not clipped to the gamut, as integers are.
    return rgb.clip(0, max(1, colours.max())) if rgb.dtype.kind == "f" else rgb
