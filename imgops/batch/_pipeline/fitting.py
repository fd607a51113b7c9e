"""Converting a document's pictures and metadata to forms that a format can hold."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from imgops.batch._document import (
    Document,
    Notify,
    Remark,
    alpha,
    cicp,
    colour,
    iptc,
    location,
    policy,
    stale,
)
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import Metadata, Text
from imgops.batch._document.pictures import (
    Picture,
    Size,
    colour_space,
    expand_palette,
    has_alpha,
    is_deep,
    negative,
    size_of,
)
from imgops.batch._document.samples import as_uint16
from imgops.batch._errors import TooLargeError, UnsupportedError
from imgops.batch._formats import Format
from imgops.batch._options import Options, controls_of, formats_of
from imgops.batch._pipeline.quantising import quantised
from imgops.batch._terms import term

# What programs note of themselves, and ImageMagick's copies of what other blocks say.
_ROUTINE_KEYS = re.compile(rb"Software|(date|exif|icc|jpeg|png|Thumb):.*")
_ROUTINE_COMMENTS = re.compile(
    rb"CREATOR: gd-jpeg|Created with (The )?GIMP|File written by Adobe|Lavc\d|LEAD Technologies"
    rb"|Optimized by JPEGmini|AppleMark|Intel\(R\) (JPEG|IPP)|(GIF \w+ with|Created with) .*ezgif"
)


def fit(document: Document, format: Format, options: Options, notify: Notify) -> Document:
    last: list[Any] = [None, None]  # frames mostly share their metadata, and XMP is slow to edit
    colors = "colors" in format.controls and options["colors"]

    def fitted(frame: Frame) -> Frame:
        size = size_of(frame.picture)
        if max(size) > format.longest_side:
            raise TooLargeError(f"{format.name} holds at most {format.longest_side} pixels a side")
        picture, metadata = _fit_colour(frame, format, options, notify)
        if colors and metadata.no_data is not None:
            notify(f"the no-data value not kept: {term('colors')} gives the samples new values")
            metadata = replace(metadata, no_data=None)
        if last[0] != (metadata, size):
            last[:] = (metadata, size), _fit_metadata(metadata, size, format, options, notify)
        if is_deep(picture) and "any_type" not in format.holds:
            picture = as_uint16(picture, metadata.fills_type, format.name, notify)
        picture = _fit_alpha(picture, format, options["background"], notify)
        return replace(frame, picture=picture, metadata=last[1])

    if "any_type" not in format.holds:
        document = document.as_shown()
    document = _fit_frame_count(document, format, notify)
    if not format.streams:
        document = replace(document, frames=Frames(document.frames))
    document = document.map(fitted)
    _check_controls(format, options, notify)
    if colors:
        return quantised(document, colors, "palette" in format.holds, notify)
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
    if options["metadata"] == "safe":
        metadata = location.removed(metadata, notify)
    metadata = _without_formalities(metadata, format)
    if "exif" not in format.holds:
        return _credited_in_text(metadata) if "text" in format.holds else metadata
    exif = metadata.exif
    has_keys = any(text != Text(text.value) for text in metadata.text)
    if (metadata.iptc and "iptc" not in format.holds) or (has_keys and "keys" not in format.holds):
        credits = policy.credits_in(metadata)
        exif = exif.with_values({key: credits[key] for key in credits if not exif.text(key)})
    if exif and metadata.resolution and "dpi" not in format.holds:
        exif = exif.with_values(stale.resolution_tags(metadata.resolution))
    return replace(metadata, exif=exif)


def _without_formalities(metadata: Metadata, format: Format) -> Metadata:
    """Let go in silence of what says nothing, where the format has no place for it."""
    resolution = metadata.resolution
    if "dpi" not in format.holds and resolution and resolution.is_placeholder:
        metadata = replace(metadata, resolution=None)
    if "iptc" not in format.holds and metadata.iptc and iptc.says_nothing(metadata.iptc):
        metadata = replace(metadata, iptc=b"")
    if "text" not in format.holds and metadata.text:
        text = (
            each
            for each in metadata.text
            if each.value.strip(b"\0 \r\n")
            and not (_ROUTINE_KEYS.match(each.key) or _ROUTINE_COMMENTS.match(each.value))
        )
        metadata = replace(metadata, text=tuple(text))
    return metadata


def _credited_in_text(metadata: Metadata) -> Metadata:
    credits = (
        Text(credit, b"Author" if tag == Base.Artist else b"Copyright")
        for (_, tag), credit in policy.credits_in(metadata).items()
    )
    return replace(metadata, text=tuple(dict.fromkeys([*metadata.text, *credits])))


def _fit_colour(
    frame: Frame, format: Format, options: Options, notify: Notify
) -> tuple[Picture, Metadata]:
    picture, metadata = frame.picture, frame.metadata
    space, wants_srgb = colour_space(picture), options["metadata"] == "none"
    if metadata.white_is_zero and not ("white_is_zero" in format.holds and space == "GRAY"):
        notify("values inverted, to look the same: the input had 0 as white")
        picture = negative(picture, metadata.significant_bits)
        metadata = replace(metadata, white_is_zero=False)
    if metadata.profile and not colour.describes(metadata.profile, picture):
        notify(Remark(f"colour profile dropped: it is not for a {space} picture"))
        metadata = replace(metadata, profile=b"")
    # In a PNG the tag overrules the profile, and elsewhere the profile would win.
    is_overruled = b"cICP" in metadata.png_colour and (wants_srgb or format.name != "PNG")
    if is_overruled and space == "RGB" and (not metadata.cicp or cicp.as_profile(*metadata.cicp)):
        metadata = replace(metadata, profile=b"")
    loses_tag = wants_srgb or "cicp" not in format.holds
    if loses_tag and space == "RGB" and metadata.cicp and (same := cicp.as_profile(*metadata.cicp)):
        metadata = replace(metadata, profile=metadata.profile or same, cicp=None, png_colour={})
    is_flattened = has_alpha(picture) and "alpha" not in format.holds
    is_tinted = is_flattened and _is_tint(options["background"])
    is_asked = space == "CMYK" and options["metadata"] in ("web", "none")
    becomes_rgb = space != "RGB" and (space not in format.holds or is_tinted or is_asked)
    loses_profile = becomes_rgb or "profile" not in format.holds
    # A profile beside an HDR tag is only a stand-in for it.
    if metadata.profile and (loses_profile or (wants_srgb and not metadata.cicp)):
        if not colour.is_srgb(metadata.profile):
            if loses_profile and not (is_asked or wants_srgb):
                notify(f"converted to sRGB: {format.name} cannot hold its {space} profile")
            picture = colour.to_srgb(picture, metadata.profile)
        metadata = replace(metadata, profile=b"", png_colour={})
    elif space == "CMYK" and becomes_rgb:
        assert isinstance(picture, Image.Image)
        notice = "converted from CMYK without a profile: colours are approximate"
        notify(Remark(notice) if is_asked else notice)
        picture = picture.convert("RGB")
    return picture, metadata


def _is_tint(background: str) -> bool:
    return len(set(colour.named(background)[:3])) > 1


def _fit_alpha(picture: Picture, format: Format, background: str, notify: Notify) -> Picture:
    if "palette" not in format.holds:
        picture = expand_palette(picture)
    if "alpha" in format.holds or not has_alpha(picture):
        return picture
    paper = colour.named(background)[: 3 if _is_tint(background) else 1]
    samples = np.asarray(expand_palette(picture))
    flat, shows_paper = alpha.flattened(samples, paper)
    if shows_paper:
        shown = "white" if background == "transparent" else background
        notify(f"flattened on {shown}: {format.name} holds no transparency")
    elif colour_space(picture) == "GRAY" and len(paper) == 3:
        return samples[..., 0]
    return flat
