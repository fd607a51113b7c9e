"""Integer types that the kernels lack go through a wider type that they have."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import copies, sample_types, work
from .arrays import GridSource
from .borders import Border
from .images import ImageSource
from .kernels.raster import Raster
from .pictures import Destination, Source
from .sample_types import Array, DType

TYPES = sample_types.named(
    "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64"
)
FLOAT64 = np.dtype(np.float64)
WIDER: dict[DType, DType] = {np.dtype(np.int8): np.dtype(np.int16)}
WIDER.update(dict.fromkeys(sample_types.named("uint32 uint64 int64"), FLOAT64))

LARGEST_WHOLE = 2**53  # up to which float64 holds every integer
LARGEST_AVERAGED = 2**38  # an error of 1e-12 of this is under a half, so a flat picture stays flat


def array(name: str, samples: Array, largest: int) -> Array:
    """A wider copy. `largest` is the greatest magnitude for which the caller's result is right."""
    wide = copies.converted(samples, WIDER[samples.dtype.newbyteorder("=")])
    if samples.itemsize == 8 and samples.size:
        for (piece,) in copies.pieces(samples):
            if abs(worst := max(int(piece.min()), int(piece.max()), key=abs)) > largest:
                raise ValueError(
                    f"{name} has the value {worst:,}, but 64-bit integers must lie within"
                    f" ±{largest:,} for the result to be accurate; convert it to float64 first"
                )
    return wide


def raster(
    source: Source | GridSource | ImageSource, largest: int = LARGEST_AVERAGED, name: str = "image"
) -> Raster:
    """Give the source a wider raster, if its type needs one. No Image has such a type."""
    if source.dtype in WIDER:
        assert isinstance(source, GridSource)
        source.then(partial(array, name, largest=largest))
        source.raster = Raster(source.raster.grid, WIDER[source.dtype])
    return source.raster


def border(narrow: Border, dtype: DType) -> Border:
    fill = np.array(narrow[1], f"u{dtype.itemsize}").view(dtype).astype(WIDER[dtype])
    return narrow[0], int(fill.view(f"u{fill.itemsize}"))


class WideResult:
    """Kernels fill a wider picture, which `finish` rounds and clamps. NaN becomes 0."""

    def __init__(
        self,
        result: Destination,
        has_alpha: bool = False,
        to_whole: Callable[[Array], Array] = np.rint,
    ) -> None:
        self._result, self._has_alpha, self._to_whole = result, has_alpha, to_whole
        self.raster = work.scratch_like(result.raster, dtype=WIDER[result.raster.dtype])

    def attach(self, out: Any, sources: tuple[Any, ...]) -> None:
        self._result.attach(out, ())  # which is written only after the sources have been read
        self.raster.attach(np.empty(self.raster.grid, self.raster.dtype))

    def finish(self) -> Any:
        rows = self._result.raster.rows
        limits = np.iinfo(rows.dtype)
        for narrow, wide in copies.pieces(rows, self.raster.rows):
            whole = self._to_whole(wide) if wide.dtype == FLOAT64 else wide
            # The greatest 64-bit integers round up as floats, and so cannot be clipped to.
            too_great = whole >= limits.max
            narrow[...] = np.where(too_great | np.isnan(whole), 0, np.maximum(whole, limits.min))
            narrow[too_great] = limits.max
        if self._has_alpha:
            pixels = rows.reshape(self.raster.grid)
            for alphas, colours in copies.pieces(pixels[..., -1], pixels):
                colours[alphas == 0] = 0
        return self._result.finish()

    def detach(self) -> None:
        self._result.detach()
        self.raster.detach()
