"""The steps with a window that may have a depth."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from PIL import Image

import imgops
from imgops._core.pictures import Picture as SameKind
from imgops.batch._document.pictures import Array, expand_palette, has_alpha
from imgops.batch._steps.effect import Depth, Effect
from imgops.rank._footprints import ShapeName


@dataclass(frozen=True)
class _Windowed:
    size: int | tuple[int, ...] = 3
    _: KW_ONLY
    footprint: ShapeName = "box"

    _function: ClassVar[Callable[..., Any]]
    _passes: ClassVar[int] = 1

    def __post_init__(self) -> None:
        """A bad argument is refused once, not for each file."""
        if self._depth:
            self._of_volume(np.empty((0, 0, 0, 1), np.uint16), False)
        else:
            self(np.empty((0, 0), np.uint16))

    def __call__(self, picture: SameKind) -> SameKind:
        if self._depth > 1:
            raise ValueError("a window with a depth needs a stack: use it as a step of a job")
        size = self.size[:2] if isinstance(self.size, (tuple, list)) else self.size
        return self._of_picture(picture, size)

    @property
    def _depth(self) -> int:
        has_depth = isinstance(self.size, (tuple, list)) and len(self.size) > 2
        return self.size[2] if has_depth else 0  # type: ignore[index]

    def _of_picture(self, picture: SameKind, size: Any) -> SameKind:
        result: SameKind = type(self)._function(picture, size, footprint=self.footprint)
        return result

    def _of_volume(self, volume: Array, alpha: bool) -> Array:
        function = type(self)._function
        result: Array = function(volume, self.size, footprint=self.footprint, layout="DHWC")
        return result

    @property
    def _effect(self) -> Effect:
        reach = self._depth // 2 * self._passes
        return Effect(depth=Depth(reach, self._of_volume) if reach else None)


class Median(_Windowed):
    """A step that takes the median of each window.

    Parameters
    ----------
    size : int, (width, height) or (width, height, depth), default 3
        One number is a square. A depth runs along a stack's Z axis, else T, else its pages.
    footprint : {"box", "cross", "disk"}, default "box"

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Median((3, 1))(np.array([[10, 60000, 12]], np.uint16)).tolist()
    [[10, 12, 12]]
    """

    _function = imgops.median_filter


class Min(_Windowed):
    """A step that takes the least value of each window.

    Parameters
    ----------
    size, footprint
        As for `Median`.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Min()(np.array([[5, 5, 5, 1]], np.uint16)).tolist()
    [[5, 5, 1, 1]]
    """

    _function = imgops.min_filter


class Max(_Windowed):
    """A step that takes the greatest value of each window.

    Parameters
    ----------
    size, footprint
        As for `Median`.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Max()(np.array([[1, 1, 1, 5]], np.uint16)).tolist()
    [[1, 1, 5, 5]]
    """

    _function = imgops.max_filter


class TopHat(_Windowed):
    """A step that subtracts the background: all that the window fits into. Alpha stays as it is.

    Parameters
    ----------
    size, footprint
        As for `Median`.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.TopHat(3)(np.array([[100, 100, 900, 100, 100]], np.uint16)).tolist()
    [[0, 0, 800, 0, 0]]
    """

    _function = imgops.white_tophat
    _passes = 2

    def _of_picture(self, picture: SameKind, size: Any) -> SameKind:
        result = super()._of_picture(picture, size)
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
