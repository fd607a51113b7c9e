"""Check `sigma`, `amount` and `weights`."""

import numbers
from typing import Any

import numpy as np

from imgops._core import arguments, volumes
from imgops._core.arrays import as_array
from imgops._core.pictures import Source
from imgops._core.sample_types import Array

from .kernels.taps import absolute_sum

LARGEST_SIGMA = 250
LARGEST_AMOUNT = 1000
LONGEST_SIDE = 101
LARGEST_SUM = 1e150  # of magnitudes; that of a row times that of a column is then still finite


def sigmas(sigma: Any, source: Source | None) -> tuple[float, ...]:
    """For each axis of the source; without one, across and down."""
    if isinstance(sigma, (float, int, numbers.Real)):
        axes = 2 if source is None or source.depth is None else 3
        return (arguments.number("sigma", sigma, 0, LARGEST_SIGMA),) * axes
    if source is None:
        each = arguments.sequence("sigma", sigma, 2, "a number, or two of them (across, down)")
    else:
        each = volumes.per_axis("sigma", sigma, source, "a number")
    return tuple(
        arguments.number(f"sigma[{i}]", value, 0, LARGEST_SIGMA) for i, value in enumerate(each)
    )


def amount(value: Any) -> float:
    return arguments.number("amount", value, -LARGEST_AMOUNT, LARGEST_AMOUNT)


def windows(weights: Any) -> list[Array]:
    """One window in float64, or a row and a column."""
    if isinstance(weights, tuple) and len(weights) == 2:
        return [
            _checked("weights[0]", weights[0], 1)[None, :],
            _checked("weights[1]", weights[1], 1)[:, None],
        ]
    return [_checked("weights", weights, 2)]


def _checked(name: str, value: Any, dimensions: int) -> Array:
    accepted = f"a {dimensions}-D array of real numbers"
    if dimensions == 2:
        accepted += ", or a tuple of two 1-D arrays (across, down)"
    if value is None or np.isscalar(value):
        raise TypeError(arguments.refusal(name, accepted, value))
    array = as_array(name, value)
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must be {accepted}, not an array of {array.dtype}")
    if array.ndim != dimensions:
        raise ValueError(f"{name} must be {accepted}, but its shape is {array.shape}")
    if not array.size or max(array.shape) > LONGEST_SIDE:
        raise ValueError(
            f"{name} must have sides from 1 to {LONGEST_SIDE}, but its shape is {array.shape}"
        )
    array = array.astype(np.float64)
    if not (total := absolute_sum(np.atleast_2d(array))) <= LARGEST_SUM:
        raise ValueError(
            f"{name} must be finite, and their absolute values must add up to at most"
            f" {LARGEST_SUM}, but they add up to {total}"
        )
    return array
