"""The cells of a rank filter's window."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from imgops._core import arguments
from imgops._core.arrays import as_array
from imgops._core.borders import LONGEST_WINDOW
from imgops._core.sample_types import Array

ShapeName = Literal["box", "cross", "disk"]

SHAPES: tuple[str, ...] = get_args(ShapeName)


@dataclass(frozen=True, eq=False, slots=True)
class Footprint:
    """A recent footprint is the same object again, so what is planned for it can be cached."""

    shape: str  # the first of SHAPES that gives this mask, or "custom"
    mask: Array  # of 0 and 1
    cells: int
    width: int
    height: int


def resolve(footprint: Any, size: object) -> Footprint:
    if not isinstance(footprint, str):
        mask = _checked_mask(footprint)
        return _from_flags(mask.tobytes(), mask.shape)
    shape = arguments.choice("footprint", footprint, SHAPES)
    width, height = arguments.integer_pair("size", size, LONGEST_WINDOW, or_one=True)
    if shape == "disk" and not _can_be_disk(width, height):
        raise ValueError(arguments.refusal("size", "one odd number for a disk", size))
    return named(shape, width, height)


@lru_cache(maxsize=8)
def named(shape: str, width: int, height: int) -> Footprint:
    return _from_mask(_draw(shape, width, height))


@lru_cache(maxsize=8)
def _from_flags(flags: bytes, shape: tuple[int, ...]) -> Footprint:
    return _from_mask(np.frombuffer(flags, bool).reshape(shape))


def _can_be_disk(width: int, height: int) -> bool:
    return width == height and width % 2 == 1


def _draw(shape: str, width: int, height: int) -> Array:
    if shape == "box":
        return np.ones((height, width), bool)
    dx, dy = np.arange(width) - width // 2, np.arange(height)[:, None] - height // 2
    mask: Array = (dx == 0) | (dy == 0) if shape == "cross" else dx**2 <= width**2 // 4 - dy**2
    return mask


def _checked_mask(footprint: ArrayLike) -> Array:
    accepted = f"{', '.join(map(repr, SHAPES))} or a 2-D mask of numbers"
    if footprint is None or np.isscalar(footprint):
        raise TypeError(arguments.refusal("footprint", accepted, footprint))
    mask = as_array("footprint", footprint)
    if mask.dtype.kind not in "buif":
        raise TypeError(f"footprint must be {accepted}, not an array of {mask.dtype}")
    if mask.ndim != 2 or max(mask.shape) > LONGEST_WINDOW:
        raise ValueError(
            f"footprint must be 2-D with sides up to {LONGEST_WINDOW}, not of shape {mask.shape}"
        )
    if not mask.any():
        raise ValueError("footprint must have a non-zero cell, not be empty")
    return mask.astype(bool)


def _from_mask(mask: Array) -> Footprint:
    height, width = mask.shape
    candidates = SHAPES if _can_be_disk(width, height) else SHAPES[:2]
    shape = next(
        (name for name in candidates if np.array_equal(mask, _draw(name, width, height))), "custom"
    )
    flags = mask.astype(np.uint8, order="C")
    return Footprint(shape, flags, int(np.count_nonzero(flags)), width, height)
