"""Samples that were not measured: NaN, and a file's own value for that.

They count in no window, and stay where they were. Steps know only NaN, so it stands in for both.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from imgops.batch._document.pictures import Array, has_alpha

Samples = TypeVar("Samples")


def has_nan(picture: Any) -> bool:
    is_float = isinstance(picture, np.ndarray) and picture.dtype.kind == "f"
    return bool(is_float and picture.size and np.isnan(picture.min()))


def with_nan_of(source: Any, result: Samples) -> Samples:
    """A window fills a hole from its neighbours, which would invent a measurement."""
    if has_nan(source) and isinstance(result, np.ndarray):
        np.copyto(result, source, where=np.isnan(source))
    return result


def places(samples: Array, value: float | None, alpha: bool | None = None) -> Array | None:
    """Return where the samples have the file's value, or None if that is nowhere."""
    if value is None:
        return None
    with np.errstate(over="ignore"):
        missing: Array = samples == value
    if has_alpha(samples) if alpha is None else alpha:
        missing[..., -1] = False
    return missing if missing.any() else None


def through_nan(
    step: Callable[[Array], Any], samples: Array, value: float, alpha: bool, white: float = 1
) -> Array:
    """Run a step on floats with NaN for `value`, and with 1 for `white`."""
    if (missing := places(samples, value, alpha)) is None:
        result = np.asarray(step(samples))
        return result if result is samples else marked(np.array(result), None, value, alpha)
    floats = step(np.where(missing, np.nan, samples.astype(np.float64) / white)) * white
    holes = np.isnan(floats)
    if samples.dtype.kind != "f":
        limits = np.iinfo(samples.dtype)
        floats = np.rint(np.where(holes, 0, floats)).clip(
            limits.min, np.nextafter(limits.max + 1, 0)
        )
    elif floats.shape == samples.shape:
        holes &= ~np.isnan(samples)  # a NaN of the file's own stays one
    return marked(floats.astype(samples.dtype), holes, value, alpha)


def marked(samples: Array, missing: Array | None, value: float, alpha: bool | None = None) -> Array:
    """Give `value` to the missing samples, and its neighbour to any other that has come to it."""
    if (clashes := places(samples, value, alpha)) is not None:
        own = samples.dtype.type(value)
        is_float = samples.dtype.kind == "f"
        towards = own.dtype.type(value == 0)
        samples[clashes] = (
            np.nextafter(own, towards) if is_float else int(own) + (-1 if value > 0 else 1)
        )
    if missing is not None:
        samples[missing] = value
    return samples
