"""Check that a replacement gives the values of the SciPy that is installed.

Its loops are not a public interface, and a compiler may round their sums another way. A probe's
arrays are large enough not to be left to SciPy.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from imgops._core.replacements import Function, Probe
from imgops._core.sample_types import Array

from . import _rank, _scipy, _windows

Calls = Iterator[tuple[Any, ...]]  # the arguments of each, with OUTPUT where the result goes

OUTPUT = object()
_MASK = np.array([[1, 0, 1, 1], [1, 1, 1, 0], [0, 1, 0, 1]], bool)
_FOR_LINES = 181, 179  # SciPy is quick along one axis, so those probes need more samples
_SMALL, _VOLUME = (37, 41), (9, 11, 10)
_MODES, _SPLINE_MODES = range(5), range(7)
_REFUSALS = TypeError, ValueError, RuntimeError  # of a loop whose arguments have changed


def _comparing(calls: Callable[[], Calls]) -> Probe:
    return lambda ours, stock: all(_agree(ours, stock, call) for call in calls())


def _insist(ours: Function, *arguments: Any) -> Any:
    token = _windows.is_probing.set(True)
    try:
        return ours(*arguments)
    finally:
        _windows.is_probing.reset(token)


def _agree(ours: Function, stock: Function, call: tuple[Any, ...]) -> bool:
    actual, expected = np.zeros_like(call[0]), np.zeros_like(call[0])
    returned = _insist(ours, *(actual if each is OUTPUT else each for each in call))
    try:
        wanted = stock(*(expected if each is OUTPUT else each for each in call))
    except _REFUSALS:
        return False
    return returned == (True if wanted is None else wanted) and np.array_equal(actual, expected)


def _noise(dtype: str, shape: tuple[int, ...] = (103, 101)) -> Array:
    return (np.random.default_rng(0).random(shape) * 255).astype(dtype)


@_comparing
def correlate1d() -> Calls:
    for mode, weights in enumerate(
        [[0.1, 0.3, 0.2, 0.3, 0.1], [-0.7, 0.1, 0.7], [0.1, 0.7, -0.3, 0.9]]
    ):
        for axis, dtype in enumerate(("f8", "i2")):
            yield _noise(dtype, _FOR_LINES), np.array(weights), axis, OUTPUT, mode + axis, 3.0, 0


@_comparing
def correlate() -> Calls:
    for mode, dtype in zip(_MODES, ("f8", "u1", "f4", "i2", "f8"), strict=True):
        yield _noise(dtype), _noise("f8", (3, 4)) / 99 - 1.3, OUTPUT, mode, 3.0, [0, -1]


@_comparing
def uniform_filter1d() -> Calls:
    for mode, dtype in enumerate(("f8", "u1", "f8", "u1")):
        yield _noise(dtype, _FOR_LINES), 6 + mode, mode // 2, OUTPUT, mode, 0.0, 1


@_comparing
def min_or_max_filter1d() -> Calls:
    for mode in _MODES:
        yield _noise("u1", _FOR_LINES), 4, mode % 2, OUTPUT, mode, 99.0, -1, mode // 3


@_comparing
def min_or_max_filter() -> Calls:
    for mode in _MODES:
        yield _noise("u1"), _MASK, None, OUTPUT, mode, 99.0, [1, 0], mode % 2


@_comparing
def rank_filter() -> Calls:
    yield _noise("f4"), 3, _MASK, OUTPUT, 2, 0.0, [0, 1]


@_comparing
def rank_filter_1d() -> Calls:
    for mode in _MODES:
        yield _noise("f8", (3000,)), 3, 8, OUTPUT, mode, 99.0, mode - 2


@_comparing
def binary_erosion() -> Calls:
    for invert in range(2):
        dots = _noise("u1") > (230 if invert else 25)
        yield dots, _MASK, None, OUTPUT, 1, [0, -1], invert, True, 0


@_comparing
def zoom_shift() -> Calls:
    for mode in _SPLINE_MODES:
        dtype, order = ("f8", "i2")[mode % 2], (3, 1, 3, 0)[mode % 4]
        zooms, shifts = np.array([1.37, 0.71]), np.array([-7.3, 41.9])
        yield _noise(dtype, _SMALL), zooms, shifts, OUTPUT, order, mode, 3.5, mode % 3, mode % 2
    yield _noise("f8", _VOLUME), None, np.array([0.3, -1.6, 2.1]), OUTPUT, 3, 2, 0.0, 0, False


@_comparing
def geometric_transform() -> Calls:
    matrix, offset = np.array([[0.91, 0.43], [-0.37, 1.13]]), np.array([-9.7, 6.1])
    for mode in _SPLINE_MODES:
        dtype, rest = ("f8", "u1")[mode % 3 // 2], ((3, 1, 3, 0)[mode % 4], mode, 3.5, mode % 2)
        yield _noise(dtype, _SMALL), None, None, matrix, offset, OUTPUT, *rest, None, None
    places = _noise("f8", (3, *_VOLUME)) / 17 - 2
    yield _noise("f8", _VOLUME), None, places, None, None, OUTPUT, 3, 3, 0.0, 0, None, None


@_comparing
def spline_filter1d() -> Calls:
    for mode in _SPLINE_MODES:
        yield _noise("f8", (7, 300)), 3, mode % 2, OUTPUT, mode
    yield _noise("f8", (300, 7)), 3, 1, OUTPUT, 5


def binary_erosion2(ours: Function, stock: Function) -> bool:
    """Each goes on from its own first erosion, with the structure mirrored, as SciPy calls it."""
    return _repeated_erosions(
        partial(_erode, _rank.binary_erosion, ours),
        partial(_erode, _scipy.LOOPS.binary_erosion, stock),
    )


@_comparing
def _repeated_erosions() -> Calls:
    dot = np.zeros((103, 101), bool)
    dot[40, 50] = True
    yield ~dot, OUTPUT, 2, 0
    yield dot, OUTPUT, _rank.MOST_REPEATS + 1, 1


def _erode(
    first: Function, rest: Function, input: Array, output: Array, repeats: int, invert: int
) -> Any:
    _, changes = first(input, _MASK, None, output, 1 - invert, [0, 0], invert, True, 1)
    return rest(output, _MASK[::-1, ::-1].copy(), None, repeats, [0, -1], invert, changes)
