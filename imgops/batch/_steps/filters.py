"""The steps that blur and sharpen."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

import imgops
from imgops._core.pictures import Picture as SameKind
from imgops.batch._document.pictures import alpha_option
from imgops.batch._steps.effect import Effect

_NO_PIXELS = np.empty((0, 0), np.uint16)  # on which a bad argument is refused once, not per file


@dataclass(frozen=True)
class Blur:
    """A step that blurs a picture with a Gaussian, weighting its colours by any alpha.

    Parameters
    ----------
    sigma : float or (across, down)
        The standard deviation in pixels, up to 250.
    linear : bool, default False
        Blur in linear light.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Blur(0.5)(np.array([[0, 0, 1000, 0, 0]], np.uint16)).tolist()
    [[0, 106, 787, 106, 0]]
    """

    sigma: float | tuple[float, float]
    _: KW_ONLY
    linear: bool = False

    _effect = Effect()

    def __post_init__(self) -> None:
        self(_NO_PIXELS)

    def __call__(self, picture: SameKind) -> SameKind:
        alpha = alpha_option(picture)
        return imgops.gaussian_filter(picture, self.sigma, alpha=alpha, linear=self.linear)


@dataclass(frozen=True)
class Sharpen:
    """A step that sharpens a picture's colours by an unsharp mask, and leaves alpha alone.

    Parameters
    ----------
    sigma : float or (across, down), default 1.0
        The size in pixels of the details to bring out.
    amount : float, default 1.0
        How much of them to add.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Sharpen(1, 0.5)(np.array([[100, 100, 200, 200]], np.uint16)).tolist()
    [[97, 85, 215, 203]]
    """

    sigma: float | tuple[float, float] = 1.0
    amount: float = 1.0

    _effect = Effect()

    def __post_init__(self) -> None:
        self(_NO_PIXELS)

    def __call__(self, picture: SameKind) -> SameKind:
        return imgops.sharpen(picture, self.sigma, self.amount, alpha=alpha_option(picture))
