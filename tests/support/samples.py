"""Seeded inputs."""

from pathlib import Path

import numpy as np
from PIL import Image

from .buffers import unaligned

ROOT = Path(__file__).parents[2]
BYTE_MODES = ("L", "LA", "La", "RGB", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV", "LAB")
MAPPED_MODES = ("L", "RGBA", "RGBX", "CMYK", "I;16", "I;16B")
DEEP_MODES = ("I;16", "I;16L", "I;16B", "I;16N", "I", "F")
ALL_MODES = ("1", "P", "PA", *BYTE_MODES, *DEEP_MODES)
# Those that the kernels of the blurs and the resize take without widening.
AVERAGED_TYPES = tuple(map(np.dtype, ("u1", "u2", "i2", "i4", "f2", "f4", "f8")))
VECTOR_WIDTHS = (1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129)


def pick(rng, options):
    return options[rng.integers(len(options))]


def noise(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind in "fc":
        return (rng.standard_normal(shape) * 100).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def extremes(dtype, nan=True):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        values = [0.0, 1.0, 0.5, limits.max, limits.smallest_subnormal, np.inf, *[np.nan] * nan]
        return np.concatenate([np.array(values, dtype), -np.array(values, dtype)])
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([low, low + 1, max(low, -1), 0, 1, 2, high // 2, high - 1, high], dtype)


def awkward(rng, shape, dtype, nan=True):
    """Noise in which no, a few, or nearly all samples are extremes, and so often tie."""
    special = rng.random(shape) < pick(rng, (0, 0.02, 0.3, 0.97))
    return np.where(special, rng.choice(extremes(dtype, nan), shape), noise(rng, shape, dtype))


def at_an_odd_address(image):
    """The same picture as Pillow maps it from a file whose header has an odd length."""
    memory = unaligned(np.frombuffer(image.tobytes(), "u1"))
    mapped = Image.frombuffer(image.mode, image.size, memory, "raw", image.mode, 0, 1)
    assert mapped.readonly and memory.ctypes.data % 2
    return mapped


def noise_image(rng, mode, size):
    if mode == "F":
        return Image.fromarray(noise(rng, size[::-1], "f4"))
    image = Image.frombytes(mode, size, rng.bytes(4 * size[0] * size[1]))
    if mode in ("P", "PA"):
        image.putpalette(rng.bytes(768))
    image.info["comment"] = b"kept"
    return image


def photo(name="coffee.png"):
    with Image.open(ROOT / "data" / name) as image:
        return image.copy()


def random_box(rng, size):
    """None, or a box of whole or fractional pixels."""
    kind = rng.integers(3)
    if not kind:
        return None
    (left, right), (top, bottom) = (
        np.sort(
            rng.choice(side + 1, 2, replace=False) if kind == 1 else rng.random(2) * side
        ).tolist()
        for side in size
    )
    return left, top, right, bottom
