"""The step that stretches the contrast."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

import imgops
from imgops._core import arguments
from imgops._core.kernels import watch
from imgops.batch._document import Document
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Array, join_alpha, split_alpha
from imgops.batch._errors import UnsupportedError
from imgops.batch._steps import no_data
from imgops.batch._steps.base import Context, DocumentStep, Flag, numbers
from imgops.batch._steps.percentiles import PercentileSearch

_Kind: TypeAlias = tuple[int, int, np.dtype[Any]]  # a frame's channel, its colours and their type

_STRIP_SAMPLES = 1 << 16  # that are in float64 at once


@dataclass(frozen=True)
class Stretch(DocumentStep):
    """A step that maps two percentiles of each channel to the ends of the type's range.

    For floats that range is 0 to 1. The percentiles are those of all the channel's planes or
    frames. NaN, infinities and wholly transparent pixels do not count, and alpha stays as it is.

    Parameters
    ----------
    low, high : float
        The percentiles, from 0 to 100. `low` must be below `high`.

    Examples
    --------
    >>> import numpy as np
    >>> from imgops import batch
    >>> batch.Stretch(0, 75)(np.array([[100, 101, 103, 105, 900]], np.uint16)).tolist()
    [[0, 13107, 39321, 65535, 65535]]
    """

    low: float
    high: float

    flag = Flag(
        "--stretch",
        "Stretch the contrast, so that these percentiles of each channel become black and white.",
        metavar="LOW,HIGH",
    )
    topic = "data"

    def __post_init__(self) -> None:
        for each in (self.low, self.high):
            arguments.number("a percentile", each, 0, 100)
        if self.low >= self.high:
            raise ValueError(
                f"the first percentile must be below the second, not {self.low:g},{self.high:g}"
            )

    @classmethod
    def from_command(cls, value: str, given: argparse.Namespace) -> Self:
        return cls(*numbers(value, ",", "0.5,99.8", counts=(2,)))

    def process(self, document: Document, context: Context) -> Document:
        frames, channels = document.frames.remembered(), document.channels()
        limits = self._limits(lambda: zip(frames, channels, strict=True))

        def stretched(index: int) -> Frame:
            if (frame := frames[index]).auxiliary and not channels[index]:
                return frame
            colours, alpha = split_alpha(frame.picture)
            result = _stretched(colours, limits[channels[index], colours.shape[2], colours.dtype])
            result = no_data.carried(colours, result, frame.metadata.no_data)
            metadata = replace(frame.metadata, significant_bits=None, fills_type=True)
            metadata = replace(metadata, has_new_levels=True)
            if alpha is not None and (bits := frame.metadata.significant_bits):
                alpha = imgops.multiply(alpha, 65535 / (2**bits - 1))
            picture = join_alpha(result, alpha, like=frame.picture)
            return replace(frame, picture=picture, metadata=metadata)

        return replace(document, frames=frames.derived(len(frames), stretched))

    def _limits(
        self, frames: Callable[[], Iterable[tuple[Frame, int]]]
    ) -> dict[_Kind, list[list[float]]]:
        searches: dict[_Kind, list[PercentileSearch]] = {}
        while not (searches and all(each.is_done for own in searches.values() for each in own)):
            for frame, channel in frames():
                watch.check()
                if channel or not frame.auxiliary:
                    self._count(frame, channel, searches)
            for search in (each for own in searches.values() for each in own):
                search.end_pass()
        return {kind: [each.results() or [0, 1] for each in own] for kind, own in searches.items()}

    def _count(
        self, frame: Frame, channel: int, searches: dict[_Kind, list[PercentileSearch]]
    ) -> None:
        colours, alpha = split_alpha(frame.picture)
        dtype, count = colours.dtype, colours.shape[2]
        if dtype.kind not in "iuf":
            raise UnsupportedError(f"a step cannot take {dtype} samples")
        if (kind := (channel, count, dtype)) not in searches:
            searches[kind] = [PercentileSearch(dtype, (self.low, self.high)) for _ in range(count)]
        pixels = np.ascontiguousarray(colours) if alpha is None else colours[alpha[..., 0] != 0]
        missing = no_data.places(pixels, frame.metadata.no_data, alpha=False)
        for band, search in enumerate(searches[kind]):
            if missing is None:
                search.count(pixels, band)
            else:
                search.count(pixels[..., band][~missing[..., band], np.newaxis], 0)


def _stretched(colours: Array, limits: Sequence[Sequence[float]]) -> Array:
    dtype, (lows, highs) = colours.dtype, np.transpose(limits)
    black, white = (0, 1) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    # If the two are equal, whatever is above them becomes white.
    spans = np.where(highs > lows, highs - lows, 1e-300 if dtype.kind == "f" else 0.5)
    steps = spans / (float(white) - float(black))
    zeros = tuple((lows - black * steps).tolist()), tuple(steps.tolist())
    result, rows = np.empty(colours.shape, dtype), max(1, _STRIP_SAMPLES // colours[0].size)
    for top in range(0, len(colours), rows):
        levels = imgops.normalize(colours[top : top + rows], *zeros, scale=1, dtype="float64")
        if dtype.kind == "f":
            levels.clip(0, 1, out=levels)
        imgops.multiply(levels, 1, out=result[top : top + rows])
    return result
