"""Bringing any picture to opaque sRGB or grey, at its own depth."""

from dataclasses import replace
from typing import Literal

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

import imgops
from imgops.batch._document import alpha, cicp, colour
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import (
    LUMA,
    Array,
    Picture,
    colour_space,
    expand_palette,
    has_alpha,
    negative,
    white_of,
)

Mode = Literal["rgb", "gray"]

_COLOUR_SPACE_TAGS = ((IFD.Exif, Base.ColorSpace), (IFD.Interop, 1))


def converted(frame: Frame, mode: Mode, background: str) -> Frame:
    """The picture stays the same object if it needs no change."""
    picture, metadata = expand_palette(frame.picture), frame.metadata
    if metadata.white_is_zero:
        picture = negative(picture, metadata.significant_bits)
        metadata = replace(metadata, white_is_zero=False)
    space, profile = colour_space(picture), metadata.profile_for(picture)
    if metadata.cicp and space == "RGB":
        tagged = cicp.as_profile(*metadata.cicp)  # HDR has none, and stays as it is
        profile = tagged if b"cICP" in metadata.png_colour or not tagged else profile
    if profile and not colour.is_srgb(profile):
        picture = colour.to_srgb(picture, profile)
        exif = metadata.exif.where(lambda key: key not in _COLOUR_SPACE_TAGS)
        metadata = replace(metadata, profile=b"", cicp=None, png_colour={}, exif=exif)
    if isinstance(picture, Image.Image) and picture.mode in ("1", "CMYK"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    if has_alpha(picture):
        picture = _flattened(np.asarray(picture), background, metadata.significant_bits)
    if colour_space(picture) != mode.upper():
        picture = _as_grey(picture) if mode == "gray" else _as_rgb(np.asarray(picture))
    if colour_space(picture) != space:
        metadata = replace(metadata, profile=b"")
    return replace(frame, picture=picture, metadata=metadata)


def _flattened(samples: Array, background: str, bits: int | None) -> Picture:
    paper = colour.named(background)[:3]
    paper = paper[:1] if len(set(paper)) == 1 else paper
    if samples.dtype in (np.uint8, np.uint16) and not bits:
        return alpha.flattened(samples, paper)[0]
    white = white_of(samples, bits)
    cover = samples[..., -1:] / white
    mixed = samples[..., :-1] * cover + np.divide(paper, 255) * white * (1 - cover)
    flat: Array = imgops.multiply(mixed, 1, dtype=samples.dtype)
    return flat[..., 0] if flat.shape[2] == 1 else flat


def _as_grey(picture: Picture) -> Picture:
    if isinstance(picture, Image.Image):
        return picture.convert("L")
    if picture.dtype == np.uint8:
        return Image.fromarray(picture).convert("L")
    levels: Array = picture @ LUMA
    return imgops.multiply(levels, 1, dtype=picture.dtype)


def _as_rgb(grey: Array) -> Array:
    return imgops.upsample(grey, (3, 1)).reshape(*grey.shape, 3)
