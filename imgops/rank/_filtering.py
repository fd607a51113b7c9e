"""The arguments that the rank filters and the morphology share, checked and ready to run."""

from collections.abc import Sequence
from typing import Generic

import numpy as np
from PIL import Image

from imgops._core import arrays, borders, nans, pictures, sample_types
from imgops._core.kernels import tiles
from imgops._core.kernels.raster import Raster, WritableRaster
from imgops._core.pictures import AnyPicture
from imgops._core.sample_types import Array
from imgops._core.threads import threads_for, threads_for_bytes

from . import _footprints, _plan, kernels
from ._footprints import Footprint
from .kernels.job import RankJob

WindowSize = int | tuple[int, ...]
# A mask is not any ArrayLike, which would let every string through.
Mask = Array | Image.Image | Sequence[Sequence[float]] | Sequence[Sequence[Sequence[float]]]

TYPES = sample_types.named(
    "bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64"
)


def with_plain_bools(image: AnyPicture) -> AnyPicture:
    """For arithmetic on them, since any non-zero byte may stand for True."""
    if isinstance(image, np.ndarray) and image.dtype == bool:
        return arrays.converted(arrays.as_array("image", image).view(np.uint8), bool)
    return image


class Ranker(Generic[AnyPicture]):
    __slots__ = ("border", "omit_nan", "source", "window")

    def __init__(
        self,
        image: AnyPicture,
        size: object,
        footprint: object,
        border: str,
        fill: float,
        nan: str,
        layout: str | None,
    ) -> None:
        self.omit_nan = nans.omits(nan)
        self.source: pictures.Source[AnyPicture] = pictures.read(
            image, layout, TYPES, keep_bilevel=True
        )
        self.window = _footprints.resolve(footprint, size, self.source)
        self.border = borders.resolve(border, fill, self.source)

    def ranked(self, rank: int, out: Array | None, threshold: float | None = None) -> AnyPicture:
        result, pixels = self.source.new_result(out), self.source.raster
        if pixels.nbytes:
            self._run(pixels, result.raster, self.window, rank)
            if threshold is not None:
                threads = threads_for(pixels.nbytes / 4)
                tiles.run(threads, kernels.outliers.Outliers, pixels, result.raster, threshold)
        return result.finish()

    def open_or_close(self, out: Array | None, *, closes: bool, subtracts: bool) -> AnyPicture:
        """An opening or a closing, or its difference from the picture."""
        result, pixels = self.source.new_result(out), self.source.raster
        if pixels.nbytes:
            between, last = self.source.new_result(None).raster, self.window.cells - 1
            self._run(pixels, between, self.window, last * closes)
            self._run(
                between, result.raster, _footprints.mirrored(self.window), last * (not closes)
            )
            threads = threads_for_bytes(3 * pixels.nbytes)
            tiles.run(threads, kernels.residue.Residue, pixels, result.raster, closes, subtracts)
            if subtracts:
                pictures.keep_alpha(self.source, result.raster)
        return result.finish()

    def _run(self, source: Raster, target: WritableRaster, window: Footprint, rank: int) -> None:
        job = RankJob(
            source,
            target,
            window.mask,
            window.cells,
            rank,
            self.border,
            self.omit_nan,
            window.depth,
            self.source.depth or 1,
        )
        _plan.run(job, window)
