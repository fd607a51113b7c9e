"""The step that lays one picture over another."""

import argparse
import copy
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from math import floor
from typing import Any, Self, get_args, overload

import numpy as np
from PIL import Image

import imgops
from imgops._core import arguments
from imgops.batch._document import Document, Remark, colour
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import (
    LUMA,
    Array,
    Picture,
    Size,
    as_picture,
    colour_space,
    cropped,
    expand_palette,
    has_alpha,
    has_palette,
    size_of,
    split_alpha,
    white_of,
)
from imgops.batch._errors import UnsupportedError
from imgops.batch._limits import require_within
from imgops.batch._read import read_frame
from imgops.batch._steps import no_data
from imgops.batch._steps.base import BaseStep, Context, Flag
from imgops.batch._steps.depth import in_full_range
from imgops.batch._steps.geometry import Gravity, corner_at
from imgops.batch._terms import term

_DEFAULT_PLACE = "southeast"
_AT = Flag(
    "--overlay-at",
    "The corner or edge for the overlay, with optional margins in pixels or per cent. The default"
    f" is {_DEFAULT_PLACE}.",
    keyword="at",
    metavar="WHERE[+X+Y]",
    action="append",
)
_SIZE = Flag(
    "--overlay-size",
    "The overlay's width, as a share of the picture's, such as 20%%. By default it keeps its own.",
    keyword="size",
    metavar="P%",
    action="append",
)
_OPACITY = Flag(
    "--opacity",
    "The opacity of the overlay, from 0 to 1. The default is 1.",
    metavar="F",
    type=float,
    action="append",
)
_SHARE = r"(?:\d{1,4}(?:\.\d+)?|\.\d+)%"
_MARGIN = rf"([+-](?:{_SHARE}|\d{{1,10}}))"
_PLACE = re.compile(rf"({'|'.join(get_args(Gravity))})(?:{_MARGIN}{_MARGIN})?")
_LARGEST_SHARE = 200
_STRIP_PIXELS = 1 << 16  # that are in floats at once


