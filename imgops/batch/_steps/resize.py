"""The steps that resample a picture."""

import argparse
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, Self, get_args

import imgops
from imgops._core import arguments
from imgops.batch._document import Document, Draft
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    AnyPicture,
    Picture,
    Size,
    alpha_option,
    size_of,
    turned_size,
)
from imgops.batch._steps.base import BaseStep, Context, Flag, integers
from imgops.batch._steps.framing import GRAVITY, Pad, Trim
from imgops.batch._steps.geometry import Fit, Geometry, Gravity, corner_at
from imgops.batch._steps.linear import LINEAR, require_srgb
from imgops.resample._weights import FILTERS, FilterName
from imgops.resample.kernels.weights import support

_FIT = Flag(
    "--fit",
    "How --resize meets WxH: fit inside it, cover it, stretch to it, cover it and crop the rest, or"
    " fit inside it and pad the rest. The default is %(default)s.",
    choices=get_args(Fit),
    metavar="|".join(get_args(Fit)),
    default="inside",
)
_ENLARGE = Flag(
    "--enlarge", "Let --fit inside or pad enlarge a small picture.", action="store_true"
)
FILTER = Flag(
    "--filter",
    "The filter of --resize, --widths and --rotate: %(choices)s. The default is %(default)s.",
    choices=FILTERS,
    metavar="NAME",
    default="lanczos",
)


@dataclass(frozen=True)
class Resize(BaseStep):
    """A step that resizes a picture, weighting its colours by any alpha.

    Parameters
    ----------
    geometry : str
        The new size, as "800x600", "800x", "x600" or "50%". As in ImageMagick, it may end in
        >, <, ! or ^.
    fit : {"inside", "cover", "exact", "crop", "pad"}, default "inside"
        How to meet a width and a height: fit within them, cover them, stretch to them, cover them
        and crop the rest, or fit within them and fill the rest with the job's `background`.
    enlarge : bool, default False
        Whether "inside" and "pad" may enlarge a smaller picture.
    filter : str, default "lanczos"
        The name of a filter of `imgops.resize`. The nearest filters keep a palette's indices.
    linear : bool, default False
        Whether to resize in linear light.
    gravity : str, default "center"
        The part of the picture that "crop" keeps, or where "pad" puts it, such as "north".

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> batch.Resize("400x")(Image.new("RGB", (1600, 1200))).size
    (400, 300)
    """

    geometry: str
    _: KW_ONLY
    fit: Fit = "inside"
    enlarge: bool = False
    filter: FilterName = "lanczos"
    linear: bool = False
    gravity: Gravity = "center"

    flag = Flag(
        "--resize",
        "Resize to WxH, Wx, xH or N%%. End it with > to only shrink, < to only enlarge, ! to"
        " stretch or ^ to cover.",
        metavar="GEOMETRY",
    )
    modifiers = _FIT, _ENLARGE, FILTER, LINEAR, GRAVITY
    topic, keeps_palette = "shape", True

    def __post_init__(self) -> None:
        arguments.choice("fit", self.fit, get_args(Fit))
        arguments.choice("filter", self.filter, get_args(FilterName))
        arguments.choice("gravity", self.gravity, get_args(Gravity))
        self.size_for((1, 1))  # parses the geometry

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        fitting = {"fit": given.fit, "enlarge": given.enlarge, "gravity": given.gravity or "center"}
        return cls(value, filter=given.filter, linear=given.linear, **fitting)

    def parts(self) -> tuple[BaseStep, ...]:
        return (replace(self, fit="inside"), self._pad) if self.fit == "pad" else (self,)

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        if self.fit == "pad":
            return self._pad(self.parts()[0](picture))  # type: ignore[return-value]
        old: Size = size_of(picture)
        size, final, box = self._geometry.size_for(old), self.size_for(old), None
        # Covering with a thin picture would make a huge one, only to crop nearly all of it.
        if prod(size) > max(prod(old), 4 * prod(final)):
            left, top = corner_at(self.gravity, final, size)
            across, down = old[0] / size[0], old[1] / size[1]
            right, bottom = (
                min((left + final[0]) * across, old[0]),
                min((top + final[1]) * down, old[1]),
            )
            size, box = final, (left * across, top * down, right, bottom)
        if size != old or box:
            require_srgb(picture, self.linear)
            settings: Any = {"alpha": alpha_option(picture), "linear": self.linear, "nan": "omit"}
            picture = imgops.resize(
                picture, size, self.filter, box=box, like_pillow=False, **settings
            )
        return self._trim(picture) if self.fit == "crop" else picture

    def size_for(self, size: Size) -> Size:
        size = self._geometry.size_for(size)
        if self.fit == "pad":
            return self._pad.size_for(size)
        return self._trim.size_for(size) if self.fit == "crop" else size

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        metadata = super().follow(metadata, old, scaled := self._geometry.size_for(old))
        return self._trim.follow(metadata, scaled, new) if self.fit == "crop" else metadata

    @property
    def takes_draft(self) -> bool:
        """Decoding at reduced size averages stored values, which only a smooth filter hides."""
        return support(FILTERS[self.filter]) >= 1 and not self.linear

    def stored_size_for(self, stored: Size, orientation: int) -> Size:
        """Return the size before any crop. The geometry is meant for the upright picture."""
        return turned_size(self._geometry.size_for(turned_size(stored, orientation)), orientation)

    def process_draft(self, draft: Draft, context: Context) -> Document:
        """Turn the picture upright last, when that is cheapest."""
        frame, full_size, box, coding = draft
        size = self.stored_size_for(full_size, frame.metadata.orientation)
        picture = imgops.resize(frame.picture, size, self.filter, box=box, like_pillow=False)
        result = Frame(picture, frame.metadata.rescaled(full_size, size))
        document = Document(Frames([result.upright()]), coding=coding)
        return self._trim.process(document, context) if self.fit == "crop" else document

    @cached_property
    def _geometry(self) -> Geometry:
        return Geometry.parse(self.geometry, self.fit, self.enlarge)

    @property
    def _pad(self) -> Pad:
        return Pad((self._geometry.width or 1, self._geometry.height or 1), self.gravity)

    @cached_property
    def _trim(self) -> Trim:
        return Trim(f"{self._geometry.width}x{self._geometry.height}", gravity=self.gravity)


