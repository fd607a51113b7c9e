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
        access = "random" if step in ("rotate", "flip") else "sequential"
        if step == "resize":
            width, height = map(int, value.rstrip("!").split("x"))
            size = "force" if value.endswith("!") else "down"
            image = pyvips.Image.thumbnail(f"{source}[{frames}]", width, height=height, size=size)
        else:
            image = _by_libvips(pyvips.Image.new_from_file(source, access=access), step, value)
        image.write_to_file(f"{target}[{settings}]")

    return convert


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
        "flip": image.fliphor,
    }
    return steps[step]()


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
            result.write(batch.convert(upload, steps, format=format, quality=quality).data)

    return convert


def main(program: str, source: str, target: str, suffix: str, *arguments: str) -> None:
    programs: dict[str, Callable[..., Convert]] = {
        "libvips": libvips,
        "OpenCV": opencv,
        "batch.convert": in_memory,
    }
    convert, names = programs[program](*arguments), sorted(os.listdir(source))  # noqa: PTH208
    results = (f"{target}/{name.partition('.')[0]}.{suffix}" for name in names)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(convert, (f"{source}/{name}" for name in names), results))


if __name__ == "__main__":
    main(*sys.argv[1:])
