"""The step that lays one picture over another."""

import argparse
import copy
import re
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Self, get_args, overload

import numpy as np
from PIL import Image

from imgops._core import arguments
from imgops.batch._document import Document, colour
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import (
    Array,
    Picture,
    as_picture,
    colour_space,
    cropped,
    expand_palette,
    has_alpha,
    has_palette,
    size_of,
    split_alpha,
)
from imgops.batch._errors import UnsupportedError
from imgops.batch._read import read_frame
from imgops.batch._steps import no_data
from imgops.batch._steps.base import BaseStep, Context, Flag
from imgops.batch._steps.depth import in_full_range
from imgops.batch._steps.geometry import Gravity, corner_at
from imgops.batch._terms import term

_DEFAULT_PLACE = "southeast"
_AT = Flag(
    "--overlay-at",
    "The corner or edge for the overlay, with optional margins in pixels. The default is"
    f" {_DEFAULT_PLACE}.",
    keyword="at",
    metavar="WHERE[+X+Y]",
    action="append",
)
_OPACITY = Flag(
    "--opacity",
    "The opacity of the overlay, from 0 to 1. The default is 1.",
    metavar="F",
    type=float,
    action="append",
)
_PLACE = re.compile(rf"({'|'.join(get_args(Gravity))})(?:([+-]\d+)([+-]\d+))?")
_STRIP_PIXELS = 1 << 16  # that are in floats at once
_LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601, as in Pillow


