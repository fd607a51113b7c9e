"""Fitting a document to what a format can hold: what must go is named, or the file is refused."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageColor

import imgops
from imgops.batch._document import Document, Frame, RefusedError, colour
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Array,
    Picture,
    as_picture,
    colour_space,
    expand_palette,
    has_alpha,
    join_alpha,
    negative,
    size_of,
    split_alpha,
)
from imgops.batch._formats import Format
from imgops.batch._options import Options

Notify: TypeAlias = Callable[[str], None]

_METADATA_NAMES = {
    "exif": "EXIF",
    "xmp": "XMP",
    "iptc": "IPTC",
    "text": "text comments",
    "cicp": "the wide-gamut or HDR colour tag",
}
# Resampling overshoots a float picture's 0 to 1 a little; far outside, it is on another scale.
_OVERSHOOT = 0.5


def adapt(document: Document, format: Format, options: Options) -> None:
    _fit_frame_count(document, format)
    notify = document.notices.append
    for index, frame in enumerate(document.frames):
        size = size_of(frame.picture)
        if max(size) > format.longest_side:
            raise RefusedError(f"{format.name} holds at most {format.longest_side} pixels a side")
        frame = _fit_colour(frame, format, options, notify)
        picture = _fit_alpha(frame.picture, format, options.background, notify)
        metadata = _fit_metadata(frame.metadata, format, options, notify).describing(size)
        document.frames[index] = Frame(
            _fit_depth(picture, format, notify), metadata, frame.milliseconds
        )


def _fit_frame_count(document: Document, format: Format) -> None:
    count, animation = len(document.frames), document.animation
    if animation and "animation" in format.holds:
        if animation.has_poster and "poster" not in format.holds:
            del document.frames[0]
            document.notices.append(f"the animation's still preview not kept in {format.name}")
    elif count > 1 and "pages" not in format.holds:
        parts = "frames" if animation else "pages or planes"
        raise RefusedError(f"{format.name} cannot hold its {count} {parts}; TIFF can")
    elif animation:
        document.notices.append(f"frames written as pages: {format.name} holds no delays")


def _fit_metadata(metadata: Metadata, format: Format, options: Options, notify: Notify) -> Metadata:
    metadata = metadata.under(options.metadata)
    lost = [key for key in _METADATA_NAMES if getattr(metadata, key) and key not in format.holds]
    for key in lost:
        notify(f"{_METADATA_NAMES[key]} not kept in {format.name}")
    if "text" in lost or "iptc" in lost:
        metadata = replace(metadata, exif=metadata.credits | metadata.exif)
    holds_dpi = "dpi" in format.holds or (metadata.exif and "exif" in format.holds)
    if metadata.resolution and not metadata.resolution.dpi and "any_unit" not in format.holds:
        notify(f"pixel size not kept in {format.name}")
    elif metadata.resolution and options.metadata == "keep" and not holds_dpi:
        notify(f"resolution not kept in {format.name}")
    return metadata


def _fit_colour(frame: Frame, format: Format, options: Options, notify: Notify) -> Frame:
    picture, metadata = frame.picture, frame.metadata
    space = colour_space(picture)
    if metadata.white_is_zero and not ("white_is_zero" in format.holds and space == "GRAY"):
        notify("values inverted, to look the same: the input had 0 as white")
        picture, metadata = negative(picture), replace(metadata, white_is_zero=False)
    if metadata.profile and not colour.describes(metadata.profile, picture):
        notify(f"colour profile dropped: it is not for a {space} picture")
        metadata = replace(metadata, profile=b"")
    is_tinted = has_alpha(picture) and "alpha" not in format.holds and _is_tint(options.background)
    becomes_rgb = space != "RGB" and (space not in format.holds or is_tinted)
    loses_profile = becomes_rgb or "profile" not in format.holds
    if metadata.profile and (loses_profile or options.metadata == "none"):
        if loses_profile:
            notify(f"converted to sRGB: {format.name} cannot hold its {space} profile")
        picture = colour.to_srgb(picture, metadata.profile)
        metadata = replace(metadata, profile=b"", cicp=None, png_colour={})
    elif space == "CMYK" and becomes_rgb:
        assert isinstance(picture, Image.Image)
        notify("converted from CMYK without a profile: colours are approximate")
        picture = picture.convert("RGB")
    if "png_colour" not in format.holds and _has_own_gamma(metadata.png_colour):
        notify(f"PNG's gamma not kept in {format.name}: brightness may differ")
    return replace(frame, picture=picture, metadata=metadata)


def _is_tint(colour: str) -> bool:
    return len(set(ImageColor.getrgb(colour)[:3])) > 1


def _has_own_gamma(chunks: dict[bytes, bytes]) -> bool:
    return b"gAMA" in chunks and abs(int.from_bytes(chunks[b"gAMA"]) / 1e5 - 1 / 2.2) > 0.01


def _fit_depth(picture: Picture, format: Format, notify: Notify) -> Picture:
    if isinstance(picture, Image.Image) or "any_type" in format.holds:
        return picture
    deep = _as_uint16(picture, format, notify)
    if "16_bits" in format.holds:
        return deep
    notify(f"reduced to 8 bits for {format.name}")
    return eight_bits(deep)


def eight_bits(deep: Array) -> Picture:
    return as_picture(imgops.multiply(deep, 255 / 65535, dtype=np.uint8))


def _as_uint16(samples: Array, format: Format, notify: Notify) -> Array:
    if samples.dtype == np.uint16:
        return samples
    is_float = samples.dtype.kind == "f"
    white, slack = (1, _OVERSHOOT) if is_float else (65535, 0)
    low, high = samples.min().item(), samples.max().item()
    if np.isnan(low):
        raise RefusedError(f"{format.name} cannot hold NaN: write TIFF")
    if not -slack <= low <= high <= white + slack:
        raise RefusedError(
            f"{format.name} cannot hold {samples.dtype} values from {low:g} to {high:g}: "
            f"write TIFF, or scale them to between 0 and {white}"
        )
    notify(f"{samples.dtype} values written with 0 as black and {white} as white")
    if is_float:
        return imgops.multiply(samples.astype(np.float32), 65535, dtype=np.uint16)
    return samples.astype(np.uint16)


def _fit_alpha(picture: Picture, format: Format, background: str, notify: Notify) -> Picture:
    if "palette" not in format.holds:
        picture = expand_palette(picture)
    if "alpha" in format.holds or not has_alpha(picture):
        return picture
    colours, alpha = split_alpha(picture)
    assert alpha is not None
    white = 1 if colours.dtype.kind == "f" else np.iinfo(colours.dtype).max
    if alpha.min() == white:
        return join_alpha(colours, None)
    notify(f"flattened on {background}: {format.name} holds no transparency")
    paper = np.array(ImageColor.getrgb(background)[: 3 if _is_tint(background) else 1], np.float32)
    opacity = alpha.astype(np.float32) / white
    flat = colours * opacity + paper * (white / 255) * (1 - opacity)
    return as_picture((flat if white == 1 else flat.round()).astype(colours.dtype))
