"""Turn multiply's `b` into samples that kernels take, lined up with the axes of `a`."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from math import prod

import numpy as np
from PIL import Image

from imgops._core import arguments, layouts, sample_types
from imgops._core.arrays import Grid, as_array
from imgops._core.copies import converted, pieces
from imgops._core.images import in_colours
from imgops._core.sample_types import Array, DType

TYPES = sample_types.named("uint8 int8 uint16 int16 int32 float16 float32 float64")
MOST_CHANNELS = 64  # a longer last axis makes a good row


def natural_scale(dtype: DType) -> float:
    """A picture of uint8 or uint16 is read as a fraction of its range."""
    return 1 / (256**dtype.itemsize - 1) if dtype.kind == "u" and dtype.itemsize <= 2 else 1.0


def read(b: object, a_type: DType, result_type: DType) -> tuple[Array, float]:
    """Return the factors, and their scale if the caller gives none."""
    if type(b) is np.ndarray and b.ndim and b.dtype in TYPES:
        return b, natural_scale(b.dtype)
    if type(b) in (int, float) and b:  # 0.0 and -0.0 would share an entry
        return _read_number(b, a_type, result_type)
    return _read(b, a_type, result_type)


def _read(b: object, a_type: DType, result_type: DType) -> tuple[Array, float]:
    if isinstance(b, Image.Image):
        b = b if b.mode == "1" else in_colours(b)
    elif isinstance(b, int) and not -(2**63) <= b < 2**63:
        b = arguments.number("b", b)
    elif b is None or isinstance(b, str):
        raise TypeError(arguments.refusal("b", "a number, an array or an Image", b))
    factors = as_array("b", b)  # type: ignore[arg-type]
    if factors.dtype == bool:
        return converted(factors, np.uint8), 1.0
    is_plain = not factors.ndim or isinstance(b, Sequence)
    if factors.dtype.kind in "ui" and (is_plain or factors.dtype.newbyteorder("=") not in TYPES):
        return _narrowest(factors, a_type, np.dtype(np.int32)), 1.0
    scale = natural_scale(sample_types.check("b", factors.dtype, TYPES))
    if is_plain and a_type.kind == "f":
        if result_type.kind == "f" and result_type.itemsize < 8:
            with np.errstate(over="ignore"):
                factors = factors.astype(np.float32)  # as the kernel would
        return _narrowest(factors, a_type), scale
    return factors, scale


_read_number = lru_cache(maxsize=16, typed=True)(_read)


def _narrowest(factors: Array, *candidates: DType) -> Array:
    """Equal types have the fastest loops, so take the first type that loses nothing."""
    wide = converted(factors, np.float64)
    with np.errstate(all="ignore"):
        for dtype in candidates:
            narrow = converted(wide, dtype)
            if all(np.array_equal(piece, exact) for piece, exact in pieces(narrow, wide)):
                return narrow
    return wide


def line_up(factors: Array, shape: tuple[int, ...], layout: str | None, is_image: bool) -> Array:
    """Give the factors as many dimensions as `shape`, each equal to it or 1."""
    given = factors.shape
    if layout not in (None, layouts.OF_TENSOR) or is_image or factors.ndim not in (0, len(shape)):
        layout = layouts.resolve(layout, shape, "to be lined up with b, a")
    if not factors.ndim:
        return factors.reshape((1,) * len(shape))
    if layout and (is_image or factors.ndim != len(shape)):
        factors = _by_meaning(factors, shape, layout, is_image)
    if factors.ndim != len(shape) or any(
        length not in (1, wanted) for length, wanted in zip(factors.shape, shape, strict=True)
    ):
        raise ValueError(
            "b must be one number, a number for each channel or for each pixel, or an array whose"
            f" dimensions are each 1 or the same as in a; but b has shape {given} and a has {shape}"
        )
    return factors


def _by_meaning(factors: Array, shape: tuple[int, ...], layout: str, is_image: bool) -> Array:
    """Anything that does not fit comes back with no dimensions."""
    at, misfit = layout.index("H"), np.empty(())
    if factors.ndim > 2 + is_image or (is_image and factors.shape[:2] != shape[at : at + 2]):
        return misfit
    grid = factors[None, None] if factors.ndim == 1 else np.atleast_3d(factors)
    height, width, channels = grid.shape
    if channels not in (1, layouts.channels(layout, shape)):
        return misfit
    lengths = {"N": 1, "D": 1, "H": height, "W": width, "C": 1, "c": 1}
    if channels != 1:
        lengths.update((axis, shape[layout.index(axis)]) for axis in "Cc" if axis in layout)
    order = layouts.channels_last(layout)
    return grid.reshape([lengths[layout[axis]] for axis in order]).transpose(np.argsort(order))


def grids(shape: tuple[int, ...], factors: tuple[int, ...]) -> tuple[Grid, Grid, bool]:
    """Fold the axes of `a`, and of its factors, into planes, height, width and channels.

    Neighbouring axes merge if the factors vary along both, or along neither. With a gain for each
    pixel of a stack:

        a         (10, 480, 640, 3)    →    10 × 307200 × 3    →    (1, 10, 307200, 3)
        factors   ( 1, 480, 640, 1)    →     1 × 307200 × 1    →    (1,  1, 307200, 1)
                       └─ vary ─┘

    A last axis that is long, or alone, becomes the width of one channel. If more than four axes
    remain, the factors must be repeated in full, which the last result says.
    """
    if factors == shape or prod(factors) == 1:
        return (1, 1, prod(shape), 1), (1, 1, prod(factors), 1), False
    axes = [(length, own) for length, own in zip(shape, factors, strict=True) if length != 1]
    merged = []  # the length in `a`, and in the factors
    for varies, neighbours in groupby(axes, lambda axis: axis[1] != 1):
        total = prod(length for length, _ in neighbours)
        merged.append((total, total if varies else 1))
    if len(merged) == 1 or merged[-1][0] > MOST_CHANNELS:
        merged.append((1, 1))
    if len(merged) > 4:
        return *grids(shape, shape)[:2], True
    planes, height, width, channels = [(1, 1)] * (4 - len(merged)) + merged
    return (
        (planes[0], height[0], width[0], channels[0]),
        (planes[1], height[1], width[1], channels[1]),
        False,
    )
