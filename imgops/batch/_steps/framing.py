"""The steps that move pixels without changing them: crops, pads, turns and flips."""

import argparse
import math
import re
from dataclasses import KW_ONLY, dataclass, replace
from fractions import Fraction
from typing import Any, Literal, Self, get_args

import numpy as np
from PIL import Image

from imgops._core import arguments
from imgops.batch._document.frames import Frame
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    AnyPicture,
    Size,
    cropped,
    size_of,
    turn_upright,
    turned_size,
)
from imgops.batch._steps.base import BaseStep, Context, DocumentStep, Flag
from imgops.batch._steps.canvas import Canvas
from imgops.batch._steps.geometry import Gravity, corner_at

GRAVITY = Flag(
    "--gravity",
    "The part that a crop keeps, or where a padded picture sits, such as north or southeast. The"
    " default is center.",
    choices=get_args(Gravity),
    metavar="WHERE",
)

_CROP = re.compile(r"(\d+)[xX\N{MULTIPLICATION SIGN}](\d+)(?:\+(\d+)\+(\d+))?")
_PROPORTIONS = re.compile(r"(\d{1,9}(?:\.\d{1,9})?):(\d{1,9}(?:\.\d{1,9})?)")


@dataclass(frozen=True)
class Crop(BaseStep):
    """A step that cuts out a rectangle, which must lie within the picture.

    Parameters
    ----------
    geometry : str
        The rectangle's size, as "800x600". "800x600+10+20" also places its top left corner. "16:9"
        takes the largest rectangle of those proportions.
    gravity : str, default "center"
        Where the rectangle goes if it has no offset, such as "north" or "southeast".

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Crop("2x1", gravity="east")(np.array([[1, 2, 3, 4]], np.uint16)).tolist()
    [[3, 4]]
    """

    geometry: str
    _: KW_ONLY
    gravity: Gravity = "center"

    flag = Flag(
        "--crop",
        "Cut out a rectangle, or with W:H the largest of those proportions. Without the offset"
        " X and Y, --gravity places it.",
        metavar="WxH[+X+Y]|W:H",
    )
    topic = "shape"
    modifiers = (GRAVITY,)
    keeps_palette = only_moves = True

    def __post_init__(self) -> None:
        arguments.choice("gravity", self.gravity, get_args(Gravity))
        is_known = _CROP.fullmatch(self.geometry) or _PROPORTIONS.fullmatch(self.geometry)
        if not is_known or 0 in self._numbers()[:2]:
            raise ValueError(
                f"a crop must look like 800x600, 800x600+10+20 or 16:9, not {self.geometry!r}"
            )

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        return cls(value, gravity=given.gravity or "center")

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        box = left, top, right, bottom = self._box(size_of(picture))
        if box == (0, 0, *size_of(picture)):
            return picture
        if not isinstance(picture, Image.Image):
            return picture[top:bottom, left:right]
        return cropped(picture, box)

    def _numbers(self) -> list[Any]:
        parse = Fraction if ":" in self.geometry else int
        return [*map(parse, re.findall(r"[\d.]+", self.geometry))]

    def _box(self, size: Size) -> tuple[int, int, int, int]:
        width, height, *offset = self._numbers()
        if ":" in self.geometry:
            scale = min(size[0] / width, size[1] / height)
            width, height = (max(1, math.floor(2 * n * scale + 1) // 2) for n in (width, height))
        left, top = offset or corner_at(self.gravity, (width, height), size)
        if min(left, top, size[0] - left - width, size[1] - top - height) < 0:
            raise ValueError(
                f"the crop {self.geometry} lies outside its {size[0]}x{size[1]} pixels"
            )
        return left, top, left + width, top + height

    def size_for(self, size: Size) -> Size:
        left, top, right, bottom = self._box(size)
        return right - left, bottom - top

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        left, top, *_ = self._box(old)
        return metadata if new == old else metadata.reframed(False, (1, 0, left, 0, 1, top))


class Trim(Crop):
    """A crop that takes what there is of a smaller picture."""

    def _box(self, size: Size) -> tuple[int, int, int, int]:
        width, height = map(min, self._numbers(), size)
        left, top = corner_at(self.gravity, (width, height), size)
        return left, top, left + width, top + height


@dataclass(frozen=True)
class Pad(DocumentStep):
    """It fills a box around the picture with the background."""

    box: Size
    gravity: Gravity

    paints = True

    def size_for(self, size: Size) -> Size:
        return max(size[0], self.box[0]), max(size[1], self.box[1])

    def process_frame(self, frame: Frame, context: Context) -> Frame:
        old = width, height = size_of(frame.picture)
        if (new := self.size_for(old)) == old:
            return frame
        canvas, (left, top) = (
            Canvas(frame, context, True),
            corner_at(self.gravity, old, new),
        )
        padded = np.empty((new[1], new[0], len(canvas.fill)), canvas.fill.dtype)
        padded[:] = np.tile(canvas.fill, (new[0], 1))
        padded[top : top + height, left : left + width] = canvas.samples
        metadata = frame.metadata.reframed(False, (1, 0, -left, 0, 1, -top))
        return replace(canvas.frame_of(padded), metadata=metadata)


class Turn(BaseStep):
    topic = "shape"
    keeps_palette = only_moves = True

    def __init__(self, orientation: int) -> None:
        self._orientation = orientation  # in EXIF, of a picture that this turns upright

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        return turn_upright(picture, self._orientation)  # type: ignore[return-value]

    def size_for(self, size: Size) -> Size:
        return turned_size(size, self._orientation)

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        return metadata if self._orientation == 1 else metadata.turned(self._orientation, old)


class Flip(Turn):
    """A step that mirrors a picture.

    Parameters
    ----------
    direction : {"horizontal", "vertical"}
        "horizontal" swaps left and right, and "vertical" swaps top and bottom.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Flip("horizontal")(np.array([[1, 2], [3, 4]], np.uint16)).tolist()
    [[2, 1], [4, 3]]
    """

    flag = Flag("--flip", "Swap left and right, or top and bottom.", metavar="horizontal|vertical")

    def __init__(self, direction: Literal["horizontal", "vertical"]) -> None:
        arguments.choice("the direction", direction, ("horizontal", "vertical"))
        super().__init__(2 if direction == "horizontal" else 4)
