"""Bringing floats and wide integers to 16 bits, which is the most that formats but TIFF hold."""

import numpy as np

import imgops
from imgops.batch._document import Notify
from imgops.batch._document.pictures import Array, Picture
from imgops.batch._errors import UnsupportedError

# Resampling overshoots a float picture's 0 to 1 a little; far outside, it is on another scale.
_OVERSHOOT = 0.5


def as_uint16(
    picture: Picture, is_stretched: bool, holder: str, notify: Notify, remedy: str = "write TIFF"
) -> Array:
    samples = np.asarray(picture)
    if samples.dtype == np.uint16:
        return samples
    if samples.dtype.kind not in "iuf":
        raise UnsupportedError(f"{holder} cannot hold {samples.dtype} samples: {remedy}")
    is_float = samples.dtype.kind == "f"
    if is_float and is_stretched and np.isnan(samples.min()):  # it is only for looking at
        notify(f"NaN written as black: {holder} cannot hold it")
        samples = np.nan_to_num(samples)
    white, slack = (1, _OVERSHOOT) if is_float else (65535, 0)
    low, high = samples.min().item(), samples.max().item()
    if np.isnan(low):
        raise UnsupportedError(f"{holder} cannot hold NaN: {remedy}")
    if not -slack <= low <= high <= white + slack:
        raise UnsupportedError(
            f"{holder} cannot hold {samples.dtype} values from {low:g} to {high:g}: "
            f"{remedy}, or scale them to between 0 and {white}"
        )
    notify(f"{samples.dtype} values written with 0 as black and {white} as white")
    if is_float:
        return imgops.multiply(samples.astype(np.float32), 65535, dtype=np.uint16)
    return samples.astype(np.uint16)
