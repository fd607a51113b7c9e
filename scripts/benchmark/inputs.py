"""Photographs of any size and depth."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Size = tuple[int, int]

PHOTO = Path(__file__).parents[2] / "data" / "coffee.png"
FULL_HD, TWELVE_MP = (1920, 1080), (4000, 3000)


@lru_cache(maxsize=4)
def array(size: Size, mode: str = "L", dtype: str = "uint8", content: str = "photo") -> Array:
    """A tiled photograph, whose low bits are seeded noise; or "noise"; or "flat"."""
    with Image.open(PHOTO) as photo:
        tile = np.asarray(photo.convert(mode.removesuffix("A")))
    if mode == "RGBA":
        tile = np.dstack([tile, tile[::-1, :, 0]])
    padding = [(0, size[1]), (0, size[0]), (0, 0)][: tile.ndim]
    levels = np.pad(tile, padding, "symmetric")[: size[1], : size[0]]
    rng = np.random.default_rng(0)
    if content == "flat":
        return np.full(levels.shape, 100, dtype)
    if content == "noise":
        levels = rng.integers(0, 256, levels.shape, np.uint8)
    if dtype == "uint8":
        return levels.copy()
    fractions = (levels + rng.random(levels.shape, np.float32) * 0.999) / 256
    made: Array = (fractions * 65536 if dtype == "uint16" else fractions).astype(dtype)
    return made


def image(size: Size, mode: str) -> Image.Image:
    return Image.fromarray(array(size, mode)).copy()
