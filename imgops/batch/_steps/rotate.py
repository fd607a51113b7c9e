"""The step that turns a picture by any angle."""

import argparse
import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self, get_args

import numpy as np

import imgops
from imgops._core import arguments
from imgops.batch._document.frames import Frame
from imgops.batch._document.metadata import OBLONG_PIXELS, Affine
from imgops.batch._document.pictures import Array, Picture, Size, size_of
from imgops.batch._steps import no_data
from imgops.batch._steps.base import BaseStep, Context, DocumentStep, Flag, sample_types_explained
from imgops.batch._steps.canvas import Canvas
from imgops.batch._steps.framing import Turn
from imgops.batch._steps.resize import FILTER
from imgops.resample._warps import WarpFilter

_ORIENTATIONS: dict[float, int] = {0: 1, 90: 6, 180: 3, 270: 8}


@dataclass(frozen=True)
class Rotate(DocumentStep):
    """A step that turns a picture clockwise.

    Quarter turns only move pixels. Any other angle keeps the size, and fills the corners with the
    job's `background`.

    Parameters
    ----------
    degrees : float
        The angle of the turn.
    filter : {"nearest", "bilinear", "bicubic"}, default "bicubic"
        How a value is found between pixels. "nearest" suits masks and labels.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Rotate(90)(np.array([[1, 2], [3, 4]], np.uint16)).tolist()
    [[3, 1], [4, 2]]
    """

    degrees: float
    _: KW_ONLY
    filter: WarpFilter = "bicubic"

    flag = Flag(
        "--rotate",
        "Turn clockwise. Except in a quarter turn, the size stays, and --background fills the"
        " corners.",
        metavar="DEGREES",
        type=float,
    )
    modifiers = (FILTER,)
    topic, paints = "shape", True

    def __post_init__(self) -> None:
        arguments.number("the angle", self.degrees)
        arguments.choice("filter", self.filter, get_args(WarpFilter))

    @classmethod
    def from_command(cls, value: float, given: argparse.Namespace) -> Self:
        nearest: Any = given.filter.removesuffix("_floor").replace("box", "nearest")
        return cls(value, filter=nearest if nearest in get_args(WarpFilter) else "bicubic")

    def parts(self) -> tuple[BaseStep, ...]:
        orientation = _ORIENTATIONS.get(self.degrees % 360)
        return (self,) if orientation is None else (Turn(orientation),)

    def __call__(self, picture: Picture) -> Picture:
        (step,) = self.parts()
        return super().__call__(picture) if step is self else step(picture)

    def process_frame(self, frame: Frame, context: Context) -> Frame:
        canvas = Canvas(frame, context, keeps_indices=self.filter == "nearest")
        samples, size, value = canvas.samples, size_of(canvas.samples), frame.metadata.no_data
        # `warp` has pixels' centres at whole numbers, and the metadata their corners.
        matrix = np.reshape(_about_centre(self.degrees, (size[0] - 1, size[1] - 1)), (2, 3))
        warp = partial(imgops.warp, matrix=matrix, alpha=canvas.has_alpha)
        with sample_types_explained():
            if self.filter == "nearest" or (value is None and not no_data.has_nan(samples)):
                turned = warp(samples, filter=self.filter, fill=canvas.fill.tolist())
            else:
                floats, fill = (
                    no_data.as_nan(each, no_data.places(each, value, canvas.has_alpha))
                    for each in (samples, canvas.fill)
                )
                floats = _around_holes(warp, floats, fill)
                turned = no_data.from_nan(floats, samples.dtype, value, canvas.has_alpha)
        if (resolution := frame.metadata.resolution) and resolution.across != resolution.down:
            context.notify(OBLONG_PIXELS)
        metadata = frame.metadata.reframed(False, _about_centre(-self.degrees, size))
        return replace(canvas.frame_of(turned), metadata=metadata)


def _about_centre(degrees: float, size: Size) -> Affine:
    cos, sin = math.cos(math.radians(degrees % 360)), math.sin(math.radians(degrees % 360))
    x, y = size[0] / 2, size[1] / 2
    return cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y


def _around_holes(warp: Any, samples: Array, fill: Array) -> Array:
    """Weigh only the samples that are there, bilinearly. They must have half of the weight."""
    known, is_filled = ~np.isnan(samples), ~np.isnan(fill)
    weights = warp(known.astype(float), fill=is_filled.astype(float).tolist(), alpha=False)
    totals = warp(np.where(known, samples, 0), fill=np.where(is_filled, fill, 0).tolist())
    means = np.full(totals.shape, np.nan)
    np.divide(totals, weights, out=means, where=weights >= 0.5)
    return means
