"""The short programs that do a job in the command's place, each with two workers.

This file runs by itself, and imports only the library that it is asked for:

    programs.py PROGRAM SOURCE TARGET SUFFIX SETTINGS [STEP [VALUE]]
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

Convert = Callable[[str, str], object]  # from one path to another


def libvips(settings: str, step: str = "", value: str = "") -> Convert:
    import pyvips

    pyvips.cache_set_max(0)  # no file is read twice

    def convert(source: str, target: str) -> None:
        frames = "n=-1" if source.endswith(".gif") else ""
        access = "random" if step in ("rotate", "flip", "tilt") else "sequential"
        if step == "max-bytes":
            _write_within(pyvips.Image.thumbnail(source, 1280, size="down"), target, int(value))
            return
        if step in ("overlay", "pad", "no-orient", "gray"):
            image = pyvips.Image.thumbnail(
                source, int(value), size="down", no_rotate=step == "no-orient"
            )
            image = _after_thumbnail(image, step, int(value), os.path.dirname(source))  # noqa: PTH120
        elif step == "resize":
            width, height = map(int, value.rstrip("!").split("x"))
            size = "force" if value.endswith("!") else "down"
            image = pyvips.Image.thumbnail(f"{source}[{frames}]", width, height=height, size=size)
        else:
            image = _by_libvips(pyvips.Image.new_from_file(source, access=access), step, value)
        image.write_to_file(f"{target}[{settings}]")

    return convert


def _after_thumbnail(image: Any, step: str, side: int, folder: str) -> Any:
    import pyvips

    if step == "overlay":
        logo = pyvips.Image.thumbnail(f"{folder} logo.png", round(image.width / 5), height=side)
        corner = {"x": image.width - logo.width, "y": image.height - logo.height}
        return image.composite2(logo, "over", **corner)[:3]
    if step == "pad":
        return image.colourspace("srgb").gravity("centre", side, side, extend="white")
    return image.colourspace("b-w") if step == "gray" else image


def _write_within(image: Any, target: str, budget: int) -> None:
    """Bisect the quality, in five encodes."""
    image, suffix = image.copy_memory(), "." + target.rpartition(".")[2]
    low, high, quality, best = 1, 85, 85, b""
    for _ in range(5):
        if len(data := image.write_to_buffer(suffix, Q=quality)) <= budget:
            low, best = quality + 1, data
        else:
            high = quality - 1
        if low > high:
            break
        quality = (low + high) // 2
    with open(target, "wb") as file:  # noqa: PTH123
        file.write(best or data)


def _weighted(image: Any, average: Callable[[Any], Any]) -> Any:
    if not image.hasalpha():
        return average(image)
    return average(image.premultiply()).unpremultiply().cast(image.format)


def _by_libvips(image: Any, step: str, value: str) -> Any:
    numbers = value.strip("!").replace("+", "x").split("x")

    def resize(each: Any) -> Any:
        return each.resize(int(numbers[0]) / image.width, vscale=int(numbers[1]) / image.height)

    steps = {
        "": lambda: image,
        "resize-deep": lambda: _weighted(image, resize),  # `thumbnail` would give 8 bits
        "median": lambda: image.median(int(value)),
        "blur": lambda: _weighted(image, lambda each: each.gaussblur(float(value), min_ampl=0.01)),
        "crop": lambda: image.crop(0, 0, *map(int, numbers[:2])),
        "rotate": image.rot90,
        "tilt": lambda: _centre(
            image.rotate(float(value), background=255), image.width, image.height
        ),
        "square": lambda: _centre(image, *[min(image.width, image.height)] * 2),
        "flip": image.fliphor,
    }
    return steps[step]()


def _centre(image: Any, width: int, height: int) -> Any:
    return image.gravity("centre", width, height, extend="white")


def numpy(settings: str, step: str, value: str = "") -> Convert:
    """On stacks of (Z, C, Y, X). A blur is SciPy's."""
    from functools import cache

    import numpy as np
    import tifffile

    @cache
    def reference(path: str) -> Any:
        plane = tifffile.imread(path)
        return plane if step == "subtract" else (plane.mean() / plane).astype(np.float32)

    def changed(stack: Any, folder: str) -> Any:
        if step == "subtract":
            dark = reference(f"{folder} dark.tif")
            return np.maximum(stack, dark) - dark
        if step == "divide":
            return stack * reference(f"{folder} flat.tif")
        if step == "project":
            return getattr(np, value)(stack, axis=0, keepdims=True)
        if step == "channel":
            return stack[:, 1:]
        if step == "stretch":
            low, high = np.percentile(stack, (0.5, 99.8), (0, 2, 3), keepdims=True).astype("f4")
            return (stack - low) * (np.iinfo(stack.dtype).max / (high - low))
        if step == "bin":
            depth, channels, height, width = stack.shape
            blocks = stack[..., : height // 2 * 2, : width // 2 * 2]
            blocks = blocks.reshape(depth // 2, 2, channels, height // 2, 2, width // 2, 2)
            return blocks.sum(1, np.float32).sum(3).sum(4) / 8
        from scipy import ndimage

        return ndimage.gaussian_filter(stack, (1, 0, 2, 2), mode="nearest", output=np.float32)

    def convert(source: str, target: str) -> None:
        stack = tifffile.imread(source)
        result = changed(stack, os.path.dirname(source))  # noqa: PTH120
        if result.dtype != stack.dtype:
            result.round(out=result).clip(0, np.iinfo(stack.dtype).max, out=result)
        result = result.astype(stack.dtype, copy=False)
        tifffile.imwrite(target, result, imagej=True, metadata={"axes": "ZCYX"})

    return convert


def opencv(settings: str, step: str, value: str) -> Convert:
    import cv2

    def convert(source: str, target: str) -> None:
        image: Any = cv2.imread(source)
        if step == "median":
            image = cv2.medianBlur(image, int(value))
        else:
            size = [*map(int, value.rstrip("!").split("x"))]
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        cv2.imwrite(target, image, [cv2.IMWRITE_JPEG_QUALITY, int(settings.removeprefix("Q="))])

    return convert


def in_memory(settings: str, step: str = "", value: str = "") -> Convert:
    """As a server calls imgops."""
    from imgops import batch

    makers: dict[str, Any] = {"median": int, "blur": float, "rotate": int}
    steps = [getattr(batch, step.title())(makers.get(step, str)(value))] if step else []
    quality = int(settings) if settings else None

    def convert(source: str, target: str) -> None:
        format: Any = target.rpartition(".")[2]
        with open(source, "rb") as upload, open(target, "wb") as result:  # noqa: PTH123
            result.write(batch.convert_all(upload, steps, format=format, quality=quality)[0].data)

    return convert


def main(program: str, source: str, target: str, suffix: str, *arguments: str) -> None:
    programs: dict[str, Callable[..., Convert]] = {
        "libvips": libvips,
        "OpenCV": opencv,
        "NumPy": numpy,
        "batch.convert": in_memory,
    }
    convert, names = programs[program](*arguments), sorted(os.listdir(source))  # noqa: PTH208
    results = (f"{target}/{name.partition('.')[0]}.{suffix}" for name in names)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(convert, (f"{source}/{name}" for name in names), results))


if __name__ == "__main__":
    main(*sys.argv[1:])
