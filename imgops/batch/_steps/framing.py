"""The steps that move pixels without changing them: crops, turns and flips."""

import argparse
import re
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self, get_args

from PIL import Image

from imgops._core import arguments
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    AnyPicture,
    Size,
    cropped,
    size_of,
    turn_upright,
    turned_size,
)
from imgops.batch._steps.base import BaseStep, Flag
from imgops.batch._steps.geometry import Gravity, corner_at

GRAVITY = Flag(
    "--gravity",
    "The part that a crop keeps, such as north or southeast. The default is center.",
    choices=get_args(Gravity),
    metavar="WHERE",
)

_CROP = re.compile(r"(\d+)[xX\N{MULTIPLICATION SIGN}](\d+)(?:\+(\d+)\+(\d+))?")


@dataclass(frozen=True)
class Crop(BaseStep):
    """A step that cuts out a rectangle, which must lie within the picture.

    Parameters
    ----------
    geometry : str
        The rectangle's size, as "800x600". "800x600+10+20" also places its top left corner.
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
        "Cut out a rectangle. Without the offset X and Y, --gravity places it.",
        metavar="WxH[+X+Y]",
    )
    modifiers = (GRAVITY,)
    keeps_palette = only_moves = True

    def __post_init__(self) -> None:
        arguments.choice("gravity", self.gravity, get_args(Gravity))
        if not _CROP.fullmatch(self.geometry) or 0 in self._numbers()[:2]:
            raise ValueError(
                f"a crop must look like 800x600 or 800x600+10+20, not {self.geometry!r}"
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

    def _numbers(self) -> list[int]:
        return [int(digits) for digits in re.findall(r"\d+", self.geometry)]

    def _box(self, size: Size) -> tuple[int, int, int, int]:
        width, height, *offset = self._numbers()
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


class _Turn(BaseStep):
    keeps_palette = only_moves = True
    _orientation: int  # in EXIF, of a picture that this turns upright

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        return turn_upright(picture, self._orientation)  # type: ignore[return-value]

    def size_for(self, size: Size) -> Size:
        return turned_size(size, self._orientation)

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        return metadata.turned(self._orientation, old)


class Rotate(_Turn):
    """A step that turns a picture clockwise.

    Parameters
    ----------
    degrees : {90, 180, 270}
        The angle of the turn.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Rotate(90)(np.array([[1, 2], [3, 4]], np.uint16)).tolist()
    [[3, 1], [4, 2]]
    """

    flag = Flag("--rotate", "Turn clockwise by this angle.", metavar="90|180|270", type=int)

    def __init__(self, degrees: Literal[90, 180, 270]) -> None:
        if degrees not in (90, 180, 270):
            raise ValueError(arguments.refusal("the angle", "90, 180 or 270 degrees", degrees))
        self._orientation = {90: 6, 180: 3, 270: 8}[degrees]


class Flip(_Turn):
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
        self._orientation = 2 if direction == "horizontal" else 4
