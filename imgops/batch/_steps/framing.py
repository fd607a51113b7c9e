"""The steps that move pixels without changing them: crops, turns and flips."""

import re
from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from PIL import Image

from imgops._core.pictures import Picture as SameKind
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import Size, size_of, swaps_axes, turn_upright, turned_size
from imgops.batch._options import require_choice
from imgops.batch._steps.effect import Effect
from imgops.batch._steps.geometry import Gravity, corner_at

_CROP = re.compile(r"(\d+)[xX\N{MULTIPLICATION SIGN}](\d+)(?:\+(\d+)\+(\d+))?")


@dataclass(frozen=True)
class Crop:
    """A step that cuts out a rectangle, which must lie within the picture.

    Parameters
    ----------
    geometry : str
        "800x600", or "800x600+10+20" for the place of its top left corner.
    gravity : str, default "center"
        Where it sits without an offset: "north", "southeast" and so on.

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

    def __post_init__(self) -> None:
        require_choice("gravity", self.gravity, get_args(Gravity))
        if not _CROP.fullmatch(self.geometry) or 0 in self._numbers()[:2]:
            raise ValueError(
                f"a crop must look like 800x600 or 800x600+10+20, not {self.geometry!r}"
            )

    def __call__(self, picture: SameKind) -> SameKind:
        box = left, top, right, bottom = self._box(size_of(picture))
        if box == (0, 0, *size_of(picture)):
            return picture
        if not isinstance(picture, Image.Image):
            return picture[top:bottom, left:right]
        picture.load()
        return picture._new(picture.im.crop(box))  # `crop` obeys a limit for the whole process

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

    def _size_for(self, size: Size) -> Size:
        left, top, right, bottom = self._box(size)
        return right - left, bottom - top

    @property
    def _effect(self) -> Effect:
        return Effect(self._size_for, _follow_crop, keeps_palette=True)


class Trim(Crop):
    """A crop that takes what there is of a smaller picture."""

    def _box(self, size: Size) -> tuple[int, int, int, int]:
        width, height = map(min, self._numbers(), size)
        left, top = corner_at(self.gravity, (width, height), size)
        return left, top, left + width, top + height


def _follow_crop(metadata: Metadata, old: Size, new: Size) -> Metadata:
    return metadata if new == old else metadata.reframed(is_transposed=False)


class _Turn:
    _orientation: int  # in EXIF, of a picture that this turns upright

    def __call__(self, picture: SameKind) -> SameKind:
        return turn_upright(picture, self._orientation)  # type: ignore[return-value]

    @property
    def _effect(self) -> Effect:
        return Effect(
            lambda size: turned_size(size, self._orientation),
            lambda metadata, *_: metadata.reframed(swaps_axes(self._orientation)),
            keeps_palette=True,
        )


class Rotate(_Turn):
    """A step that turns a picture clockwise.

    Parameters
    ----------
    degrees : {90, 180, 270}

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Rotate(90)(np.array([[1, 2], [3, 4]], np.uint16)).tolist()
    [[3, 1], [4, 2]]
    """

    def __init__(self, degrees: Literal[90, 180, 270]) -> None:
        if degrees not in (90, 180, 270):
            raise ValueError(f"a rotation must be by 90, 180 or 270 degrees, not {degrees!r}")
        self._orientation = {90: 6, 180: 3, 270: 8}[degrees]


class Flip(_Turn):
    """A step that mirrors a picture.

    Parameters
    ----------
    direction : {"horizontal", "vertical"}
        "horizontal" swaps left and right.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Flip("horizontal")(np.array([[1, 2], [3, 4]], np.uint16)).tolist()
    [[2, 1], [4, 3]]
    """

    def __init__(self, direction: Literal["horizontal", "vertical"]) -> None:
        require_choice("direction", direction, ("horizontal", "vertical"))
        self._orientation = 2 if direction == "horizontal" else 4
