"""Check `border` and `fill`, which say what lies beyond a picture's edges."""

import math
import numbers
import sys
from typing import Literal, get_args

import numpy as np

from . import arguments
from .kernels.borders import BorderMode
from .pictures import Source
from .sample_types import DType

BorderName = Literal["replicate", "reflect", "mirror", "wrap", "constant"]
Border = tuple[BorderMode, int]  # and the bits of the constant sample

LONGEST_WINDOW = 2001
MODES = {name: BorderMode[name.upper()] for name in get_args(BorderName)}
REPLICATE: Border = BorderMode.REPLICATE, 0


def resolve(border: object, fill: object, source: Source) -> Border:
    mode = MODES[arguments.choice("border", border, MODES)]
    bits = 0 if type(fill) is int and not fill else bits_of(fill, source.dtype)
    return mode, 255 if bits and source.mode == "1" else bits


def stored(fill: object, source: Source) -> bytes:
    """The constant as one sample. A type that is not a number can only be filled with zeros."""
    dtype = source.dtype
    if type(fill) is int and not fill:
        return bytes(dtype.itemsize)
    if dtype.kind not in "buif" or dtype.itemsize > 8:
        raise ValueError(arguments.refusal("fill", f"0 for samples of type {dtype}", fill))
    return resolve("constant", fill, source)[1].to_bytes(dtype.itemsize, sys.byteorder)


def bits_of(fill: object, dtype: DType) -> int:
    value = fill.item() if isinstance(fill, np.generic) else fill
    accepted = f"a number that {dtype} can hold"
    if not isinstance(value, numbers.Real):
        raise TypeError(arguments.refusal("fill", accepted, fill))
    if dtype.kind == "f":
        fits = not float(np.finfo(dtype).max) < abs(value) < math.inf  # type: ignore[operator]
    else:
        limits = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        fits = not (value < limits[0] or not value <= limits[1] or value % 1)
    if not fits:
        raise ValueError(arguments.refusal("fill", accepted, fill))
    return int(
        np.array(value if isinstance(value, int) else float(value), dtype).view(
            f"u{dtype.itemsize}"
        )
    )
