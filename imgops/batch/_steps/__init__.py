"""The steps that take more than one call of an imgops function."""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from PIL import Image

import imgops
from imgops.batch._geometry import FITS, Geometry
from imgops.batch._options import require_choice
from imgops.batch._pictures import Picture, Size, has_alpha, join_alpha, size_of, split_alpha

# Decoding at reduced size averages stored values, which only a smooth filter hides.
_SMOOTH_FILTERS = ("bilinear", "hamming", "bicubic", "lanczos", "mks2013", "mks2021")
FILTERS = ("nearest", "nearest_floor", "box", *_SMOOTH_FILTERS)


class Resize:
    """A step that resizes to a geometry such as "800x600", "800x", "x600" or "50%"."""

    def __init__(
        self,
        geometry: str,
        *,
        fit: str = "inside",
        enlarge: bool = False,
        filter: str = "lanczos",
        linear: bool = False,
    ) -> None:
        require_choice("fit", fit, FITS)
        require_choice("filter", filter, FILTERS)
        self._geometry = Geometry.parse(geometry, fit, enlarge)
        self._filter = filter
        self._linear = linear

    def __call__(self, picture: Picture) -> Picture:
        size = self._size_for(size_of(picture))
        if size == size_of(picture):
            return picture
        if isinstance(picture, Image.Image):
            return imgops.resize(picture, size, self._filter, linear=self._linear)
        alpha = has_alpha(picture)
        return imgops.resize(picture, size, self._filter, alpha=alpha, linear=self._linear)

    def _size_for(self, size: Size) -> Size:
        return self._geometry.size_for(size)

    @property
    def _hides_reduced_decode(self) -> bool:
        return self._filter in _SMOOTH_FILTERS and not self._linear


@dataclass(frozen=True)
class Upsample:
    factor: int

    def __call__(self, picture: Picture) -> Picture:
        return cast(Picture, imgops.upsample(cast(Any, picture), self.factor))

    def _size_for(self, size: Size) -> Size:
        return size[0] * self.factor, size[1] * self.factor


class Multiply:
    """A step that multiplies by a number, or by a picture of the same size.

    An 8-bit or 16-bit picture counts as a fraction of its range. Alpha is multiplied only by
    the factor's alpha.
    """

    def __init__(self, factor: float | Picture) -> None:
        self._number: float | None = None
        if isinstance(factor, (Image.Image, np.ndarray)):
            colours, self._alpha = split_alpha(factor)
            # Grey masks are often saved as RGB, and should still apply to grey pictures.
            is_grey = (colours == colours[..., :1]).all()
            self._colours = np.ascontiguousarray(colours[..., :1] if is_grey else colours)
        elif math.isfinite(factor):
            self._number = factor
        else:
            raise ValueError(f"the factor must be a finite number, not {factor}")

    def __call__(self, picture: Picture) -> Picture:
        if self._number is None:
            return self._times_picture(picture)
        if isinstance(picture, Image.Image):
            return imgops.multiply(picture, self._number)
        if has_alpha(picture):
            return imgops.multiply(picture, [self._number] * (picture.shape[2] - 1) + [1])
        return imgops.multiply(picture, self._number)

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
