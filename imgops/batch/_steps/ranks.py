"""The steps that rank the samples of a window."""

import argparse
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from PIL import Image

import imgops
from imgops._core import arguments
from imgops._core.borders import LONGEST_WINDOW
from imgops.batch._document import Document
from imgops.batch._document.pictures import AnyPicture, Array, expand_palette, has_alpha
from imgops.batch._steps import no_data, stacks
from imgops.batch._steps.base import BaseStep, Context, Flag
from imgops.rank._footprints import SHAPES, ShapeName, check_sides

_FOOTPRINT = Flag(
    "--footprint",
    "The shape of each WINDOW. The default is %(default)s.",
    choices=SHAPES,
    metavar="|".join(SHAPES),
    default="box",
)


@dataclass(frozen=True)
class _Windowed(BaseStep):
    size: int | tuple[int, ...] = 3
    _: KW_ONLY
    footprint: ShapeName = "box"

    modifiers = (_FOOTPRINT,)
    _function: ClassVar[Callable[..., Any]]
    _passes: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_sides(arguments.choice("footprint", self.footprint, SHAPES), self._sides, self.size)

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        return cls(stacks.window_in(value), footprint=given.footprint)

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        stacks.require_flat(self._sides[2] == 1)
        result: AnyPicture = type(self)._function(
            picture, self._sides[:2], footprint=self.footprint, nan="omit"
        )
        return no_data.with_nan_of(picture, result)

    def process(self, document: Document, context: Context) -> Document:
        if reach := self._sides[2] // 2 * self._passes:
            filtered = stacks.filtered(document, reach, self._of_volume)
            return filtered.map(lambda f: replace(f, metadata=self._relevelled(f.metadata)))
        return super().process(document, context)

    def _of_volume(self, volume: Array, alpha: bool) -> Array:
        function = type(self)._function
        result: Array = function(
            volume, self._sides, footprint=self.footprint, nan="omit", layout="DHWC"
        )
        return no_data.with_nan_of(volume, result)

    @cached_property
    def _sides(self) -> tuple[int, int, int]:
        return stacks.sides_of(self.size, "the window", LONGEST_WINDOW)


class Median(_Windowed):
    """A step that takes the median of each window.

    Parameters
    ----------
    size : int, (width, height) or (width, height, depth), default 3
        The size of the window. One number gives a square. A depth runs along a stack's Z axis,
        or else its T axis, or else its pages.
    footprint : {"box", "cross", "disk"}, default "box"
        The shape of the window.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Median((3, 1))(np.array([[10, 60000, 12]], np.uint16)).tolist()
    [[10, 12, 12]]
    """

    flag = Flag(
        "--median",
        "Take the median of each window. A WINDOW is N, WxH or, in a stack, WxHxD.",
        metavar="WINDOW",
    )
    _function = imgops.median_filter


class Min(_Windowed):
    """A step that takes the least value of each window.

    Parameters
    ----------
    size, footprint
        These mean the same as in `Median`.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Min()(np.array([[5, 5, 5, 1]], np.uint16)).tolist()
    [[5, 5, 1, 1]]
    """

    flag = Flag("--min", "Take the darkest value of each window.", metavar="WINDOW")
    _function = imgops.min_filter


class Max(_Windowed):
    """A step that takes the greatest value of each window.

    Parameters
    ----------
    size, footprint
        These mean the same as in `Median`.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Max()(np.array([[1, 1, 1, 5]], np.uint16)).tolist()
    [[1, 1, 5, 5]]
    """

    flag = Flag("--max", "Take the lightest value of each window.", metavar="WINDOW")
    _function = imgops.max_filter


class TopHat(_Windowed):
    """A step that subtracts the background, and keeps bright details smaller than the window.

    Alpha stays as it is.

    Parameters
    ----------
    size, footprint
        These mean the same as in `Median`.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.TopHat(3)(np.array([[100, 100, 900, 100, 100]], np.uint16)).tolist()
    [[0, 0, 800, 0, 0]]
    """

    flag = Flag(
        "--top-hat",
        "Subtract the background, and keep the bright details that are smaller than the window.",
        metavar="WINDOW",
    )
    _function = imgops.white_tophat
    _passes, topic = 2, "data"
    keeps_levels = False

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        result = super().__call__(picture)
        if has_alpha(picture) and isinstance(result, Image.Image):
            result.putalpha(expand_palette(picture).getchannel("A"))  # type: ignore[union-attr]
        elif has_alpha(picture):
            result[..., -1] = picture[..., -1]  # type: ignore[index]
        return result

    def _of_volume(self, volume: Array, alpha: bool) -> Array:
        result = super()._of_volume(volume, alpha)
        if alpha:
            result[..., -1] = volume[..., -1]
        return result


@dataclass(frozen=True)
class HotPixels(BaseStep):
    """A step that replaces hot and dead pixels by their 3×3 median, and leaves all others alone.

    Parameters
    ----------
    threshold : float
        How far a sample may be from its median, in the file's own units.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.HotPixels(50)(np.array([[100, 103, 100, 9000, 100]], np.uint16)).tolist()
    [[100, 103, 100, 100, 100]]
    """

    threshold: float

    flag = Flag(
        "--hot-pixels",
        "Replace each sample that differs from its 3 by 3 median by more than THRESHOLD.",
        metavar="THRESHOLD",
        type=float,
    )
    topic = "data"

    def __post_init__(self) -> None:
        arguments.number("the threshold", self.threshold, 0)

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        result = imgops.median_filter(picture, 3, threshold=self.threshold, nan="omit")
        return no_data.with_nan_of(picture, result)
