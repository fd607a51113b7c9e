"""Samples that were not measured: NaN, and a file's own value for that.

They count in no window, and stay where they were. Steps know only NaN, so it stands in for both.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

import imgops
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
    step: Callable[[Array], Any], samples: Array, value: float, alpha: bool, linear: bool = False
) -> Array:
    """Run a step on floats with NaN for `value`. One that is `linear` needs 1 for white."""
    if (missing := places(samples, value, alpha)) is None:
        result = np.asarray(step(samples))
        return result if result is samples else marked(np.array(result), None, value, alpha)
    white = np.iinfo(samples.dtype).max if linear and samples.dtype.kind == "u" else 1
    floats = step(as_nan(samples, missing) / white) * white
    own = (
        np.isnan(samples)
        if samples.dtype.kind == "f" and floats.shape == samples.shape
        else np.False_
    )
    return from_nan(floats, samples.dtype, value, alpha, own)


def as_nan(samples: Array, missing: Array | None) -> Array:
    floats = samples.astype(np.float64)
    return floats if missing is None else np.where(missing, np.nan, floats)


def from_nan(
    floats: Array, dtype: np.dtype[Any], value: float | None, alpha: bool, own: Any = np.False_
) -> Array:
    """Round to the type, with `value` for NaN. A NaN of the file's `own` stays one."""
    samples = imgops.multiply(floats, 1, dtype=dtype)
    return samples if value is None else marked(samples, np.isnan(floats) & ~own, value, alpha)


def carried(source: Array, result: Array, value: float | None, dead: Array | None = None) -> Array:
    """Give new colours the holes of those that they came from, and any `dead` places too."""
    if value is None:
        return result
    missing = places(source, value, alpha=False)
    if dead is not None:
        missing = np.broadcast_to(dead, result.shape) | (missing is not None and missing)
    return marked(result, missing, value, alpha=False)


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
