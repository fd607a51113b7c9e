"""Check that an operation takes a type of sample."""

from typing import Any, TypeAlias

import numpy as np

from .arguments import listing, refusal

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
DType: TypeAlias = np.dtype[Any]
Types: TypeAlias = dict[DType, None]  # a set that keeps its order, for messages


class SampleTypeError(TypeError):
    """An operation does not take samples of `dtype`."""

    dtype: DType


def named(names: str) -> Types:
    return dict.fromkeys(map(np.dtype, names.split()))


def check(name: str, dtype: DType, accepted: Types | None) -> DType:
    """Return the type in native byte order. None accepts any type that can be copied as bytes."""
    native = dtype if dtype.isnative else dtype.newbyteorder("=")
    if accepted is None:
        if native.hasobject or not native.itemsize:
            raise TypeError(f"{name} must have samples of a fixed size, not {dtype}")
    elif native not in accepted:
        kinds = listing(accepted)
        error = SampleTypeError(f"{name} must have samples of type {kinds}, not {native}")
        error.dtype = native
        raise error
    return native


def chosen(dtype: Any, accepted: Types) -> DType:
    """Check a `dtype` argument, which may be PyTorch's."""
    name = str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype
    try:
        return check("dtype", np.dtype("" if name is None else name), accepted)
    except (TypeError, ValueError, SyntaxError):
        raise TypeError(refusal("dtype", listing(accepted), dtype)) from None
