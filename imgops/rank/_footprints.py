"""The cells of a rank filter's window."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from imgops._core import arguments, volumes
from imgops._core.arrays import as_array
from imgops._core.borders import LONGEST_WINDOW
from imgops._core.pictures import Source
from imgops._core.sample_types import Array

ShapeName = Literal["box", "cross", "disk"]

SHAPES: tuple[str, ...] = get_args(ShapeName)
MOST_CELLS = LONGEST_WINDOW**2  # of the box round a window, so a cube has sides up to 158
MOST_KEPT_CELLS = 10_000  # of a window whose plan is kept between calls


@dataclass(frozen=True, eq=False, slots=True)
class Footprint:
    """A recent footprint is the same object again, so what is planned for it can be cached."""

    shape: str  # the first of SHAPES that gives this mask, or "custom"
    mask: Array  # of 0 and 1, with a deep window's planes side by side
    cells: int
    width: int
    height: int
    depth: int = 1

    def mask_3d(self) -> Array:
        """The mask as (depth, height, width)."""
        return self.mask.reshape(self.height, self.depth, self.width).swapaxes(0, 1)


def resolve(footprint: Any, size: object, source: Source) -> Footprint:
    if not isinstance(footprint, str):
        return of_mask(_checked_mask(footprint, 2 if source.depth is None else 3))
    shape = arguments.choice("footprint", footprint, SHAPES)
    sides = volumes.window_size(size, source, LONGEST_WINDOW)
    check_sides(shape, sides, size)
    return named(shape, *sides)


def check_sides(shape: str, sides: tuple[int, int, int], size: object) -> None:
    """`size` is what the caller gave for them."""
    if shape == "disk" and not _can_be_disk(*sides):
        raise ValueError(arguments.refusal("size", "one odd number for a disk", size))
    if math.prod(sides) > MOST_CELLS:
        raise ValueError(arguments.refusal("size", f"at most {MOST_CELLS:,} cells in all", size))


@lru_cache(maxsize=8)
def named(shape: str, width: int, height: int, depth: int = 1) -> Footprint:
    return _from_mask(_draw(shape, width, height, depth))


def of_mask(mask: Array) -> Footprint:
    """Of two dimensions or three."""
    return _from_flags(mask.astype(bool, copy=False).tobytes(), (1, *mask.shape)[-3:])


@lru_cache(maxsize=8)
def mirrored(window: Footprint) -> Footprint:
    """About its centre, so an even side grows by an empty cell."""
    solid = window.mask_3d()
    return of_mask(np.flip(np.pad(solid, [(0, 1 - side % 2) for side in solid.shape])))


@lru_cache(maxsize=8)
def _from_flags(flags: bytes, shape: tuple[int, ...]) -> Footprint:
    return _from_mask(np.frombuffer(flags, bool).reshape(shape))


def _can_be_disk(width: int, height: int, depth: int) -> bool:
    return width == height and width % 2 == 1 and depth in (1, width)


def _draw(shape: str, width: int, height: int, depth: int) -> Array:
    if shape == "box":
        return np.ones((depth, height, width), bool)
    dz, dy, dx = np.ix_(*(np.arange(side) - side // 2 for side in (depth, height, width)))
    if shape == "cross":
        return np.asarray((dz == 0) & ((dx == 0) | (dy == 0)) | (dx == 0) & (dy == 0))
    return np.asarray(dx**2 <= width**2 // 4 - dy**2 - dz**2)


def _checked_mask(footprint: ArrayLike, dimensions: int) -> Array:
    accepted = f"{', '.join(map(repr, SHAPES))} or a {dimensions}-D mask of numbers"
    if footprint is None or np.isscalar(footprint):
        raise TypeError(arguments.refusal("footprint", accepted, footprint))
    mask = as_array("footprint", footprint)
    if mask.dtype.kind not in "buif":
        raise TypeError(f"footprint must be {accepted}, not an array of {mask.dtype}")
    if mask.ndim != dimensions or max(mask.shape) > LONGEST_WINDOW or mask.size > MOST_CELLS:
        hint = "; a 3-D footprint needs a layout with D, such as 'DHW'" * (
            mask.ndim == 3 > dimensions
        )
        raise ValueError(
            f"footprint must be {dimensions}-D with sides up to {LONGEST_WINDOW} and at most"
            f" {MOST_CELLS:,} cells, but its shape is {mask.shape}{hint}"
        )
    if not mask.any():
        raise ValueError("footprint is empty: it needs at least one non-zero cell")
    return mask


def _from_mask(mask: Array) -> Footprint:
    sides = mask.shape[::-1]
    candidates = SHAPES if _can_be_disk(*sides) else SHAPES[:2]
    shape = next(
        (name for name in candidates if np.array_equal(mask, _draw(name, *sides))), "custom"
    )
    flags = mask.swapaxes(0, 1).astype(np.uint8, order="C").reshape(sides[1], -1)
    return Footprint(shape, flags, int(np.count_nonzero(flags)), *sides)
