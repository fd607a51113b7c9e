"""The steps that blur and sharpen."""

import argparse
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

import imgops
from imgops._core import arguments
from imgops.batch._document import Document
from imgops.batch._document.pictures import AnyPicture, Array, alpha_option
from imgops.batch._steps import no_data, stacks
from imgops.batch._steps.base import BaseStep, Context, Flag, numbers
from imgops.batch._steps.linear import LINEAR, require_srgb
from imgops.convolve import _arguments as blur_arguments


@dataclass(frozen=True)
class Blur(BaseStep):
    """A step that blurs a picture with a Gaussian, weighting its colours by any alpha.

    Parameters
    ----------
    sigma : float, (across, down) or (across, down, depth)
        The standard deviation of the Gaussian, in pixels. It may be up to 250. A depth is as in
        `Median`.
    linear : bool, default False
        Whether to blur in linear light.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Blur(0.5)(np.array([[0, 0, 1000, 0, 0]], np.uint16)).tolist()
    [[0, 106, 787, 106, 0]]
    """

    sigma: float | tuple[float, ...]
    _: KW_ONLY
    linear: bool = False

    flag = Flag(
        "--blur",
        "Blur with a Gaussian whose standard deviation is SIGMA pixels. Give WxH or WxHxD for one"
        " on each axis.",
        metavar="SIGMA",
    )
    modifiers = (LINEAR,)

    def __post_init__(self) -> None:
        flat: Any = self.sigma
        if isinstance(flat, (tuple, list)) and len(flat) == 3:
            blur_arguments.sigmas(flat[2], None)
            flat = flat[:2]
        blur_arguments.sigmas(flat, None)
        arguments.flag("linear", self.linear)

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        sigmas = numbers(value, "[xX×]", "1.5, 2x1 or 2x2x1", counts=(1, 2, 3))
        return cls(sigmas if len(sigmas) > 1 else sigmas[0], linear=given.linear)

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        stacks.require_flat(not self._reach)
        require_srgb(picture, self.linear)
        blurred: AnyPicture = self._blurred(picture, self._sigmas[:2], alpha_option(picture), None)
        return blurred

    def process(self, document: Document, context: Context) -> Document:
        if not self._reach:
            return super().process(document, context)
        require_srgb(document.frames[0].picture, self.linear)

        def of_volume(volume: Array, alpha: bool) -> Any:
            return self._blurred(volume, self._sigmas, alpha, "DHWC")

        return stacks.filtered(document, self._reach, of_volume, self.linear)

    def _blurred(self, picture: Any, sigmas: Any, alpha: bool | None, layout: Any) -> Any:
        options: Any = {"alpha": alpha, "linear": self.linear, "nan": "omit", "layout": layout}
        return no_data.with_nan_of(picture, imgops.gaussian_filter(picture, sigmas, **options))

    @cached_property
    def _sigmas(self) -> tuple[float, ...]:
        sigmas = np.ravel(self.sigma).tolist()
        return (*sigmas * (2 if len(sigmas) == 1 else 1), 0)[:3]

    @property
    def _reach(self) -> int:
        """In planes."""
        return int(4 * self._sigmas[2] + 0.5)


@dataclass(frozen=True)
class Sharpen(BaseStep):
    """A step that sharpens a picture's colours by an unsharp mask, and leaves alpha alone.

    Parameters
    ----------
    sigma : float or (across, down), default 1.0
        The size of the details to bring out, in pixels.
    amount : float, default 1.0
        How strongly to sharpen. 1 doubles the details.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Sharpen(1, 0.5)(np.array([[100, 100, 200, 200]], np.uint16)).tolist()
    [[97, 85, 215, 203]]
    """

    sigma: float | tuple[float, float] = 1.0
    amount: float = 1.0

    flag = Flag(
        "--sharpen",
        "Sharpen details of about SIGMA pixels, with an unsharp mask. AMOUNT is 1 by default.",
        metavar="SIGMA[,AMOUNT]",
    )

    def __post_init__(self) -> None:
        blur_arguments.sigmas(self.sigma, None)
        blur_arguments.amount(self.amount)

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        try:
            sigma, *amount = map(float, value.split(",", 1))
        except ValueError:
            raise ValueError(f"give SIGMA or SIGMA,AMOUNT, as in 1,0.5, not {value!r}") from None
        if not sigma:
            raise ValueError(f"the sigma in {value!r} is 0: write a decimal point, as in 0.6")
        return cls(sigma, *amount)

    def __call__(self, picture: AnyPicture) -> AnyPicture:
        alpha = alpha_option(picture)
        if not (isinstance(picture, np.ndarray) and no_data.has_nan(picture)):
            return imgops.sharpen(picture, self.sigma, self.amount, alpha=alpha)
        blurred = imgops.gaussian_filter(picture, self.sigma, alpha=alpha, dtype="f8", nan="omit")
        with np.errstate(invalid="ignore", over="ignore"):
            sharp = (picture + self.amount * (picture - blurred)).astype(picture.dtype)
        if alpha:
            sharp[..., -1] = picture[..., -1]
        return np.where(np.isfinite(sharp), sharp, picture)
