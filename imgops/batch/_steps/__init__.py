"""The steps that scale a picture, or its values."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final, get_args, overload

import numpy as np
from PIL import Image

import imgops
from imgops._core import arguments
from imgops._core.pictures import Picture as SameKind
from imgops.batch._document.pictures import (
    Picture,
    Size,
    alpha_option,
    has_alpha,
    join_alpha,
    size_of,
    split_alpha,
)
from imgops.batch._options import require_choice
from imgops.batch._steps.effect import Effect, rescale
from imgops.batch._steps.framing import Trim
from imgops.batch._steps.geometry import Fit, Geometry, Gravity
from imgops.resample._weights import FILTERS, FilterName
from imgops.resample.kernels.weights import support

DEFAULT_FIT: Final = "inside"
DEFAULT_FILTER: Final = "lanczos"


class Resize:
    """A step that resizes a picture, weighting its colours by any alpha.

    Parameters
    ----------
    geometry : str
        "800x600", "800x", "x600" or "50%". As in ImageMagick, it may end in >, <, ! or ^.
    fit : {"inside", "cover", "exact", "crop"}, default "inside"
        How to meet a width and a height: fit within them, cover them, stretch to them, or cover
        them and crop the rest.
    enlarge : bool, default False
        Let "inside" enlarge a smaller picture.
    filter : str, default "lanczos"
        A name that `imgops.resize` takes. The nearest filters keep a palette's indices.
    linear : bool, default False
        Resize in linear light.
    gravity : str, default "center"
        The part that "crop" keeps: "north", "southeast" and so on.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> batch.Resize("400x")(Image.new("RGB", (1600, 1200))).size
    (400, 300)
    """

    _trim: Trim | None = None

    def __init__(
        self,
        geometry: str,
        *,
        fit: Fit = DEFAULT_FIT,
        enlarge: bool = False,
        filter: FilterName = DEFAULT_FILTER,
        linear: bool = False,
        gravity: Gravity = "center",
    ) -> None:
        require_choice("gravity", gravity, get_args(Gravity))
        require_choice("fit", fit, get_args(Fit))
        require_choice("filter", filter, get_args(FilterName))
        self._geometry = Geometry.parse(geometry, fit, enlarge)
        self._filter = filter
        self._linear = linear
        if fit == "crop":
            self._trim = Trim(f"{self._geometry.width}x{self._geometry.height}", gravity=gravity)

    def __call__(self, picture: SameKind) -> SameKind:
        size = self._geometry.size_for(size_of(picture))
        if size != size_of(picture):
            alpha = alpha_option(picture)
            picture = imgops.resize(picture, size, self._filter, alpha=alpha, linear=self._linear)
        return self._trim(picture) if self._trim else picture

    @property
    def _effect(self) -> Effect:
        if self._trim:
            cover = copy.copy(self)
            cover._trim = None
            return Effect(parts=(cover, self._trim))
        # Decoding at reduced size averages stored values, which only a smooth filter hides.
        is_smooth = support(FILTERS[self._filter]) >= 1 and not self._linear
        smooth_filter = self._filter if is_smooth else None
        return Effect(
            self._geometry.size_for, rescale, keeps_palette=True, smooth_filter=smooth_filter
        )


class Widths:
    """A step that branches: the steps after it run once for each width, from one decode.

    It never enlarges. Widths past the picture's give one output, at the picture's width.

    Parameters
    ----------
    widths : iterable of int
    filter, linear
        As for `Resize`.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> Image.new("RGB", (800, 600)).save("photo.jpg")
    >>> results = batch.run("photo.jpg", "site", [batch.Widths([320, 1280, 2560])])
    >>> [result.output.name for result in results]
    ['photo-320.jpg', 'photo-800.jpg']
    """

    def __init__(
        self, widths: Iterable[int], *, filter: FilterName = DEFAULT_FILTER, linear: bool = False
    ) -> None:
        require_choice("filter", filter, get_args(FilterName))
        self._widths = tuple(arguments.integer("a width", each, 1, 2**31 - 1) for each in widths)
        if not self._widths:
            raise ValueError("give at least one width")
        self._filter, self._linear = filter, linear

    def __call__(self, picture: Picture) -> Picture:
        raise ValueError("Widths gives several pictures, so it works only as a step of a job")

    def _at_width(self, width: int) -> Resize:
        return Resize(f"{width}x", filter=self._filter, linear=self._linear)

    @property
    def _effect(self) -> Effect:
        return Effect(at_width=self._at_width, widths=self._widths)


@dataclass(frozen=True)
class Bin:
    """A step that replaces each whole block of pixels by its mean, and drops any remainder.

    Parameters
    ----------
    factor : int, default 2
        The side of a block. The size of a pixel, where a file states it, grows by as much.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Bin(2)(np.array([[1, 3, 9], [5, 7, 9]], np.uint16)).tolist()
    [[4]]
    """

    factor: int = 2

    def __post_init__(self) -> None:
        arguments.integer("factor", self.factor, 1, 1024)

    def __call__(self, picture: SameKind) -> SameKind:
        size: Size = self._size_for(size_of(picture))
        if not has_alpha(picture):
            return imgops.downsample(picture, self.factor)
        width, height = self._covered(size)  # hidden colours must not count
        return imgops.resize(
            picture, size, "box", box=(0, 0, width, height), alpha=alpha_option(picture)
        )

    def _size_for(self, size: Size) -> Size:
        if min(size) < self.factor:
            raise ValueError(f"its {size[0]}x{size[1]} pixels do not fill a bin of {self.factor}")
        return size[0] // self.factor, size[1] // self.factor

    def _covered(self, size: Size) -> Size:
        return size[0] * self.factor, size[1] * self.factor

    @property
    def _effect(self) -> Effect:
        return Effect(
            self._size_for, lambda metadata, _, new: rescale(metadata, self._covered(new), new)
        )


@dataclass(frozen=True)
class Upsample:
    factor: int

    def __call__(self, picture: Picture) -> Picture:
        return imgops.upsample(picture, self.factor)

    def _size_for(self, size: Size) -> Size:
        return size[0] * self.factor, size[1] * self.factor

    @property
    def _effect(self) -> Effect:
        return Effect(self._size_for, rescale, keeps_palette=True)


class Multiply:
    """A step that multiplies a picture's colours. Alpha is multiplied only by the factor's alpha.

    Parameters
    ----------
    factor : float, Image or array
        A number, or a picture of the same size. An 8-bit or 16-bit picture counts as a fraction of
        its range.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> batch.Multiply(1.5)(Image.new("RGBA", (2, 2), (10, 100, 200, 128))).getpixel((0, 0))
    (15, 150, 255, 128)
    """

    _effect = Effect()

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
