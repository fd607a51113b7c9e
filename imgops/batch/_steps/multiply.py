"""The step that multiplies by a number or by a picture."""

import argparse
from dataclasses import replace
from typing import Self, overload

import numpy as np
from PIL import Image

import imgops
from imgops._core import arguments
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Picture,
    Size,
    has_alpha,
    join_alpha,
    size_of,
    split_alpha,
)
from imgops.batch._read import read_frame
from imgops.batch._steps.base import BaseStep, Flag
from imgops.batch._steps.depth import in_full_range


class Multiply(BaseStep):
    """A step that multiplies a picture's colours. Alpha is multiplied only by the factor's alpha.

    Parameters
    ----------
    factor : float, Image or array
        What to multiply by: a number, or a picture of the same size. In an 8-bit or 16-bit
        picture, black counts as 0 and white as 1.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> batch.Multiply(1.5)(Image.new("RGBA", (2, 2), (10, 100, 200, 128))).getpixel((0, 0))
    (15, 150, 255, 128)
    """

    flag = Flag(
        "--multiply",
        "Multiply the colours by a number, or by a picture of the same size.",
        metavar="NUMBER|FILE",
    )
    keeps_levels = False

    def __init__(self, factor: float | Picture) -> None:
        self._number: float | None = None
        if isinstance(factor, (Image.Image, np.ndarray)):
            colours, self._alpha = split_alpha(factor)
            # Grey masks are often saved as RGB, and should still apply to grey pictures.
            is_grey = (colours == colours[..., :1]).all()
            self._colours = np.ascontiguousarray(colours[..., :1] if is_grey else colours)
        else:
            arguments.number("the factor", factor)
            self._number = factor

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        try:
            number = float(value)
        except ValueError:
            return cls(in_full_range(read_frame(value, given.max_pixels)).picture)
        return cls(number)

    @overload
    def __call__(self, picture: Image.Image) -> Image.Image: ...

    @overload
    def __call__(self, picture: Picture) -> Picture: ...

    def __call__(self, picture: Picture) -> Picture:
        if self._number is None:
            return self._times_picture(picture)
        if not isinstance(picture, Image.Image) and has_alpha(picture):
            return imgops.multiply(picture, [self._number] * (picture.shape[2] - 1) + [1])
        return imgops.multiply(picture, self._number)

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        """12 bits times 16 fill the type, and then count as 16 bits."""
        bits = metadata.significant_bits
        fills_type = bits and self._number and self._number >= 2 ** (16 - bits)
        return replace(metadata, significant_bits=None) if fills_type else metadata

    def _times_picture(self, picture: Picture) -> Picture:
        if size_of(picture) != size_of(self._colours):
            sizes = (*size_of(picture), *size_of(self._colours))
            raise ValueError("cannot multiply a {}x{} picture by a {}x{} one".format(*sizes))
        colours, alpha = split_alpha(picture)
        if self._colours.shape[2] not in (1, colours.shape[2]):
            raise ValueError(
                f"cannot multiply a picture of {colours.shape[2]} colour channels "
                f"by one of {self._colours.shape[2]}"
            )
        if alpha is not None and self._alpha is not None:
            alpha = imgops.multiply(alpha, self._alpha)
        return join_alpha(imgops.multiply(colours, self._colours), alpha, like=picture)
