"""Pillow images in and out: in place if possible, and otherwise through Pillow's public calls."""

from importlib import import_module

import numpy as np
from PIL import Image, ImageFile, ImagePalette

from . import arguments, pillow_memory, sample_types
from .arrays import raster_of, writable_raster
from .pillow_memory import STORED_TYPES
from .results import ResultBuffer
from .sample_types import Array, DType, Types

# Pillow would import these in the middle of a call: see `forks.postponed`.
for _module in (Image, ImageFile, ImagePalette):
    for _name in getattr(_module, "__lazy_modules__", ()):
        import_module(_name)

ALPHA_MODES = ("LA", "La", "RGBA", "RGBa")
LONGEST_SIDE = 2**29 - 2  # Pillow counts the bytes of a row in an int

_WITH_ALPHA = {"1": "LA", "L": "LA", "P": "RGBA", "PA": "RGBA", "RGB": "RGBA"}
_OPAQUE = {"1": "L", "P": "RGB"}
_GREY_MODES = {"uint8": "L", "uint16": "I;16", "int32": "I", "float32": "F"}
_CHANNELS_OF_BANDS = {1: (0,), 2: (0, 3), 3: (0, 1, 2), 4: (0, 1, 2, 3)}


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
    depth = None

    def __init__(self, image: Image.Image, types: Types | None, name: str = "image") -> None:
        image.load()
        self.image = image
        self.mode = arguments.choice(f"{name}'s mode", image.mode, STORED_TYPES)
        self.dtype = sample_types.check(name, STORED_TYPES[self.mode], types)
        if pillow_memory.can_access(self.mode):
            self.raster = pillow_memory.raster(image.im)
        else:
            storage = _copy_storage(image)
            height, width, channels = storage.shape
            self.raster = raster_of(storage, (1, height, width, channels), len(image.getbands()))

    @property
    def size(self) -> tuple[int, int]:
        return self.image.size

    def new_result(
        self, out: object, size: tuple[int, int] | None = None, dtype: DType | None = None
    ) -> ResultBuffer[Image.Image]:
        mode, size = self.mode if dtype is None else self.mode_for(dtype), size or self.image.size
        if out is not None:
            raise TypeError(arguments.refusal("out", "None when the input is an Image", out))
        if size[0] > LONGEST_SIDE or size[1] > LONGEST_SIDE:
            raise ValueError(
                f"cannot make an Image of size {size}: no side may exceed {LONGEST_SIDE}"
            )
        pillow_memory.ensure_room(mode, size)
        picture = Image.new(mode, size, None)
        picture.info = self.image.info.copy()
        if self.image.palette and mode in ("P", "PA"):
            picture.putpalette(self.image.getpalette(None) or [], self.image.palette.mode)
        if pillow_memory.can_access(mode):
            return ResultBuffer(pillow_memory.fresh_raster(picture.im), picture)
        return _StagedImage(picture)

    def mode_for(self, dtype: DType) -> str:
        """Only a grey Image can change its type."""
        if dtype == self.dtype:
            return self.mode
        accepted = [self.dtype.name] if self.raster.bands > 1 else list(_GREY_MODES)
        if dtype.name not in accepted:
            modes = f"{arguments.listing(accepted)} for an Image of mode {self.mode}"
            raise TypeError(f"dtype must be {modes}, not {dtype}")
        return _GREY_MODES[dtype.name]


class _StagedImage(ResultBuffer[Image.Image]):
    def __init__(self, picture: Image.Image) -> None:
        self._storage = _blank_storage(picture)
        height, width, channels = self._storage.shape
        rows = self._storage.reshape(1, height, width * channels)
        super().__init__(writable_raster(rows, channels, len(picture.getbands())), picture)

    def finish(self) -> Image.Image:
        mode, bands = self.picture.mode, len(self.picture.getbands())
        if bands == 1 and self._storage.size:
            data = self._storage.astype(STORED_TYPES[mode], copy=False).tobytes()
            self.picture.frombytes(data, "raw", "1;8" if mode == "1" else mode)
        elif self._storage.size:
            planes = [self._storage[..., channel] for channel in _CHANNELS_OF_BANDS[bands]]
            self.picture.paste(Image.merge(mode, [Image.fromarray(plane) for plane in planes]))
        return self.picture


def _blank_storage(like: Image.Image) -> Array:
    """An array laid out as Pillow lays out this mode, so that kernels cannot tell them apart."""
    channels = 4 if len(like.getbands()) > 1 else 1
    return np.zeros((like.height, like.width, channels), STORED_TYPES[like.mode].newbyteorder("="))


def _copy_storage(image: Image.Image) -> Array:
    storage = _blank_storage(image)
    if storage.size:
        bands = image.split() if storage.shape[2] > 1 else (image,)
        for channel, band in zip(_CHANNELS_OF_BANDS[len(bands)], bands, strict=True):
            storage[..., channel] = np.asarray(band.convert("L") if band.mode == "1" else band)
    return storage
