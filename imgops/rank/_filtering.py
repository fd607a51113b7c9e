"""Check the arguments that the rank filters and the morphology share, and plan their calls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from imgops._core import arguments, arrays, borders, copies, nans, pictures, sample_types, work
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.pictures import AnyPicture, Destination, Picture
from imgops._core.sample_types import Array
from imgops._core.threads import time_to_move
from imgops._core.work import Work

from . import _footprints, _plan, kernels
from ._footprints import Footprint

WindowSize = int | tuple[int, ...]
# A mask is not any ArrayLike, which would let every string through.
Mask = Array | Image.Image | Sequence[Sequence[float]] | Sequence[Sequence[Sequence[float]]]

TYPES = sample_types.named(
    "bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64"
)


def with_plain_bools(image: AnyPicture) -> AnyPicture:
    """For arithmetic on them, since any non-zero byte may stand for True."""
    if isinstance(image, np.ndarray) and image.dtype == bool:
        return copies.converted(arrays.as_array("image", image).view(np.uint8), bool)
    return image


class Ranker:
    def __init__(
        self,
        image: Picture,
        size: object,
        footprint: object,
        border: str,
        fill: float,
        nan: str,
        layout: str | None,
    ) -> None:
        self.omit_nan = nans.omits(nan)
        self.source = pictures.read(image, layout, TYPES, keep_bilevel=True, as_volume=True)
        self.window = _footprints.resolve(footprint, size, self.source)
        self.border = borders.resolve(border, fill, self.source)

    def ranked(self, rank: int, out: Array | None, threshold: float | None = None) -> Plan:
        result, pixels = self.source.new_result(out), self.source.raster
        if not pixels.nbytes:
            return self._plan(result)
        ranking = self._filter(pixels, result.raster, self.window, rank)
        if threshold is None:
            return self._plan(result, ranking)
        time, outliers = pixels.nbytes / 4, kernels.outliers.Outliers
        return self._plan(
            result, ranking, KernelCall(time, outliers, pixels, result.raster, threshold)
        )

    def open_or_close(self, out: Array | None, *, closes: bool, subtracts: bool) -> Plan:
        """An opening or a closing, or its difference from the picture."""
        result, pixels = self.source.new_result(out), self.source.raster
        if not pixels.nbytes:
            return self._plan(result)
        target, between, last = result.raster, work.scratch_like(pixels), self.window.cells - 1
        extremes = work.in_turn(
            self._filter(pixels, between, self.window, last * closes),
            self._filter(between, target, _footprints.mirrored(self.window), last * (not closes)),
            scratch=between,
        )
        time, residue = time_to_move(3 * pixels.nbytes), kernels.residue.Residue
        return self._plan(
            result,
            extremes,
            KernelCall(time, residue, pixels, target, closes, subtracts),
            pictures.keep_alpha(self.source, target) if subtracts else work.nothing,
        )

    def _plan(self, result: Destination, *parts: Work) -> Plan:
        is_large = self.window.mask.size > _footprints.MOST_KEPT_CELLS
        return Plan(work.in_turn(*parts), result, self.source, has_large_tables=is_large)

    def _filter(self, source: Raster, target: WritableRaster, window: Footprint, rank: int) -> Work:
        planes = self.source.depth or 1
        return _plan.ranking(source, target, window, rank, self.border, self.omit_nan, planes)


@pictures.planner("image")
def median(image: Picture, out: Array | None, threshold: float | None, *window: Any) -> Plan:
    if threshold is not None:
        threshold = arguments.number("threshold", threshold, 0)
    ranker = Ranker(image, *window)
    return ranker.ranked(ranker.window.cells // 2, out, threshold)


@pictures.planner("image")
def rank(image: Picture, out: Array | None, rank: int, *window: Any) -> Plan:
    ranker = Ranker(image, *window)
    cells = ranker.window.cells
    return ranker.ranked(arguments.integer("rank", rank, -cells, cells - 1) % cells, out)


@pictures.planner("image")
def percentile(image: Picture, out: Array | None, percentile: float, *window: Any) -> Plan:
    ranker = Ranker(image, *window)
    rank = int(ranker.window.cells * arguments.number("percentile", percentile, 0, 100) / 100)
    return ranker.ranked(min(rank, ranker.window.cells - 1), out)


@pictures.planner("image")
def morphology(image: Picture, out: Array | None, operation: str, *window: Any) -> Plan:
    closes, subtracts = operation in ("closing", "black_tophat"), operation.endswith("tophat")
    return Ranker(image, *window).open_or_close(out, closes=closes, subtracts=subtracts)
