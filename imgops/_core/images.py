"""Pillow images in and out: in place if possible, and otherwise through Pillow's public calls."""

import numpy as np
from PIL import Image

from . import _arguments, _pillow_memory, _sample_types
from ._arrays import Target, raster_of
from ._kernels.raster import Raster
from ._pillow_memory import STORED_TYPES
from ._sample_types import Array, Types

ALPHA_MODES = ("LA", "La", "RGBA", "RGBa")
LONGEST_SIDE = 2**29 - 2  # Pillow counts the bytes of a row in an int

_WITH_ALPHA = {"1": "LA", "L": "LA", "P": "RGBA", "PA": "RGBA", "RGB": "RGBA"}
_OPAQUE = {"1": "L", "P": "RGB"}
_BAND_LANES = {1: (0,), 2: (0, 3), 3: (0, 1, 2), 4: (0, 1, 2, 3)}


def in_colours(image: Image.Image) -> Image.Image:
    """Replace palette indices, single bits and a colour key with the colours they stand for."""
    image.load()
    if image.mode in _WITH_ALPHA and image.has_transparency_data:
        converted = image.convert(_WITH_ALPHA[image.mode])
        converted.info.pop("transparency", None)
        return converted
    return image.convert(_OPAQUE[image.mode]) if image.mode in _OPAQUE else image


class ImageSource:
    """An image that an operation reads, as it is stored. Results get `mode`."""

    __slots__ = ("dtype", "image", "mode", "raster")

    def __init__(self, image: Image.Image, types: Types | None, name: str = "image") -> None:
        image.load()
        self.image = image
        self.mode = _arguments.choice(f"{name}'s mode", image.mode, STORED_TYPES)
        self.dtype = _sample_types.check(name, STORED_TYPES[self.mode], types)
        if _in_place(self.mode):
            self.raster = _pillow_memory.raster(image.im)
        else:
            self.raster = _storage_raster(_copy_storage(image), self.mode)

    @property
    def size(self) -> tuple[int, int]:
        return self.image.size

    def target(self, size: tuple[int, int] | None, out: object) -> Target[Image.Image]:
        if out is not None:
            raise TypeError(_arguments.refusal("out", "None when the input is an Image", out))
        mode, size = self.mode, size or self.image.size
        if max(size) > LONGEST_SIDE:
            raise ValueError(f"an Image's sides must be at most {LONGEST_SIDE}, not {size}")
        _pillow_memory.ensure_room(mode, size)
        if _in_place(mode):
            result = Image.new(mode, size, None)
            return Target(_pillow_memory.fresh_raster(result.im), lambda: self._dress(result))
        storage = _blank_storage(mode, size)
        return Target(
            _storage_raster(storage, mode), lambda: self._dress(_from_storage(storage, mode))
        )

    def _dress(self, result: Image.Image) -> Image.Image:
        result.info = self.image.info.copy()
        if self.image.palette and result.mode in ("P", "PA"):
            result.putpalette(self.image.getpalette(None) or [], self.image.palette.mode)
        return result


def _in_place(mode: str) -> bool:
    return STORED_TYPES[mode].isnative and _pillow_memory.is_reachable()


def _blank_storage(mode: str, size: tuple[int, int]) -> Array:
    """An array laid out as Pillow lays out this mode, so that kernels cannot tell them apart."""
    lanes = 4 if Image.getmodebands(mode) > 1 else 1
    return np.zeros((size[1], size[0], lanes), STORED_TYPES[mode].newbyteorder("="))


def _storage_raster(storage: Array, mode: str) -> Raster:
    height, width, lanes = storage.shape
    return raster_of(storage, (1, height, width, lanes), Image.getmodebands(mode))


def _copy_storage(image: Image.Image) -> Array:
    storage = _blank_storage(image.mode, image.size)
    if storage.size:
        bands = image.split() if storage.shape[2] > 1 else (image,)
        for lane, band in zip(_BAND_LANES[len(bands)], bands, strict=True):
            storage[..., lane] = np.asarray(band.convert("L") if band.mode == "1" else band)
    return storage


def _from_storage(storage: Array, mode: str) -> Image.Image:
    size = storage.shape[1], storage.shape[0]
    if storage.shape[2] == 1:
        data = storage.astype(STORED_TYPES[mode], copy=False).tobytes()
        return Image.frombytes(mode, size, data, "raw", "1;8" if mode == "1" else mode)
    lanes = _BAND_LANES[Image.getmodebands(mode)]
    bands = [Image.frombytes("L", size, storage[..., lane].tobytes()) for lane in lanes]
    return Image.merge(mode, bands)