class Widths(BaseStep):
    """A step that branches: the steps after it run once for each width, from one decode.

    It never enlarges. All the widths beyond the picture's give one output, at the picture's width.

    Parameters
    ----------
    widths : iterable of int
        The widths of the outputs, in pixels.
    filter, linear
        These mean the same as in `Resize`.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("RGB", (800, 600)).save("photo.jpg")
    >>> results = batch.run("photo.jpg", "site", [batch.Widths([320, 1280, 2560])])
    >>> [result.output.name for result in results]
    ['photo-320.jpg', 'photo-800.jpg']
    """

    flag = Flag(
        "--widths",
        "Make an output at each of these widths. The later steps run on each.",
        metavar="W,W...",
    )
    modifiers = FILTER, LINEAR
    topic = "shape"

    def __init__(
        self, widths: Iterable[int], *, filter: FilterName = "lanczos", linear: bool = False
    ) -> None:
        self.widths = tuple(arguments.integer("a width", each, 1, 2**31 - 1) for each in widths)
        if not self.widths:
            raise ValueError("give at least one width")
        self._resize = Resize("100%", filter=filter, linear=linear)

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        return cls(integers(value, ",", "320,640"), filter=given.filter, linear=given.linear)

    def __call__(self, picture: Picture) -> Picture:
        raise ValueError("Widths gives several pictures, so it works only in run and convert_all")

    def at_width(self, width: int) -> Resize:
        return replace(self._resize, geometry=f"{width}x")
