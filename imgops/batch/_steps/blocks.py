"""The steps that turn blocks of pixels into one, or one pixel into a block."""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

import imgops
from imgops._core import arguments
from imgops.batch._document import Document
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    AnyPicture,
    Array,
    Size,
    alpha_option,
    size_of,
)
from imgops.batch._steps import stacks
from imgops.batch._steps.base import BaseStep, Context, Flag

_LARGEST_BLOCK = 1 << 20


@dataclass(frozen=True)
class Bin(BaseStep):
    """A step that replaces each whole block of pixels by its mean, and drops any remainder.

    Parameters
    ----------
    factor : int, (width, height) or (width, height, depth), default 2
        The size of a block, in pixels. One number gives a square, and a depth is as in `Median`.
        If a file states the size of a pixel or the spacing of its planes, that grows as much.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Bin(2)(np.array([[1, 3, 9], [5, 7, 9]], np.uint16)).tolist()
    [[4]]
    """

    factor: int | tuple[int, ...] = 2

    flag = Flag("--bin", "Replace each block of pixels by its mean.", metavar="WINDOW")
    topic = "data"

    def __post_init__(self) -> None:
        if math.prod(self._sides) > _LARGEST_BLOCK:
            raise ValueError(f"a block can have at most {_LARGEST_BLOCK:,} pixels")

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        return cls(stacks.window_in(value))

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        stacks.require_flat(self._sides[2] == 1)
        self.size_for(size_of(picture))
        return imgops.downsample(picture, self._sides[:2], alpha=alpha_option(picture), nan="omit")

    def process(self, document: Document, context: Context) -> Document:
        if self._sides[2] == 1:
            return super().process(document, context)
        old = size_of(document.frames[0].picture)
        new = self.size_for(old)
        binned = stacks.pooled(document, self._sides[2], self._of_planes)
        return binned.map(lambda each: replace(each, metadata=self.follow(each.metadata, old, new)))

    def _of_planes(self, planes: Iterator[Array], count: int, alpha: bool) -> Array:
        """With their rows interleaved, a block is flat, and is rounded only once."""
        rows = np.stack(list(planes), axis=1)
        factor = self._sides[0], self._sides[1] * count
        return imgops.downsample(rows.reshape(-1, *rows.shape[2:]), factor, alpha=alpha, nan="omit")

    def size_for(self, size: Size) -> Size:
        (width, height), (across, down, _) = size, self._sides
        if width < across or height < down:
            raise ValueError(f"its {width}x{height} pixels do not fill a bin of {across}x{down}")
        return width // across, height // down

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        covered = new[0] * self._sides[0], new[1] * self._sides[1]
        return super().follow(metadata, covered, new)

    @cached_property
    def _sides(self) -> tuple[int, int, int]:
        return stacks.sides_of(self.factor, "the factor", 1024)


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
    topic, keeps_palette = "shape", True

    def __post_init__(self) -> None:
        arguments.integer("the factor", self.factor, 1)

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        return imgops.upsample(picture, self.factor)

    def size_for(self, size: Size) -> Size:
        return size[0] * self.factor, size[1] * self.factor
