"""Which sample types each operation takes."""

from typing import Any, TypeAlias

import numpy as np

from ._arguments import listing

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
DType: TypeAlias = np.dtype[Any]
Types: TypeAlias = dict[DType, None]  # a set that keeps its order, for messages


def _types(names: str) -> Types:
    return dict.fromkeys(map(np.dtype, names.split()))


RANKED = _types("bool uint8 int8 uint16 int16 uint32 int32 float16 float32 float64")
RESAMPLED = _types("uint8 uint16 int16 int32 float16 float32 float64")
LINEARISED = _types("uint8 uint16 float16 float32 float64")
MULTIPLIED = _types("uint8 int8 uint16 int16 int32 float16 float32 float64")
HALF = _types("float16")
SINGLE = _types("float32")


def check(name: str, dtype: DType, accepted: Types | None) -> DType:
    """Return the type in native byte order. None accepts any type that can be copied as bytes."""
    native = dtype if dtype.isnative else dtype.newbyteorder("=")
    if accepted is None:
        if native.hasobject or not native.itemsize:
            raise TypeError(f"{name} must have samples of a fixed size, not {dtype}")
    elif native not in accepted:
        raise TypeError(f"{name} must have samples of type {listing(accepted)}, not {native}")
    return native
