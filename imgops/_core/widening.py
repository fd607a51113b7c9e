"""Integer types that the kernels lack go through a wider type that they have."""

from collections.abc import Callable

import numpy as np

from . import arrays, sample_types
from .borders import Border
from .kernels.raster import Raster
from .results import AnyPicture_co, ResultBuffer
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
    wide = arrays.converted(samples, WIDER[samples.dtype.newbyteorder("=")])
    if samples.itemsize == 8 and samples.size:
        for (piece,) in arrays.pieces(samples):
            if abs(worst := max(int(piece.min()), int(piece.max()), key=abs)) > largest:
                raise ValueError(
                    f"{name} has the value {worst:,}, but 64-bit integers must lie within"
                    f" ±{largest:,} for the result to be accurate; convert it to float64 first"
                )
    return wide


def raster(source: Raster, dtype: DType, largest: int = LARGEST_AVERAGED) -> Raster:
    """No Image has such a type, so the raster is an array's."""
    grid = source.planes, source.height, source.width, source.channels
    return arrays.raster_of(array("image", source.rows.view(dtype), largest), grid)


def border(narrow: Border, dtype: DType) -> Border:
    fill = np.array(narrow[1], f"u{dtype.itemsize}").view(dtype).astype(WIDER[dtype])
    return narrow[0], int(fill.view(f"u{fill.itemsize}"))


class WideResult(ResultBuffer[AnyPicture_co]):
    """Kernels fill a wider picture, which `finish` rounds and clamps. NaN becomes 0."""

    def __init__(
        self,
        result: ResultBuffer[AnyPicture_co],
        dtype: DType,
        has_alpha: bool = False,
        to_whole: Callable[[Array], Array] = np.rint,
    ) -> None:
        target = result.raster
        self._result, self._has_alpha, self._to_whole = result, has_alpha, to_whole
        self._narrow = target.rows.view(dtype)
        self._wide = np.empty(self._narrow.shape, WIDER[dtype])
        wide = arrays.writable_raster(self._wide, target.channels, target.bands)
        super().__init__(wide, result.picture)

    def finish(self) -> AnyPicture_co:
        limits = np.iinfo(self._narrow.dtype)
        for narrow, wide in arrays.pieces(self._narrow, self._wide):
            whole = self._to_whole(wide) if wide.dtype == FLOAT64 else wide
            # The greatest 64-bit integers round up as floats, and so cannot be clipped to.
            too_great = whole >= limits.max
            narrow[...] = np.where(too_great | np.isnan(whole), 0, np.maximum(whole, limits.min))
            narrow[too_great] = limits.max
        if self._has_alpha:
            pixels = self._narrow.reshape(*self._narrow.shape[:2], -1, self.raster.channels)
            for alphas, colours in arrays.pieces(pixels[..., -1], pixels):
                colours[alphas == 0] = 0
        return self._result.finish()