class Overlay(BaseStep):
    """A step that lays a picture, such as a watermark, over each one. What overhangs is cut off.

    Parameters
    ----------
    picture : Image or array
        The overlay, with or without alpha. It takes on the depth of the picture below it, and
        turns grey on a grey one.
    at : str, default "southeast"
        The corner or edge for the overlay, with optional margins in pixels, as in "center" or
        "northwest+10+20".
    opacity : float, default 1.0
        The opacity of the overlay, from 0 to 1.
    profile : bytes, optional
        The ICC profile of `picture`. The default is an Image's own, or else sRGB. A job converts
        the overlay's colours to the profile of each RGB picture.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> mark = batch.Overlay(Image.new("L", (1, 1), 200), at="east+1+0", opacity=0.5)
    >>> list(mark(Image.new("L", (4, 1), 100)).tobytes())
    [100, 100, 150, 100]
    """

    flag = Flag("--overlay", "Lay a picture, such as a watermark, on top.", metavar="FILE")
    modifiers = _AT, _OPACITY

    def __init__(
        self,
        picture: Picture,
        *,
        at: str = _DEFAULT_PLACE,
        opacity: float = 1.0,
        profile: bytes | None = None,
    ) -> None:
        if not isinstance(picture, (Image.Image, np.ndarray)):
            raise TypeError(f"an overlay must be an Image or an array, not {picture!r}")
        if not (place := _PLACE.fullmatch(at)):
            places = arguments.listing(get_args(Gravity))
            accepted = f"{places}, with optional margins as in southeast+10+20"
            raise ValueError(arguments.refusal(term("at"), accepted, at))
        self._gravity, self._inset = place[1], (int(place[2] or 0), int(place[3] or 0))
        if profile is None and isinstance(picture, Image.Image):
            profile = picture.info.get("icc_profile")
        picture = as_picture(picture)
        if profile and colour_space(picture) != "RGB" and colour.describes(profile, picture):
            picture = colour.to_srgb(picture, profile)
        self._profile = _unless_plain(profile or b"")
        if isinstance(picture, Image.Image) and picture.mode == "CMYK":
            picture = picture.convert("RGB")
        self._colours, self._alpha = split_alpha(picture)
        self._opacity = arguments.number(term("opacity"), opacity, 0, 1)

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        mark = in_full_range(read_frame(value, given.max_pixels))
        at, opacity = _next_of(given.overlay_at or [_DEFAULT_PLACE]), _next_of(given.opacity or [1])
        profile = mark.metadata.profile_for(mark.picture)
        return cls(mark.picture, at=at, opacity=opacity, profile=profile)

    @overload
    def __call__(self, picture: Image.Image) -> Image.Image: ...

    @overload
    def __call__(self, picture: Picture) -> Picture: ...

    def __call__(self, picture: Picture) -> Picture:
        return self._lay_on(picture, None)

    def process(self, document: Document, context: Context) -> Document:
        if document.needs_tiff:  # its inks or channels come as so many grey pictures
            raise UnsupportedError(f"an overlay cannot be laid on {document.needs_tiff}")
        return super().process(document, context)

    def process_frame(self, frame: Frame, context: Context) -> Frame:
        picture, bits = expand_palette(frame.picture), frame.metadata.significant_bits
        overlay = _in_profile(self, frame.metadata.profile_for(picture))
        white, value = bits and 2**bits - 1, frame.metadata.no_data
        if value is None or has_palette(frame.picture) or np.asarray(picture).dtype == bool:
            return replace(frame, picture=overlay._lay_on(picture, white))
        samples = np.asarray(picture)
        lay_on = partial(overlay._lay_on, white=white or _white(samples))
        result = no_data.through_nan(lay_on, samples, value, has_alpha(picture))
        return replace(frame, picture=as_picture(result, like=picture))

    def _lay_on(self, picture: Picture, white: int | None) -> Picture:
        (width, height), size = size_of(picture), size_of(self._colours)
        left, top = corner_at(self._gravity, size, (width, height), self._inset)
        columns = range(max(-left, 0), min(width - left, size[0]))
        rows = range(max(-top, 0), min(height - top, size[1]))
        if not (columns and rows):
            return picture
        result = expand_palette(picture).copy()
        if isinstance(result, Image.Image) and result.mode == "1":
            result = result.convert("L")
        count = max(1, _STRIP_PIXELS // len(columns))
        for start in rows[::count]:
            part = np.s_[start : min(start + count, rows.stop), columns.start : columns.stop]
            colours = _fractions(self._colours[part])
            shape = (*colours.shape[:2], 1)
            alpha = np.ones(shape) if self._alpha is None else _fractions(self._alpha[part])
            if colour_space(picture) == "GRAY" and colours.shape[2] == 3:
                colours = colours @ _LUMA[:, None]
            strip = colours, alpha * self._opacity, left + columns.start, top + start
            if isinstance(result, Image.Image):
                _lay_on_image(result, *strip)
            elif result.dtype == np.uint8:
                _lay_on_bytes(result, *strip)
            else:
                _lay_on_array(result, *strip, white or _white(result))
        return result


def _next_of(values: list[Any]) -> Any:
    """A flag that is given once serves every overlay."""
    return values.pop(0) if len(values) > 1 else values[0]


@lru_cache(maxsize=4)
def _in_profile(overlay: Overlay, profile: bytes) -> Overlay:
    if (target := _unless_plain(profile)) == overlay._profile:
        return overlay
    converted = copy.copy(overlay)
    colours = overlay._colours / np.float32(_white(overlay._colours))
    colours = np.broadcast_to(colours, (*colours.shape[:2], 3))
    converted._colours = colour.between(colours, overlay._profile, target)
    return converted


def _unless_plain(profile: bytes) -> bytes:
    return profile if colour.is_other_rgb(profile) else b""


def _white(samples: Array) -> int:
    return 1 if samples.dtype.kind in "bf" else min(np.iinfo(samples.dtype).max, 65535)


def _fractions(samples: Array) -> Array:
    fractions: Array = samples.astype(np.float64) / _white(samples)
    return fractions


def _lay_on_image(image: Image.Image, colours: Array, alpha: Array, left: int, top: int) -> None:
    levels = np.dstack([np.broadcast_to(colours, (*alpha.shape[:2], 3)), alpha]).clip(0, 1)
    mark = Image.fromarray(np.rint(levels * 255).astype(np.uint8))
    if image.has_transparency_data:
        box = left, top, left + mark.width, top + mark.height
        image.paste(Image.alpha_composite(cropped(image, box).convert("RGBA"), mark), box)
    else:
        image.paste(mark.convert("RGB"), (left, top), mark)


def _lay_on_bytes(array: Array, colours: Array, alpha: Array, left: int, top: int) -> None:
    region = array[top : top + alpha.shape[0], left : left + alpha.shape[1]]
    _lay_on_image(image := Image.fromarray(region).copy(), colours, alpha, 0, 0)
    region[...] = image


def _lay_on_array(
    array: Array, colours: Array, alpha: Array, left: int, top: int, white: int
) -> None:
    region = np.atleast_3d(array)[top : top + alpha.shape[0], left : left + alpha.shape[1]]
    below, below_alpha = split_alpha(region)
    coverage = 1 if below_alpha is None else alpha + below_alpha / white * (1 - alpha)
    with np.errstate(all="ignore"):
        mixed = np.where(alpha > 0, below + (colours * white - below) * (alpha / coverage), below)
    mixed = np.where(alpha == 1, colours * white, mixed)  # whatever is below, even NaN
    if below_alpha is not None:
        mixed = np.dstack([mixed, coverage * white])
    if array.dtype.kind != "f":
        mixed = np.rint(mixed).clip(np.iinfo(array.dtype).min, np.iinfo(array.dtype).max)
    region[...] = mixed
