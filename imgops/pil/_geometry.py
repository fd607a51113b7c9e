"""Pillow's transforms and transposes on our kernels."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from imgops._core.kernels import tiles
from imgops._core.pillow_memory import BYTE_MODES, STORED_TYPES, Core, fresh_raster, raster
from imgops._core.threads import threads_for
from imgops.rearrange._turns import turn

from . import kernels
from ._cores import blank_like, fuses_as_we_do, is_small

LONGEST_SIDE = 1 << 24
LARGEST_ENTRY = 1e100  # of a matrix, so that no position is NaN, which Pillow takes to be inside
FARTHEST_STEPPED = 32_000  # a little short of where Pillow's fixed point ends

_AFFINE, _PERSPECTIVE = Image.Transform.AFFINE, Image.Transform.PERSPECTIVE
_TAPS_A_SIDE: dict[int, int] = {
    Image.Resampling.NEAREST: 1,
    Image.Resampling.BILINEAR: 2,
    Image.Resampling.BICUBIC: 4,
}
_INTERPOLATED_MODES = BYTE_MODES - {"1", "P", "La", "LA", "PA"}
_NUMBERS = (int, float, np.floating, np.integer)


class _Orientation(NamedTuple):
    swaps: bool = False  # the axes
    mirrors: bool = False  # each row
    flips: bool = False  # the order of the rows


_TURNS = {
    Image.Transpose.FLIP_LEFT_RIGHT: _Orientation(mirrors=True),
    Image.Transpose.ROTATE_180: _Orientation(mirrors=True, flips=True),
    Image.Transpose.TRANSPOSE: _Orientation(swaps=True),
    Image.Transpose.ROTATE_90: _Orientation(swaps=True, flips=True),
    Image.Transpose.ROTATE_270: _Orientation(swaps=True, mirrors=True),
    Image.Transpose.TRANSVERSE: _Orientation(swaps=True, mirrors=True, flips=True),
}


def transformer(
    blank: Image.Image,
    box: tuple[int, int, int, int],
    image: Image.Image,
    method: Any,
    data: Any,
    filter: Any = Image.Resampling.NEAREST,
    fill: bool = True,
) -> bool | None:
    """The step of `Image.transform` that writes to its result, which holds the fill colour."""
    target = blank.im
    if is_small(target, "transform") or not (isinstance(method, int) and isinstance(filter, int)):
        return None
    side = _TAPS_A_SIDE.get(Image.Resampling.NEAREST if blank.mode in ("1", "P") else filter)
    steps = side == 1 and method != _PERSPECTIVE and not blank.mode.startswith("I;16")
    if not side or filter not in _TAPS_A_SIDE:
        return None
    if side == 1 and is_small(target, "nearest affine" if steps else "nearest transform"):
        return None
    if not (matrix := _matrix(method, data, target.size)) or box != (0, 0, *target.size):
        return None
    image.load()
    source = image.im
    if not (
        source.mode == target.mode
        and source.mode in (STORED_TYPES if side == 1 else _INTERPOLATED_MODES)
        and min(source.size) > 0
        and max(source.size) <= LONGEST_SIDE
        and fuses_as_we_do()
    ):
        return None
    warp, pixels = kernels.warp, math.prod(target.size)
    if not steps:
        threads = threads_for(pixels * side * target.bands)
        tiles.run(threads, warp.Warp, raster(source), fresh_raster(target), matrix, side)
    elif fixed := _in_fixed_point(matrix, target.size):
        tiles.run(
            threads_for(pixels), warp.SteppedWarp, raster(source), fresh_raster(target), fixed
        )
    else:
        return None
    if source.mode in ("P", "PA"):
        _copy_palette(source, target)
    return True


def _matrix(method: int, data: Any, size: tuple[int, int]) -> list[float] | None:
    length = 6 if method == _AFFINE else 8 if method == _PERSPECTIVE else 4
    if not isinstance(data, (tuple, list, np.ndarray)) or len(data) < length:
        return None
    if not all(
        isinstance(value, _NUMBERS) and -math.inf < value < math.inf for value in data[:length]
    ):
        return None
    if method == Image.Transform.EXTENT and len(data) == 4:
        left, top, right, bottom = data
        data, length = ((right - left) / size[0], 0, left, 0, (bottom - top) / size[1], top), 6
    if length == 4 or any(isinstance(value, int) and abs(value) > 2**63 for value in data):
        return None
    matrix = [float(value) for value in data[:length]]
    if not all(abs(value) < LARGEST_ENTRY for value in matrix):
        return None
    if length == 8:  # on the horizon a position may be 0 / 0
        depths = _at_corners((*matrix[6:], 1), size)
        if min(depths) <= 1e-9 * max(depths):
            return None
    return matrix


def _at_corners(row: Sequence[float], size: tuple[int, int]) -> list[float]:
    return [row[0] * x + row[1] * y + row[2] for x in (0, size[0]) for y in (0, size[1])]


def _in_fixed_point(matrix: list[float], size: tuple[int, int]) -> list[int] | None:
    """None where Pillow does not use it: for a plain scaling, or far from the origin."""
    a, b, c, d, e, f = matrix
    positions = *_at_corners((a, b, c), size), *_at_corners((d, e, f), size), *matrix
    if b == d == 0 or max(*map(abs, positions), *size) > FARTHEST_STEPPED:
        return None
    centred = a, b, c + a * 0.5 + b * 0.5, d, e, f + d * 0.5 + e * 0.5
    return [math.floor(value * 65536 + 0.5) for value in centred]


def _copy_palette(source: Core, target: Core) -> None:
    """Pillow's own transform does that, even of no pixels."""
    target.transform((0, 0, 0, 0), source, _AFFINE, (1, 0, 0, 0, 1, 0))


def transpose(image: Image.Image, method: Any) -> Image.Image | None:
    image.load()
    source = image.im
    work = "transpose bytes" if source.mode in ("1", "L", "P") else "transpose"
    if is_small(source, work) or not isinstance(method, int) or method not in _TURNS:
        return None
    swaps, mirrors, flips = _TURNS[Image.Transpose(method)]
    if source.mode not in STORED_TYPES:
        return None
    core = blank_like(source, source.size[::-1] if swaps else source.size, keep_palette=True)
    turn(raster(source), fresh_raster(core), swaps, mirrors, flips)()
    return image._new(core)
