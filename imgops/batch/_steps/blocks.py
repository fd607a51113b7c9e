"""The steps that turn blocks of pixels into one, or one pixel into a block."""

from dataclasses import dataclass

import imgops
from imgops._core import arguments
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import AnyPicture, Size, alpha_option, has_alpha, size_of
from imgops.batch._steps.base import BaseStep, Flag


@dataclass(frozen=True)
class Bin(BaseStep):
    """A step that replaces each whole block of pixels by its mean, and drops any remainder.

    Parameters
    ----------
    factor : int, default 2
        The side of a block, in pixels. If a file states the size of a pixel, that grows as much.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Bin(2)(np.array([[1, 3, 9], [5, 7, 9]], np.uint16)).tolist()
    [[4]]
    """

    factor: int = 2

    flag = Flag("--bin", "Replace each N by N block of pixels by its mean.", metavar="N", type=int)

    def __post_init__(self) -> None:
        arguments.integer("the factor", self.factor, 1, 1024)

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        size: Size = self.size_for(size_of(picture))
        if not has_alpha(picture):
            return imgops.downsample(picture, self.factor, nan="omit")
        width, height = self._covered(size)  # hidden colours must not count
        return imgops.resize(
            picture, size, "box", box=(0, 0, width, height), alpha=alpha_option(picture), nan="omit"
        )

    def size_for(self, size: Size) -> Size:
        if min(size) < self.factor:
            raise ValueError(f"its {size[0]}x{size[1]} pixels do not fill a bin of {self.factor}")
        return size[0] // self.factor, size[1] // self.factor

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        return super().follow(metadata, self._covered(new), new)

    def _covered(self, size: Size) -> Size:
        return size[0] * self.factor, size[1] * self.factor


@dataclass(frozen=True)
class Upsample(BaseStep):
    """A step that repeats each pixel across and down. It keeps a palette's indices.

    Parameters
    ----------
    factor : int, default 2
        How many times each pixel is repeated each way.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Upsample(2)(np.array([[1, 2]], np.uint16)).tolist()
    [[1, 1, 2, 2], [1, 1, 2, 2]]
    """

    factor: int = 2

    flag = Flag("--upsample", "Repeat each pixel N times across and down.", metavar="N", type=int)
    keeps_palette = True

    def __post_init__(self) -> None:
        arguments.integer("the factor", self.factor, 1)

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        return imgops.upsample(picture, self.factor)

    def size_for(self, size: Size) -> Size:
        return size[0] * self.factor, size[1] * self.factor
