"""Photographs of any size, depth and layout."""

from dataclasses import dataclass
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
MODES = {1: "L", 3: "RGB", 4: "RGBA"}


@dataclass(frozen=True)
class InputSpec:
    size: Size = FULL_HD
    channels: int = 1
    dtype: str = "uint8"
    layout: str = "HWC"  # or "CHW", or "Image"
    content: str = "photo"  # with seeded noise in its low bits; or "noise"; or "flat"

    def __str__(self) -> str:
        return f"{self.size[0]}×{self.size[1]}×{self.channels} {self.dtype} {self.layout}"

    def count(self) -> int:
        return self.size[0] * self.size[1] * self.channels

    def samples(self) -> Array:
        """With channels last, whatever the layout."""
        return _tiled(self.size, self.channels, self.dtype, self.content)

    def given(self) -> Any:
        """As imgops takes it, with `options`."""
        if self.layout == "Image":
            return Image.fromarray(self.parts()[0]).copy()
        return np.moveaxis(self.samples(), 2, 0).copy() if self.layout == "CHW" else self.parts()[0]

    def options(self, **others: Any) -> dict[str, Any]:
        return others | ({"layout": "CHW"} if self.layout == "CHW" else {})

    def parts(self) -> list[Array]:
        """As a library takes it that knows only channels last."""
        if self.layout == "CHW":
            return list(self.given())
        return [self.samples()[..., 0] if self.channels == 1 else self.samples()]

    def channels_last(self, result: Any) -> Array:
        """Of a result that is laid out as `given` or `parts` is."""
        if isinstance(result, list) or self.layout == "CHW":
            return np.dstack(list(result))
        return np.atleast_3d(result)


@lru_cache(maxsize=2)
def _tiled(size: Size, channels: int, dtype: str, content: str) -> Array:
    tile = _tile(channels, dtype, content)[: size[1], : size[0]]
    return np.pad(tile, [(0, size[1] - len(tile)), (0, size[0] - tile.shape[1]), (0, 0)], "wrap")


@lru_cache(maxsize=32)
def _tile(channels: int, dtype: str, content: str) -> Array:
    with Image.open(PHOTO) as photo:
        bands = np.atleast_3d(np.asarray(photo.convert("L" if channels == 1 else "RGB")))
    levels = np.dstack([bands, bands[::-1], bands[:, ::-1]])[..., :channels]
    levels = np.pad(levels, [(0, len(levels)), (0, levels.shape[1]), (0, 0)], "symmetric")
    rng = np.random.default_rng(0)
    if content == "flat":
        return np.full(levels.shape, 100, dtype)
    if content == "noise":
        levels = rng.integers(0, 256, levels.shape, np.uint8)
    fractions = (levels + rng.random(levels.shape) * 0.999) / 256
    white = np.iinfo(dtype).max + 1 if "int" in dtype else 1
    made: Array = (fractions * white).astype(dtype)
    return made


def array(size: Size, mode: str = "L", dtype: str = "uint8") -> Array:
    return InputSpec(size, len(mode), dtype).parts()[0]


def image(size: Size, mode: str) -> Image.Image:
    if dtype := {"F": "float32", "I;16": "uint16"}.get(mode):
        return Image.fromarray(array(size, "L", dtype)).copy()
    return Image.fromarray(array(size, mode)).convert(mode)
