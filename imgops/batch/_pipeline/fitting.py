"""Converting a document's pictures and metadata to forms that a format can hold."""

from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from imgops.batch._document import Document, Notify, Remark, cicp, colour, policy, stale
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Picture,
    Size,
    as_picture,
    colour_space,
    expand_palette,
    has_alpha,
    is_deep,
    join_alpha,
    negative,
    size_of,
    split_alpha,
)
from imgops.batch._document.samples import as_uint16
from imgops.batch._errors import TooLargeError, UnsupportedError
from imgops.batch._formats import Format
from imgops.batch._options import Options, controls_of, formats_of
from imgops.batch._pipeline.quantising import quantised
from imgops.batch._terms import term


def fit(document: Document, format: Format, options: Options, notify: Notify) -> Document:
    last: list[Any] = [None, None]  # frames mostly share their metadata, and XMP is slow to edit

    def fitted(frame: Frame) -> Frame:
        size = size_of(frame.picture)
        if max(size) > format.longest_side:
            raise TooLargeError(f"{format.name} holds at most {format.longest_side} pixels a side")
        picture, metadata = _fit_colour(frame, format, options, notify)
        if last[0] != (metadata, size):
            last[:] = (metadata, size), _fit_metadata(metadata, size, format, options, notify)
        picture = _fit_alpha(picture, format, options["background"], notify)
        if is_deep(picture) and "any_type" not in format.holds:
            picture = as_uint16(picture, format.name, notify)
        return replace(frame, picture=picture, metadata=last[1])

    if "any_type" not in format.holds:
        document = document.as_shown()
    document = _fit_frame_count(document, format, notify)
    if not format.streams:
        document = replace(document, frames=Frames(document.frames))
    document = document.map(fitted)
    _check_controls(format, options, notify)
    if options["colors"] and "colors" in format.controls:
        return quantised(document, options["colors"], "palette" in format.holds, notify)
    return document


def _fit_frame_count(document: Document, format: Format, notify: Notify) -> Document:
    animation, frames = document.animation, document.frames
    if document.needs_tiff and "any_type" not in format.holds:
        raise UnsupportedError(f"{format.name} cannot hold {document.needs_tiff}; TIFF can")
    if animation and "animation" in format.holds:
        if not animation.has_poster or "poster" in format.holds:
            return document
        notify(f"the animation's still preview not kept in {format.name}")
        return replace(document, frames=frames[1:], animation=replace(animation, has_poster=False))
    if "pages" in format.holds:
        return document
    names = [frame.auxiliary for frame in frames.models()]
    for name in filter(None, dict.fromkeys(names)):
        notify(f"{name} not kept in {format.name}")
    if (count := names.count("")) > 1:
        parts, holder = ("frames", "WebP") if animation else ("pages or planes", "TIFF")
        remedy = f"write {holder}, or choose one with {term('frame')}"
        raise UnsupportedError(f"{format.name} cannot hold its {count} {parts}: {remedy}")
    return replace(document, frames=Frames([frames[names.index("")]]))


def _check_controls(format: Format, options: Options, notify: Notify) -> None:
    for control in (name for name in controls_of(options) if name not in format.controls):
        if control == "lossless" and len(formats_of(options)) < 2:
            remedy = f"choose another with {term('format')}"
            raise UnsupportedError(f"{format.name} cannot be written without loss: {remedy}")
        if not options["format"]:
            notify(Remark(f"{term(control)} does not apply to {format.name}"))


def _fit_metadata(
    metadata: Metadata, size: Size, format: Format, options: Options, notify: Notify
) -> Metadata:
    metadata = stale.refreshed(policy.under(options["metadata"], metadata), size, notify)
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
    space, wants_srgb = colour_space(picture), options["metadata"] == "none"
    if metadata.white_is_zero and not ("white_is_zero" in format.holds and space == "GRAY"):
        notify("values inverted, to look the same: the input had 0 as white")
        picture, metadata = negative(picture), replace(metadata, white_is_zero=False)
    if metadata.profile and not colour.describes(metadata.profile, picture):
        notify(f"colour profile dropped: it is not for a {space} picture")
        metadata = replace(metadata, profile=b"")
    loses_tag = wants_srgb or "cicp" not in format.holds
    if loses_tag and space == "RGB" and metadata.cicp and (same := cicp.as_profile(*metadata.cicp)):
        metadata = replace(metadata, profile=metadata.profile or same, cicp=None, png_colour={})
    is_flattened = has_alpha(picture) and "alpha" not in format.holds
    is_tinted = is_flattened and _is_tint(options["background"])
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
