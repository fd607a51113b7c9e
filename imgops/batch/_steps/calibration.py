"""The steps that correct a sensor's picture by a dark frame and a flat field."""

import argparse
import os
from abc import abstractmethod
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from PIL import Image

import imgops
from imgops._core import arguments
from imgops._core.kernels import watch
from imgops.batch._document import Document, Notify
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import (
    Array,
    Picture,
    join_alpha,
    size_of,
    split_alpha,
    turn_upright,
)
from imgops.batch._options import PathLike
from imgops.batch._read import read_planes
from imgops.batch._steps import no_data
from imgops.batch._steps.base import Context, DocumentStep, Flag, sample_types_explained


class _Correction(DocumentStep):
    """Its reference is (H, W, planes), with one plane or one for each channel."""

    topic = "data"
    _name: ClassVar[str]

    def __init__(self, reference: PathLike | Picture) -> None:
        self._follows_turns = isinstance(reference, (str, os.PathLike))
        if isinstance(reference, (str, os.PathLike)):
            planes = read_planes(reference)
        elif isinstance(reference, (Image.Image, np.ndarray)) and getattr(reference, "ndim", 2) in (
            2,
            3,
        ):
            planes, _ = split_alpha(reference)
        else:
            raise TypeError(arguments.refusal(self._name, "a path or a picture", reference))
        if planes.dtype.kind not in "iuf" or not planes.size:
            raise ValueError(f"{self._name} must hold integers or floats")
        # Grey is often saved as RGB, and should still apply to grey pictures.
        is_grey = planes.shape[2] == 3 and (planes == planes[..., :1]).all()
        self._planes: Array = planes[..., :1].copy() if is_grey else planes

    @abstractmethod
    def _prepared(self, planes: Array, dtype: np.dtype[Any]) -> tuple[Array, Array | None]:
        """Return the operand for pictures of this type, and any places that have no result."""

    @abstractmethod
    def _corrected(self, colours: Array, operand: Array) -> Array: ...

    def process(self, document: Document, context: Context) -> Document:
        frames, channels = document.frames, document.channels()
        count = max(channels) + 1

        def corrected(index: int) -> Frame:
            watch.check()
            if (frame := frames[index]).auxiliary and not channels[index]:
                return frame
            with sample_types_explained():
                return self._of_frame(frame, channels[index], count, context.notify)

        return replace(document, frames=frames.derived(len(frames), corrected))

    def _of_frame(self, frame: Frame, channel: int, count: int, notify: Notify) -> Frame:
        colours, alpha = split_alpha(frame.picture)
        planes, count = self._planes.shape[2], count if count > 1 else colours.shape[2]
        if planes not in (1, count):
            needed = "one" if count == 1 else f"one, or one for each of its {count} channels"
            raise ValueError(f"{self._name} has {planes} planes, and this picture needs {needed}")
        first, last = (channel, channel + colours.shape[2]) if planes > 1 else (0, 1)
        turn = frame.metadata.reshaping.orientation if self._follows_turns else 1
        operand, dead = _operand(self, first, last, turn, colours.dtype)
        if operand.ndim and size_of(operand) != size_of(colours):
            sizes = (*size_of(operand), *size_of(colours))
            raise ValueError("{} is {}x{}, but the picture is {}x{}".format(self._name, *sizes))
        result, value = self._corrected(colours, operand), frame.metadata.no_data
        if dead is not None:
            mark = value if value is not None else "NaN" if result.dtype.kind == "f" else 0
            notify(f"{self._name} has samples that are 0 or not finite: the result is {mark} there")
        result = no_data.carried(colours, result, value, dead)
        metadata = replace(frame.metadata, has_new_levels=True)
        return replace(frame, picture=join_alpha(result, alpha, frame.picture), metadata=metadata)

    def _turned(self, first: int, last: int, orientation: int) -> Array:
        return np.ascontiguousarray(turn_upright(self._planes[..., first:last], orientation))


