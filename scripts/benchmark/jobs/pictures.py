"""The files that the jobs read: mosaics of real photographs, screenshots and animations."""

import pydoc_data.topics
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pyvips
import tifffile
from PIL import Image, ImageDraw, ImageFont

from ..inputs import Array, Size

DISTINCT = 8  # pictures in a folder; its other files are links to them
FRAMES = 24  # of an animation, and of each of a stack's two channels
SIDE_FILES = ("logo.png", "dark.tif", "flat.tif")  # each lies beside a folder, after its name

_SAVING: dict[str, dict[str, Any]] = {
    "jpg": {"Q": 92, "subsample_mode": "on"},
    "png": {"filter": "all"},
    "webp": {"Q": 90, "effort": 1},
    "tif": {"compression": "deflate", "predictor": "horizontal"},
    "gif": {"effort": 1},
    "avif": {"Q": 75, "effort": 0, "bitdepth": 8},
}


@dataclass(frozen=True)
class Source:
    suffix: str
    size: Size
    content: str = "photo"  # or "screenshot", "animation" or "stack"
    channels: int = 3
    bits: int = 8

    def __str__(self) -> str:
        mode = ("grey", "grey and alpha", "RGB", "RGBA")[self.channels - 1]
        mode = f"2×{FRAMES}" if self.content == "stack" else mode
        depth = "16-bit " * (self.bits > 8)
        return f"{self.size[0]}×{self.size[1]} {depth}{mode} {self.content} .{self.suffix}"

    @property
    def pixels(self) -> int:
        return self.size[0] * self.size[1] * (FRAMES if self.content == "animation" else 1)

    def folder(self, files: int, workspace: Path, photos: Path) -> Path:
        """Make a folder of such files, unless the workspace has it."""
        folder = workspace / f"{files} of {self}"
        for number in range(0 if folder.exists() else files):
            path, first = (folder / f"{n}.{self.suffix}" for n in (number, number % DISTINCT))
            folder.mkdir(parents=True, exist_ok=True)
            if path == first:
                self._save(path, Random(f"{self} {number}"), photos)
            else:
                path.hardlink_to(first)
        logo, dark, flat = (f"{folder} {name}" for name in SIDE_FILES)
        mark = np.dstack([_mosaic((600, 240), Random(0), photos), 255 * _cutout((600, 240))])
        Image.fromarray(mark.astype(np.uint8)).save(logo)
        if self.content == "stack":
            noise = np.random.default_rng(0).integers(0, 9, self.size[::-1], f"u{self.bits // 8}")
            tifffile.imwrite(dark, noise)
            tifffile.imwrite(flat, 200 + noise)
        return folder

    def _save(self, path: Path, rng: Random, photos: Path) -> None:
        if self.content == "stack":
            planes = _pan(self.size, rng, photos).reshape(FRAMES, *self.size[::-1], 3)[..., :2]
            stack = np.moveaxis(planes, 3, 1).astype(f"u{self.bits // 8}")
            if self.bits > 8:
                stack = stack * 256 + np.random.default_rng(0).integers(0, 256, stack.shape, "u2")
            tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "ZCYX"})
            return
        draw = {"photo": _mosaic, "screenshot": _screenshot, "animation": _pan}[self.content]
        samples = draw(self.size, rng, photos)[..., : 3 if self.channels > 2 else 1]
        if self.bits > 8:  # a sensor's noise fills the low bits
            noise = np.random.default_rng(0).integers(0, 256, samples.shape, np.uint16)
            samples = samples * np.uint16(256) + noise
        if self.channels % 2 == 0:
            cover = _cutout(samples.shape[1::-1]) * np.iinfo(samples.dtype).max
            samples = np.dstack([samples, cover.astype(samples.dtype)])
        spaces = ("b-w", "srgb") if self.bits == 8 else ("grey16", "rgb16")
        image = pyvips.Image.new_from_array(samples, interpretation=spaces[self.channels > 2])
        settings = _SAVING[self.suffix] | {"page_height": self.size[1]}
        if self.suffix == "png" and self.content == "screenshot":
            settings["filter"] = "none"
        image.write_to_file(str(path), **settings)


@cache
def _photographs(folder: Path) -> list[Path]:
    """The JPEGs of 2 MP or more, if there are any, and otherwise every picture in colour."""
    found = {path.resolve() for path in folder.rglob("*") if path.suffix in (".jpg", ".png")}
    headers = {path: Image.open(path) for path in sorted(found)}
    coloured = [path for path, image in headers.items() if image.mode == "RGB"]
    large = [p for p in coloured if p.suffix == ".jpg" and np.prod(headers[p].size) >= 2e6]
    return large or coloured


def _mosaic(size: Size, rng: Random, photos: Path) -> Array:
    """Photographs side by side at their own scale, with their grain. A small one is shrunk."""
    mosaic, top = Image.new("RGB", size), 0
    while top < size[1]:
        left, lowest = 0, size[1]
        while left < size[0]:
            photo = Image.open(rng.choice(_photographs(photos)))
            photo.draft(None, size)
            mosaic.paste(photo, (left, top))
            left, lowest = left + photo.width, min(lowest, photo.height)
        top += lowest
    return np.asarray(mosaic)


def _screenshot(size: Size, rng: Random, photos: Path) -> Array:
    """Windows of antialiased text, and a small photograph."""
    screen, font = Image.new("RGB", size, "#f4f4f4"), ImageFont.load_default(17)
    lines = [line for text in pydoc_data.topics.topics.values() for line in text.splitlines()]
    pen, start = ImageDraw.Draw(screen), rng.randrange(len(lines))
    for left in range(0, size[0], 760):
        pen.rectangle((left, 0, left + 750, 40), rng.choice(["#336699", "#444", "#a33"]))
        for top in range(50, size[1], 24):
            start = (start + 1) % len(lines)
            pen.text((left + 16, top), lines[start], rng.choice(["#111", "#111", "#26a"]), font)
    inset = _mosaic((size[0] // 6 + 1, size[1] // 6 + 1), rng, photos)
    screen.paste(Image.fromarray(inset), (size[0] // 2, size[1] // 2))
    return np.asarray(screen)


def _pan(size: Size, rng: Random, photos: Path) -> Array:
    """The frames of a camera's sweep, one above the other."""
    scene = _mosaic((size[0] + 4 * FRAMES, size[1]), rng, photos)
    return np.vstack([scene[:, 4 * frame :][:, : size[0]] for frame in range(FRAMES)])


def _cutout(size: tuple[int, ...]) -> Array:
    """An ellipse with a soft edge."""
    across, down = (np.linspace(-1, 1, side, dtype=np.float32) for side in size)
    return np.asarray(20 * (0.95 - np.hypot(across, down[:, None]))).clip(0, 1)
