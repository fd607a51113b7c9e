"""Converting a document's pictures and metadata to forms that a format can hold."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageColor

import imgops
from imgops.batch._document import Document, Frame, RefusedError, cicp, colour, policy, stale
from imgops.batch._document.lazy import remade
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Array,
    Picture,
    Size,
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

# Resampling overshoots a float picture's 0 to 1 a little; far outside, it is on another scale.
_OVERSHOOT = 0.5


def adapt(document: Document, format: Format, options: Options) -> None:
    _fit_frame_count(document, format)
    frames, notify = document.frames, document.notices.append
    last: list[Any] = [None, None]  # frames mostly share their metadata, and XMP is slow to edit

    def fitted(index: int) -> Frame:
        frame = frames[index]
        size = size_of(frame.picture)
        if max(size) > format.longest_side:
            raise RefusedError(f"{format.name} holds at most {format.longest_side} pixels a side")
        picture, metadata = _fit_colour(frame, format, options, notify)
        if picture is not frame.picture:
            document.coded = None
        if last[0] != (metadata, size):
            last[:] = (metadata, size), _fit_metadata(metadata, size, format, options, notify)
        picture = _fit_alpha(picture, format, options.background, notify)
        if not isinstance(picture, Image.Image) and "any_type" not in format.holds:
            picture = as_uint16(picture, format.name, notify)
        return replace(frame, picture=picture, metadata=last[1])

    document.frames = remade(frames, fitted)


def _fit_frame_count(document: Document, format: Format) -> None:
    animation = document.animation
    if document.needs_tiff and "any_type" not in format.holds:
        raise RefusedError(f"{format.name} cannot hold {document.needs_tiff}; TIFF can")
    if animation and "animation" in format.holds:
        if animation.has_poster and "poster" not in format.holds:
            document.frames = document.frames[1:]
            document.animation = replace(animation, has_poster=False)
            document.notices.append(f"the animation's still preview not kept in {format.name}")
        return
    if "pages" in format.holds:
        return
    for sideline in {frame.sideline for frame in document.frames} - {""}:
        document.notices.append(f"{sideline} not kept in {format.name}")
    document.frames = [frame for frame in document.frames if not frame.sideline]
    if (count := len(document.frames)) > 1:
        parts, holder = ("frames", "WebP") if animation else ("pages or planes", "TIFF")
        raise RefusedError(
            f"{format.name} cannot hold its {count} {parts}; {holder} can, or --frame takes one"
        )


def _fit_metadata(
    metadata: Metadata, size: Size, format: Format, options: Options, notify: Notify
) -> Metadata:
    metadata = stale.refreshed(policy.under(options.metadata, metadata), size, notify)
    if "exif" not in format.holds:
        return metadata
    exif = metadata.exif
    if any(getattr(metadata, part) and part not in format.holds for part in ("iptc", "text")):
        credits = policy.credits_in(metadata)
        exif = exif.with_values({key: credits[key] for key in credits if not exif.text(key)})
    if exif and metadata.resolution and "dpi" not in format.holds:
        exif = exif.with_values(stale.resolution_tags(metadata.resolution))
    return replace(metadata, exif=exif)


def _fit_colour(
    frame: Frame, format: Format, options: Options, notify: Notify
) -> tuple[Picture, Metadata]:
    picture, metadata = frame.picture, frame.metadata
    space, wants_srgb = colour_space(picture), options.metadata == "none"
    if metadata.white_is_zero and not ("white_is_zero" in format.holds and space == "GRAY"):
        notify("values inverted, to look the same: the input had 0 as white")
        picture, metadata = negative(picture), replace(metadata, white_is_zero=False)
    if metadata.profile and not colour.describes(metadata.profile, picture):
        notify(f"colour profile dropped: it is not for a {space} picture")
        metadata = replace(metadata, profile=b"")
    loses_tag = wants_srgb or "cicp" not in format.holds
    if loses_tag and space == "RGB" and metadata.cicp and (same := cicp.as_profile(*metadata.cicp)):
        metadata = replace(metadata, profile=metadata.profile or same, cicp=None, png_colour={})
    is_tinted = has_alpha(picture) and "alpha" not in format.holds and _is_tint(options.background)
    becomes_rgb = space != "RGB" and (space not in format.holds or is_tinted)
    loses_profile = becomes_rgb or "profile" not in format.holds
    # A profile beside an HDR tag is only a stand-in for it.
    if metadata.profile and (loses_profile or (wants_srgb and not metadata.cicp)):
        if not colour.is_srgb(metadata.profile):
            if loses_profile:
                notify(f"converted to sRGB: {format.name} cannot hold its {space} profile")
            picture = colour.to_srgb(picture, metadata.profile)
        metadata = replace(metadata, profile=b"", png_colour={})
    elif space == "CMYK" and becomes_rgb:
        assert isinstance(picture, Image.Image)
        notify("converted from CMYK without a profile: colours are approximate")
        picture = picture.convert("RGB")
    return picture, metadata


def _is_tint(colour: str) -> bool:
    return len(set(ImageColor.getrgb(colour)[:3])) > 1


def as_uint16(samples: Array, holder: str, notify: Notify, remedy: str = "write TIFF") -> Array:
    if samples.dtype == np.uint16:
        return samples
    if samples.dtype.kind not in "iuf":
        raise RefusedError(f"{holder} cannot hold {samples.dtype} samples: {remedy}")
    is_float = samples.dtype.kind == "f"
    white, slack = (1, _OVERSHOOT) if is_float else (65535, 0)
    low, high = samples.min().item(), samples.max().item()
    if np.isnan(low):
        raise RefusedError(f"{holder} cannot hold NaN: {remedy}")
    if not -slack <= low <= high <= white + slack:
        raise RefusedError(
            f"{holder} cannot hold {samples.dtype} values from {low:g} to {high:g}: "
            f"{remedy}, or scale them to between 0 and {white}"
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
