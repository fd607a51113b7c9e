"""Pillow images in and out: in place if possible, and otherwise through Pillow's public calls."""

from importlib import import_module
from typing import Any

import numpy as np
from PIL import Image, ImageFile, ImagePalette

from . import arguments, pillow_memory, sample_types
from .kernels.raster import Raster, WritableRaster
from .pillow_memory import STORED_TYPES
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


def colour_mode(image: Image.Image) -> str:
    if image.mode in _WITH_ALPHA and image.has_transparency_data:
        return _WITH_ALPHA[image.mode]
    return _OPAQUE.get(image.mode, image.mode)


def in_colours(image: Image.Image) -> Image.Image:
    """Replace palette indices, single bits and a colour key with the colours they stand for."""
    image.load()
    if (mode := colour_mode(image)) == image.mode:
        return image
    converted = image.convert(mode)
    converted.info.pop("transparency", None)
    return converted


def facts_of(image: Image.Image) -> tuple[object, ...]:
    """All that a plan may depend on. A few formats learn their size or mode only as they load."""
    image.load()
    mode = image.mode
    is_plain = mode not in _OPAQUE and "transparency" not in image.info
    return mode, image.size, is_plain or colour_mode(image)


class ImageSource:
    """Images like this loaded one, in colours unless `types` is None. Results get `mode`."""

    __slots__ = ("_converts", "_is_direct", "dtype", "image", "mode", "raster", "size")
    depth = None

    def __init__(self, like: Image.Image, types: Types | None, name: str = "image") -> None:
        mode = like.mode if types is None else colour_mode(like)
        self.mode, self.size = arguments.choice(f"{name}'s mode", mode, STORED_TYPES), like.size
        self.dtype = sample_types.check(name, STORED_TYPES[mode], types)
        self.raster = pillow_memory.blank(Raster, mode, like.size)
        self._converts, self._is_direct = mode != like.mode, pillow_memory.can_access(mode)

    def attach(self, image: Image.Image) -> None:
        self.image: Image.Image | None = (image := in_colours(image) if self._converts else image)
        if self._is_direct:
            pillow_memory.attach(self.raster, image.im)
        else:
            self.raster.attach(_copy_storage(image))

    def detach(self) -> None:
        self.image = None
        self.raster.detach()

    def new_result(
        self, out: object, size: tuple[int, int] | None = None, dtype: DType | None = None
    ) -> "ImageResult":
        mode, size = self.mode if dtype is None else self.mode_for(dtype), size or self.size
        if out is not None:
            raise TypeError(arguments.refusal("out", "None when the input is an Image", out))
        if size[0] > LONGEST_SIDE or size[1] > LONGEST_SIDE:
            raise ValueError(
                f"cannot make an Image of size {size}: no side may exceed {LONGEST_SIDE}"
            )
        pillow_memory.ensure_room(mode, size)
        return ImageResult(mode, size)

    def mode_for(self, dtype: DType) -> str:
        """Only a grey Image can change its type."""
        if dtype == self.dtype:
            return self.mode
        accepted = [self.dtype.name] if self.raster.bands > 1 else list(_GREY_MODES)
        if dtype.name not in accepted:
            modes = f"{arguments.listing(accepted)} for an Image of mode {self.mode}"
            raise TypeError(f"dtype must be {modes}, not {dtype}")
        return _GREY_MODES[dtype.name]


class ImageResult:
    """A new image, with the first source's `info` and palette."""

    __slots__ = ("_image", "_is_direct", "_mode", "raster")

    def __init__(self, mode: str, size: tuple[int, int]) -> None:
        self.raster = pillow_memory.blank(WritableRaster, mode, size)
        self._mode, self._is_direct = mode, pillow_memory.can_access(mode)

    def attach(self, out: None, sources: tuple[Any, ...]) -> None:
        model = sources[0].image
        if self._is_direct and self._mode not in ("P", "PA"):  # Image.new takes 2 µs more
            core = pillow_memory.imaging.new(self._mode, self.raster.size)
            self._image: Any = model._new(core)
            pillow_memory.attach_fresh(self.raster, core)
            return
        self._image = image = Image.new(self._mode, self.raster.size, None)
        image.info = model.info.copy()
        if model.palette and self._mode in ("P", "PA"):
            image.putpalette(model.getpalette(None) or [], model.palette.mode)
        if self._is_direct:
            pillow_memory.attach_fresh(self.raster, image.im)
        else:
            self.raster.attach(_blank_storage(image))

    def finish(self) -> Any:
        if not self._is_direct and self.raster.nbytes:
            _fill(self._image, self.raster.rows.reshape(self.raster.grid[1:]))
        return self._image

    def detach(self) -> None:
        self._image = None
        self.raster.detach()


def _fill(image: Image.Image, storage: Array) -> None:
    mode, bands = image.mode, len(image.getbands())
    if bands == 1:
        data = storage.astype(STORED_TYPES[mode], copy=False).tobytes()
        image.frombytes(data, "raw", "1;8" if mode == "1" else mode)
    else:
        planes = [storage[..., channel] for channel in _CHANNELS_OF_BANDS[bands]]
        image.paste(Image.merge(mode, [Image.fromarray(plane) for plane in planes]))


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
