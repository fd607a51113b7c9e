"""PyTorch's tensors, as arrays that share their memory. None exists until torch is imported."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import layouts
from .sample_types import Array, SampleTypeError

_BFLOAT16 = np.dtype("V2")  # NumPy has no such type, so only its bytes can be moved


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(name: str, tensor: Any) -> Array:
    if not tensor.is_cpu:
        raise ValueError(
            f"{name} is on the device {tensor.device}, but imgops needs the CPU; pass {name}.cpu()"
        )
    if tensor.requires_grad:
        raise ValueError(
            f"{name} needs gradients, which imgops does not compute; pass {name}.detach()"
        )
    try:
        if _is_bfloat16(tensor):
            return np.asarray(tensor.view(sys.modules["torch"].int16).numpy().view(_BFLOAT16))
        return np.asarray(tensor.numpy())
    except (TypeError, RuntimeError, NotImplementedError) as error:
        raise TypeError(f"{name} is a tensor that cannot be seen as an array: {error}") from None


def _is_bfloat16(tensor: Any) -> bool:
    return tensor.dtype is sys.modules["torch"].bfloat16


def call(function: Callable[..., Any], names: tuple[str, ...], arguments: tuple[Any, ...]) -> Any:
    """Call it on arrays, if its first argument or `out` is a tensor; or else return NotImplemented.

    It takes the pictures of these names, then `out`, and last of all any layout.
    """
    picture, out = arguments[0], arguments[len(names)]
    gives_tensor, fills_tensor = is_tensor(picture), is_tensor(out)
    if not (gives_tensor or fills_tensor):
        return NotImplemented
    torch, given = sys.modules["torch"], list(arguments)
    if gives_tensor:
        given[0] = as_array(names[0], picture)
        given[-1] = layouts.OF_TENSOR if given[-1] is None else given[-1]
    if fills_tensor:
        given[len(names)] = as_array("out", out)
        torch.autograd.graph.increment_version(out)  # autograd may have saved its old values
    try:
        result = function(*given)
    except SampleTypeError as error:
        if error.dtype != _BFLOAT16:
            raise
        raise TypeError(
            "bfloat16 samples can only be moved, by nearest filters, upsample and the depth moves;"
            " convert the tensor with .float() first"
        ) from None
    if out is not None:
        return out
    if result.dtype == _BFLOAT16:
        return torch.from_numpy(result.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(result)