class Overlay(BaseStep):
    """A step that lays a picture, such as a watermark, over each one. What overhangs is cut off.

    Parameters
    ----------
    picture : Image or array
        The overlay, with or without alpha. It takes on the depth of the picture below it, and
        turns grey on a grey one.
    at : str, default "southeast"
        The corner or edge for the overlay, with optional margins, as in "center",
        "northwest+10+20" or "south+0+3%". Per cents are of the picture's width and height.
    size : str, optional
        The overlay's width as a share of each picture's, such as "20%". By default it is not
        scaled.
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
    modifiers = _AT, _SIZE, _OPACITY
    paints = True

    def __init__(
        self,
        picture: Picture,
        *,
        at: str = _DEFAULT_PLACE,
        size: str | None = None,
        opacity: float = 1.0,
        profile: bytes | None = None,
    ) -> None:
        if not isinstance(picture, (Image.Image, np.ndarray)):
            raise TypeError(f"an overlay must be an Image or an array, not {picture!r}")
        if not (place := _PLACE.fullmatch(at)):
            places = arguments.listing(get_args(Gravity))
            accepted = f"{places}, with optional margins as in southeast+10+20 or southeast+2%+2%"
            raise ValueError(arguments.refusal(term("at"), accepted, at))
        self._gravity, self._margins = place[1], (place[2] or "0", place[3] or "0")
        is_share = isinstance(size, str) and re.fullmatch(_SHARE, size)
        if size is not None and not (is_share and 0 < float(size[:-1]) <= _LARGEST_SHARE):
            accepted = f"a share of the width such as 20%, up to {_LARGEST_SHARE}%"
            raise ValueError(arguments.refusal(term("size"), accepted, size))
        self._size = size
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
        size = _next_of(given.overlay_size or [None])
        return cls(mark.picture, at=at, size=size, opacity=opacity, profile=profile)

    @overload
    def __call__(self, picture: Image.Image) -> Image.Image: ...

    @overload
    def __call__(self, picture: Picture) -> Picture: ...

    def __call__(self, picture: Picture) -> Picture:
        return _fitted(self, None, self._size_on(picture))._lay_on(picture, None)

    def process(self, document: Document, context: Context) -> Document:
        if document.needs_tiff:  # its inks or channels come as so many grey pictures
            raise UnsupportedError(f"an overlay cannot be laid on {document.needs_tiff}")
        return super().process(document, context)

    def process_frame(self, frame: Frame, context: Context) -> Frame:
        picture, bits = expand_palette(frame.picture), frame.metadata.significant_bits
        size, whole = self._size_on(picture), size_of(picture)
        require_within(context.max_pixels, size[0] * size[1], "the overlay would have")
        overlay = _fitted(self, frame.metadata.profile_for(picture), size)
        left, top = overlay._corner_on(picture)
        if min(left, top, whole[0] - left - size[0], whole[1] - top - size[1]) < 0:
            remedy = f"{term('size')} scales it to each picture" if not self._size else "move it"
            context.notify(Remark(f"the overlay overhangs the picture, and is cut off: {remedy}"))
        white, value = bits and 2**bits - 1, frame.metadata.no_data
        if value is None or has_palette(frame.picture) or np.asarray(picture).dtype == bool:
            return replace(frame, picture=overlay._lay_on(picture, white))
        samples = np.asarray(picture)
        lay_on = partial(overlay._lay_on, white=white or white_of(samples))
        result = no_data.through_nan(lay_on, samples, value, has_alpha(picture))
        return replace(frame, picture=as_picture(result, like=picture))

    def _size_on(self, picture: Picture) -> Size:
        width, height = size_of(self._colours)
        if self._size is None:
            return width, height
        wanted = max(1, _pixels(self._size, size_of(picture)[0]))
        return wanted, max(1, floor(height * wanted / width + 0.5))

    def _corner_on(self, picture: Picture) -> Size:
        across, down = map(_pixels, self._margins, whole := size_of(picture))
        return corner_at(self._gravity, size_of(self._colours), whole, (across, down))

    def _lay_on(self, picture: Picture, white: int | None) -> Picture:
        (width, height), size = size_of(picture), size_of(self._colours)
        left, top = self._corner_on(picture)
        columns = range(max(-left, 0), min(width - left, size[0]))
        rows = range(max(-top, 0), min(height - top, size[1]))
        if not (columns and rows):
            return picture
        result, is_grey = expand_palette(picture).copy(), colour_space(picture) == "GRAY"
        if isinstance(result, Image.Image) and result.mode == "1":
            result = result.convert("L")
        if isinstance(result, np.ndarray) and result.dtype != np.uint8:
            for start, colours, alpha in self._strips(rows, columns, is_grey):
                corner = left + columns.start, top + start
                _lay_on_array(result, colours, alpha, *corner, white or white_of(result))
            return result
        mark = _in_bytes(self, is_grey)
        if (len(columns), len(rows)) != size:
            mark = cropped(mark, (columns.start, rows.start, columns.stop, rows.stop))
        lay_on: Any = _lay_on_image if isinstance(result, Image.Image) else _lay_on_bytes
        lay_on(result, mark, left + columns.start, top + rows.start)
        return result

    def _strips(
        self, rows: range, columns: range, is_grey: bool
    ) -> Iterator[tuple[int, Array, Array]]:
        """Yield the first row of each, with its colours and its alpha as fractions."""
        count = max(1, _STRIP_PIXELS // len(columns))
        for start in rows[::count]:
            part = np.s_[start : min(start + count, rows.stop), columns.start : columns.stop]
            colours = _fractions(self._colours[part])
            shape = (*colours.shape[:2], 1)
            alpha = np.ones(shape) if self._alpha is None else _fractions(self._alpha[part])
            if is_grey and colours.shape[2] == 3:
                colours = colours @ LUMA[:, None]
            yield start, colours, alpha * self._opacity


def _pixels(length: str, whole: int) -> int:
    return floor(float(length[:-1]) * whole / 100 + 0.5) if length[-1] == "%" else int(length)


def _next_of(values: list[Any]) -> Any:
    """A flag that is given once serves every overlay."""
    return values.pop(0) if len(values) > 1 else values[0]


@lru_cache(maxsize=16)
def _fitted(overlay: Overlay, profile: bytes | None, size: Size) -> Overlay:
    """Return a copy with this size and, if one is given, in this profile."""
    fitted = copy.copy(overlay)
    if size != size_of(overlay._colours):
        alpha = overlay._alpha
        samples = overlay._colours if alpha is None else np.dstack([overlay._colours, alpha])
        samples = imgops.resize(
            samples, size, "lanczos", alpha=alpha is not None, like_pillow=False
        )
        if samples.dtype.kind == "f" and alpha is not None:
            samples[..., -1].clip(0, 1, out=samples[..., -1])
        fitted._colours, fitted._alpha = (samples, None) if alpha is None else split_alpha(samples)
    if profile is not None and (target := _unless_plain(profile)) != overlay._profile:
        colours = fitted._colours / np.float32(white_of(fitted._colours))
        colours = np.broadcast_to(colours, (*colours.shape[:2], 3))
        fitted._colours = colour.between(colours, overlay._profile, target)
    return fitted


@lru_cache(maxsize=16)
def _in_bytes(overlay: Overlay, is_grey: bool) -> Image.Image:
    height, width, _ = overlay._colours.shape
    mark = np.empty((height, width, 4), np.uint8)
    for start, colours, alpha in overlay._strips(range(height), range(width), is_grey):
        strip = mark[start : start + len(alpha)]
        strip[..., :3], strip[..., 3:] = (
            imgops.multiply(each, 255, dtype="u1") for each in (colours, alpha)
        )
    return Image.fromarray(mark)


def _unless_plain(profile: bytes) -> bytes:
    return profile if colour.is_other_rgb(profile) else b""


def _fractions(samples: Array) -> Array:
    fractions: Array = samples.astype(np.float64) / white_of(samples)
    return fractions


def _lay_on_image(image: Image.Image, mark: Image.Image, left: int, top: int) -> None:
    if image.has_transparency_data:
        box = left, top, left + mark.width, top + mark.height
        image.paste(Image.alpha_composite(cropped(image, box).convert("RGBA"), mark), box)
    else:
        image.paste(mark.convert("RGB"), (left, top), mark)


def _lay_on_bytes(array: Array, mark: Image.Image, left: int, top: int) -> None:
    region = array[top : top + mark.height, left : left + mark.width]
    _lay_on_image(image := Image.fromarray(region).copy(), mark, 0, 0)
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
