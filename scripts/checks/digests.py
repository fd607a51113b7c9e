"""Print a digest of each kind of result, for comparing builds and machines."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import imgops
from imgops import pil

FILTERS: Any = [
    "box",
    "bilinear",
    "hamming",
    "bicubic",
    "lanczos",
    "mks2013",
    "mks2021",
    "nearest",
    "nearest_floor",
]
BORDERS: Any = ("replicate", "reflect", "mirror", "wrap", "constant")
MODES = ("1", "L", "P", "LA", "RGB", "RGBA", "CMYK", "I;16", "I;16B", "I", "F")


def ranks(picture: Any) -> Iterator[Any]:
    for number, size in enumerate((3, 5, 7, 9, 15, 31)):
        for footprint in ("box", "cross", "disk"):
            yield imgops.median_filter(picture, size, footprint=footprint, nan="omit")
        border = BORDERS[number % len(BORDERS)]
        yield imgops.min_filter(picture, size, border=border, fill=1)
        yield imgops.max_filter(picture, (size, 2), border=border)
        yield imgops.percentile_filter(picture, 0, 30, footprint=np.tri(size), border=border)
    yield imgops.rank_filter(picture, 4, -2)
    yield imgops.max_filter(picture, 9, footprint="cross")
    yield imgops.median_filter(picture, 1)
    yield imgops.median_filter(picture, threshold=0.25)


def resizes(picture: Any, has_alpha: bool) -> Iterator[Any]:
    for filter in FILTERS:
        for target in ((17, 23), (150, 90), (2, 1)):
            yield imgops.resize(picture, target, filter, box=(0.3, 1, 70.6, 50))
            yield imgops.resize(picture, target, filter, reducing_gap=2)
            yield imgops.resize(picture, target, filter, antialias=False)
            yield imgops.resize(picture, target, filter, like_pillow=False)
            if has_alpha:
                yield imgops.resize(picture, target, filter, alpha=True, linear=True)


def warps(picture: Any) -> Iterator[Any]:
    for filter in ("nearest", "bilinear", "bicubic"):
        for border, tilt in zip(BORDERS, (0, 1e-4, 0, 0.02, -1e-3), strict=True):
            matrix = [[0.9, 0.3, -7], [-0.2, 1.1, 5], [tilt, tilt / 2, 1]]
            yield imgops.warp(picture, matrix, (90, 60), filter, border=border, fill=1)
    for dtype in ("f2", "f4", "f8"):
        yield imgops.normalize(picture, 0.4, 0.3, dtype=dtype, to_layout="CHW")


def blurs(picture: Any) -> Iterator[Any]:
    weights = np.random.default_rng(1).normal(size=(4, 7))
    for size, border in zip((1, 2, 5, 18, 60), BORDERS, strict=True):
        yield imgops.gaussian_filter(picture, (size / 3, 1.1), border=border, fill=1)
        yield imgops.mean_filter(picture, (size, 4), border=border)
        yield imgops.sharpen(picture, size / 3, 0.7, border=border)
        yield imgops.correlate(picture, weights[:, :size], border=border)
    yield imgops.correlate(picture, (weights[0], weights[1]))


def volumes(picture: NDArray[Any]) -> Iterator[Any]:
    """The rows serve as planes, and the channels as columns."""
    sizes = (3, 3, 3), (5, 2, 3), (5, 5, 5), (7, 7, 7), (1, 1, 9)
    for size, border in zip(sizes, BORDERS, strict=True):
        for function in (imgops.median_filter, imgops.mean_filter, imgops.white_tophat):
            yield function(picture, size, border=border, layout="DHW")
    yield imgops.gaussian_filter(picture, (1, 0.5, 2), layout="DHW")
    yield imgops.stack_median(picture[1:], nan="omit")
    yield imgops.downsample(picture, (3, 2))


def of_an_array(picture: NDArray[Any]) -> Iterator[Any]:
    yield from ranks(picture)
    yield from blurs(picture)
    yield from volumes(picture)
    yield from warps(picture)
    if picture.shape[2] > 1 and picture.dtype.kind != "i":
        yield imgops.gaussian_filter(picture, 2, alpha=True, linear=True)
    yield from resizes(picture, picture.shape[2] > 1 and picture.dtype.kind != "i")
    for dtype in ("u1", "i2", "i4", "f2", "f4", "f8"):
        yield imgops.multiply(picture, picture[::-1], dtype=dtype)
        yield imgops.multiply(picture, picture[..., 0], rounding="half_up", dtype=dtype)
        yield imgops.multiply(picture, 1e9, scale=0.37, overflow="wrap", dtype=dtype)
    yield imgops.upsample(picture, 3)
    for order in ("DCR", "CRD"):
        yield (deep := imgops.space_to_depth(picture[1:, 1:], 2, order=order))
        yield imgops.depth_to_space(deep, 2, order=order)
        yield imgops.depth_to_space(np.moveaxis(deep, 2, 0), 2, order=order, layout="CHW")
    if picture.dtype == "f4":
        yield imgops.from_half(imgops.to_half(picture))


def of_an_image(image: Image.Image) -> Iterator[Image.Image]:
    yield from ranks(image)
    yield from blurs(image)
    yield from warps(image)
    yield from resizes(image, image.mode in ("LA", "RGBA"))
    yield imgops.multiply(image, 0.7)
    yield (large := imgops.upsample(image, (5, 7)))
    if image.mode in ("L", "RGB", "RGBA"):
        yield pil.reduce(large, (3, 2))
        yield pil.multiply(large, large.rotate(180))
        yield large.filter(pil.MedianFilter(5))
        yield image.filter(pil.ModeFilter(9))
        yield image.filter(pil.BoxBlur(2.5))


def main() -> None:
    rng = np.random.default_rng(0)
    results: dict[str, Iterator[Any]] = {}
    for channels in (1, 3, 4):
        levels = rng.integers(0, 65536, (53, 71, channels))
        for dtype in map(np.dtype, ("u1", "u2", "i2", "i4", "f2", "f4", "f8")):
            picture = (levels / 65536 if dtype.kind == "f" else levels).astype(dtype)
            if dtype.kind == "f":
                picture[5, 5:9, -1] = np.nan, -np.nan, np.inf, -0.0
            results[f"{dtype} {channels}"] = of_an_array(picture)
    for mode in MODES:
        noise = Image.frombytes("RGBA", (71, 53), rng.bytes(4 * 71 * 53))
        source = noise.convert("I") if mode.startswith("I;16") else noise
        if mode == "P":  # Pillow's choice of a palette differs between systems
            (source := noise.getchannel("R")).putpalette(noise.tobytes()[:1024], "RGBA")
        results[mode] = of_an_image(source.convert(mode))
    for name, pictures in results.items():
        for number, result in enumerate(pictures):
            print(name, number, hashlib.sha256(result.tobytes()).hexdigest()[:16])


if __name__ == "__main__":
    main()
