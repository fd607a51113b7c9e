"""Reach the pixels of a Pillow image in place, where its version and a self-check allow."""

import sys
from functools import cache
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from . import pillow_versions, work
from .kernels.pillow_rows import image_rows, new_image_rows
from .kernels.raster import Raster, WritableRaster
from .sample_types import DType

AnyRaster = TypeVar("AnyRaster", bound=Raster)
Core = Any  # Pillow's ImagingCore
imaging: Any = vars(Image)["core"]  # and the module that makes them

BYTE_MODES = frozenset(
    {"1", "L", "P", "LA", "La", "PA", "RGB", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV", "LAB"}
)

STORED_TYPES: dict[str, DType] = {
    **dict.fromkeys(sorted(BYTE_MODES), np.dtype("u1")),
    "I;16": np.dtype("<u2"),
    "I;16L": np.dtype("<u2"),
    "I;16B": np.dtype(">u2"),
    "I;16N": np.dtype("=u2"),
    "I": np.dtype("i4"),
    "F": np.dtype("f4"),
}

_FORMATS = {
    mode: (Image.getmodebands(mode), dtype.newbyteorder("="))
    for mode, dtype in STORED_TYPES.items()
}
_LARGE_PIXELS = 1 << 26


@cache
def has_direct_access() -> bool:
    if pillow_versions.INSTALLED is None or sys.maxsize < 2**32:
        return False
    try:
        return all(_reads_and_writes(mode) for mode in ("L", "RGB", "I;16N"))
    except (RuntimeError, ValueError, AttributeError):
        return False


def can_access(mode: str) -> bool:
    return STORED_TYPES[mode].isnative and has_direct_access()


def _reads_and_writes(mode: str) -> bool:
    size, dtype = (5, 3), STORED_TYPES[mode]
    bands = Image.getmodebands(mode)
    data = bytes(range(15 * bands * dtype.itemsize))
    source = raster(Image.frombytes(mode, size, data).im)
    copied, target = np.zeros(source.grid, dtype), work.scratch_like(source)
    target.attach(copied)
    work.copy(source, target)()
    if copied.reshape(15, -1)[:, :bands].tobytes() != data:
        return False
    written = Image.new(mode, size)
    work.copy(source, fresh_raster(written.im))()
    return written.tobytes() == data


def blank(kind: type[AnyRaster], mode: str, size: tuple[int, int]) -> AnyRaster:
    """A raster that is laid out as Pillow lays out such an image."""
    bands, dtype = _FORMATS[mode]
    return kind((1, size[1], size[0], 4 if bands > 1 else 1), dtype, bands)


def attach(blank: Raster, core: Core) -> None:
    assert pillow_versions.INSTALLED is not None
    blank.attach(image_rows(core, pillow_versions.INSTALLED.offsets, blank.sample_bytes))


def attach_fresh(blank: WritableRaster, core: Core) -> None:
    """For a new image that is about to be filled."""
    assert pillow_versions.INSTALLED is not None
    blank.attach(new_image_rows(core, pillow_versions.INSTALLED.offsets, blank.sample_bytes))


def raster(core: Core) -> Raster:
    attach(made := blank(Raster, core.mode, core.size), core)
    return made


def fresh_raster(core: Core) -> WritableRaster:
    attach_fresh(made := blank(WritableRaster, core.mode, core.size), core)
    return made


def ensure_room(mode: str, size: tuple[int, int]) -> None:
    """Raise MemoryError now for an image that cannot fit in memory.

    Pillow allocates in small blocks, all of which the system grants, and kills the process later.
    """
    if size[0] * size[1] > _LARGE_PIXELS:
        pixel_bytes = 4 if Image.getmodebands(mode) > 1 else STORED_TYPES[mode].itemsize
        np.empty((size[1], size[0], pixel_bytes), np.uint8)
