"""The steps that leave fewer planes: a projection along the depth, and one channel."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

import imgops
from imgops._core import arguments
from imgops.batch._document import Document
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Array, as_held, expand_palette, size_of
from imgops.batch._limits import require_within
from imgops.batch._steps import no_data, stacks
from imgops.batch._steps.base import Context, DocumentStep, Flag

Projection = Literal["max", "min", "mean", "median"]


@dataclass(frozen=True)
class Project(DocumentStep):
    """A step that makes one plane of each stack, along its Z axis, or else T, or else its pages.

    Samples keep their type, so a mean or a median of integers is rounded. NaN does not count.

    Parameters
    ----------
    method : {"max", "min", "mean", "median"}
        What to take of the samples that lie behind each other. Only "median" holds a whole stack
        in memory.

    Examples
    --------
    >>> import numpy as np, tifffile
    >>> from imgops import batch
    >>> tifffile.imwrite("stack.tif", np.array([[[1, 8]], [[5, 2]]], np.uint16))
    >>> _ = batch.run("stack.tif", "flat", [batch.Project("max")])
    >>> batch.read("flat/stack.tif").tolist()
    [[5, 8]]
    """

    method: Projection

    flag = Flag(
        "--project",
        "Make one plane of each stack, along its depth.",
        metavar="|".join(get_args(Projection)),
    )
    topic = "data"

    def __post_init__(self) -> None:
        arguments.choice("the projection", self.method, get_args(Projection))

    def process(self, document: Document, context: Context) -> Document:
        def projected(planes: Iterator[Array], count: int, alpha: bool) -> Array:
            first = next(planes)
            if self.method == "mean":
                return _mean(first, planes, count)
            if self.method == "median":
                width, height = size_of(first)
                require_within(context.max_pixels, count * width * height, "a median would hold")
                return _median(first, planes, count)
            result, extreme = first.copy(), np.fmax if self.method == "max" else np.fmin
            for plane in planes:
                extreme(result, plane, out=result)
            return result

        return stacks.pooled(document, None, projected)


def _mean(first: Array, others: Iterator[Array], count: int) -> Array:
    fits_32_bits = first.dtype.kind == "u" and count * 256**first.itemsize <= 2**32
    total = np.zeros(first.shape, np.uint32 if fits_32_bits else np.float64)
    counts: Array | int = count
    plane: Array | None = first
    with np.errstate(invalid="ignore", over="ignore"):
        while plane is not None:
            if no_data.has_nan(plane):
                counts, plane = counts - np.isnan(plane), np.where(np.isnan(plane), 0, plane)
            total += imgops.multiply(plane, 1, dtype="f8") if plane.itemsize == 8 else plane
            plane = next(others, None)
        return total / counts


def _median(first: Array, others: Iterator[Array], count: int) -> Array:
    volume = np.empty((count, *first.shape), first.dtype)
    volume[0] = first
    for at, plane in enumerate(others, 1):
        volume[at] = plane
    return imgops.stack_median(volume, nan="omit")


@dataclass(frozen=True)
class Channel(DocumentStep):
    """A step that keeps one channel: of a stack's channels, or else of a picture's samples.

    Parameters
    ----------
    number : int
        The first channel is 0. In an RGBA picture, green is 1 and alpha is 3.

    Examples
    --------
    >>> from PIL import Image
    >>> from imgops import batch
    >>> batch.Channel(1)(Image.new("RGB", (2, 2), (10, 20, 30))).getpixel((0, 0))
    20
    """

    number: int

    flag = Flag("--channel", "Keep only this channel. The first is 0.", metavar="N", type=int)
    topic = "data"

    def __post_init__(self) -> None:
        arguments.integer("the channel", self.number, 0)

    def process(self, document: Document, context: Context) -> Document:
        channels, frames = document.channels(), document.frames
        # Unless the second channel has frames of its own, it is a sample of the first frames.
        is_sample = 1 not in channels and self.number not in {*channels} - {0}
        if not is_sample:
            self._require_below(max(channels) + 1)
        kept = [at for at, each in enumerate(channels) if each == self.number * (not is_sample)]

        def chosen(at: int) -> Frame:
            frame = frames[kept[at]]
            if not is_sample:
                return replace(frame, auxiliary="")
            return frame if frame.auxiliary else self._sample_of(frame, max(channels) + 1)

        return document.selected(kept, chosen)

    def _sample_of(self, frame: Frame, count: int) -> Frame:
        samples = np.atleast_3d(np.asarray(expand_palette(frame.picture)))
        self._require_below(max(samples.shape[2], count))
        if samples.shape[2] == 1:
            return frame
        metadata = replace(frame.metadata, profile=b"", cicp=None)
        picture = as_held(np.ascontiguousarray(samples[..., self.number]))
        return replace(frame, picture=picture, metadata=metadata)

    def _require_below(self, count: int) -> None:
        if self.number >= count:
            there = "only channel 0" if count == 1 else f"channels 0 to {count - 1}"
            raise ValueError(f"it has no channel {self.number}: it has {there}")
