"""Check that a replacement gives the values of the SciPy that is installed.

Its loops are not a public interface, and a compiler may round their sums another way. Each probe
lists calls that are too large to be left to SciPy, with OUTPUT where the result goes.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from imgops._core.sample_types import Array

Probe = Callable[[], Iterator[tuple[Any, ...]]]

OUTPUT = object()
_MASK = np.array([[1, 0, 1, 1], [1, 1, 1, 0], [0, 1, 0, 1]], bool)
_MODES = range(5)


def passes(probe: Probe, ours: Callable[..., Any], stock: Callable[..., Any]) -> bool:
    for call in probe():
        outputs = np.zeros_like(call[0]), np.zeros_like(call[0])
        try:
            returned = [
                loop(*(output if each is OUTPUT else each for each in call))
                for loop, output in zip((ours, stock), outputs, strict=True)
            ]
        except (TypeError, ValueError, RuntimeError):
            return False
        if returned[0] != returned[1] or not np.array_equal(*outputs):
            return False
    return True


def _noise(dtype: str, shape: tuple[int, ...] = (103, 101)) -> Array:
    return (np.random.default_rng(0).random(shape) * 255).astype(dtype)


def correlate1d() -> Iterator[tuple[Any, ...]]:
    for mode, weights in enumerate(
        [[0.1, 0.3, 0.2, 0.3, 0.1], [-0.7, 0.1, 0.7], [0.1, 0.7, -0.3, 0.9]]
    ):
        for axis, dtype in enumerate(("f8", "i2")):
            yield _noise(dtype), np.array(weights), axis, OUTPUT, mode + axis, 3.0, 0


def correlate() -> Iterator[tuple[Any, ...]]:
    for mode, dtype in zip(_MODES, ("f8", "u1", "f4", "i2", "f8"), strict=True):
        yield _noise(dtype), _noise("f8", (3, 4)) / 99 - 1.3, OUTPUT, mode, 3.0, [0, -1]


def uniform_filter1d() -> Iterator[tuple[Any, ...]]:
    for mode, dtype in enumerate(("f8", "u1", "f8", "u1")):
        yield _noise(dtype), 6 + mode, mode // 2, OUTPUT, mode, 0.0, 1


def min_or_max_filter1d() -> Iterator[tuple[Any, ...]]:
    for mode in _MODES:
        yield _noise("u1"), 4, mode % 2, OUTPUT, mode, 99.0, -1, mode // 3


def min_or_max_filter() -> Iterator[tuple[Any, ...]]:
    for mode in _MODES:
        yield _noise("u1"), _MASK, None, OUTPUT, mode, 99.0, [1, 0], mode % 2


def rank_filter() -> Iterator[tuple[Any, ...]]:
    yield _noise("f4"), 3, _MASK, OUTPUT, 2, 0.0, [0, 1]


def rank_filter_1d() -> Iterator[tuple[Any, ...]]:
    for mode in _MODES:
        yield _noise("f8", (3000,)), 3, 8, OUTPUT, mode, 99.0, mode - 2


def binary_erosion() -> Iterator[tuple[Any, ...]]:
    for invert in range(2):
        dots = _noise("u1") > (230 if invert else 25)
        yield dots, _MASK, None, OUTPUT, 1, [0, -1], invert, True, 0