@lru_cache(maxsize=16)
def _operand(
    step: _Correction, first: int, last: int, orientation: int, dtype: np.dtype[Any]
) -> tuple[Array, Array | None]:
    return step._prepared(step._turned(first, last, orientation), dtype)


class Subtract(_Correction):
    """A step that subtracts a dark frame or a number. Integers stop at the least of their type.

    Alpha stays as it is.

    Parameters
    ----------
    dark : float, path, Image or array
        What to subtract, in the picture's own units. A dark frame has the picture's size, and one
        plane or one for each channel. A file is taken as it is stored, and turned as each picture
        was.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Subtract(100)(np.array([[90, 350]], np.uint16)).tolist()
    [[0, 250]]
    """

    flag = Flag("--subtract", "Subtract a dark frame, or a number.", metavar="FILE|NUMBER")
    _name = "the dark frame"

    def __init__(self, dark: float | PathLike | Picture) -> None:
        self._is_number = not isinstance(dark, (str, os.PathLike, Image.Image, np.ndarray))
        if self._is_number:
            dark = np.full((1, 1), arguments.number("the number to subtract", dark))
        super().__init__(dark)  # type: ignore[arg-type]

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        try:
            number = float(value)
        except ValueError:
            return cls(value)
        return cls(number)

    def _prepared(self, planes: Array, dtype: np.dtype[Any]) -> tuple[Array, None]:
        with np.errstate(invalid="ignore", over="ignore"):
            alike = planes.astype(dtype)
        is_alike = dtype.kind in "uf" and np.array_equal(alike, planes, equal_nan=True)
        operand = alike if is_alike else planes.astype(np.float64)
        return operand.reshape(()) if self._is_number else operand, None

    def _corrected(self, colours: Array, operand: Array) -> Array:
        result: Array
        with np.errstate(invalid="ignore", over="ignore"):
            if operand.dtype != colours.dtype:
                result = imgops.multiply(colours, 1, dtype=np.float64)
                result -= operand
                return imgops.multiply(result, 1, dtype=colours.dtype)
            if colours.dtype.kind == "f":
                return np.asarray(colours - operand)
        result = np.maximum(colours, operand)
        result -= operand
        return result


class Divide(_Correction):
    """A step that divides by a flat field, whose planes are each scaled to a mean of 1.

    Where the flat field is 0, a float becomes NaN and an integer 0. Alpha stays as it is.

    Parameters
    ----------
    flat : path, Image or array
        A picture of an evenly lit field, with its own dark frame already subtracted. Its size and
        planes are as for `Subtract`.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Divide(np.array([[1.0, 3.0]]))(np.array([[50, 150]], np.uint16)).tolist()
    [[100, 100]]
    """

    flag = Flag("--divide", "Divide by a flat field, scaled to a mean of 1.", metavar="FILE")
    _name = "the flat field"

    def __init__(self, flat: PathLike | Picture) -> None:
        super().__init__(flat)
        if not (_means(self._planes) > 0).all():
            raise ValueError("each plane of the flat field must have a mean above 0")

    def _prepared(self, planes: Array, dtype: np.dtype[Any]) -> tuple[Array, Array | None]:
        dead = ~np.isfinite(planes) | (planes == 0)
        gains = np.divide(_means(planes), planes, out=np.full(planes.shape, np.nan), where=~dead)
        is_narrow = dtype in (np.float16, np.float32)
        return gains.astype(np.float32) if is_narrow else gains, dead if dead.any() else None

    def _corrected(self, colours: Array, operand: Array) -> Array:
        return imgops.multiply(colours, operand)


def _means(planes: Array) -> Array:
    is_finite = np.isfinite(planes)
    totals = planes.sum(axis=(0, 1), dtype=np.float64, where=is_finite)
    return np.asarray(totals / is_finite.sum(axis=(0, 1)).clip(1))
