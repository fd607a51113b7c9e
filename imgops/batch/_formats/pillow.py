"""Pillow's codecs, used for pixels only.

`Image.open` and `load` obey process-wide settings, such as MAX_IMAGE_PIXELS and
LOAD_TRUNCATED_IMAGES. A plugin's class and `Image.frombytes` obey none.
"""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

import imgops
from imgops.batch._document import Document
from imgops.batch._document.pictures import (
    Array,
    Picture,
    as_picture,
    colour_space,
    has_alpha,
    is_deep,
)
from imgops.batch._errors import damaged
from imgops.batch._formats import checks
from imgops.batch._pillow_internals import sharing_pixels


def decode(header: Any, coded: bytes) -> Image.Image:
    """Decode the picture of an opened file from its coded bytes, which must fill it."""
    ((codec, _, _, arguments),) = header.tile
    arguments = arguments if isinstance(arguments, tuple) else (arguments,)
    if header.mode == "P" and header.palette is None:
        raise damaged("its palette is missing")
    with checks.decoding():
        image = Image.frombytes(header.mode, header.size, coded, codec, arguments)
        if header.mode == "P":
            image.putpalette(header.palette.palette, header.palette.rawmode or "RGB")
    return image


def packed(picture: Picture) -> Array:
    """Return 8-bit samples. The picture has no palette."""
    if is_deep(picture):
        picture = imgops.multiply(picture, 255 / 65535, dtype=np.uint8)
    elif isinstance(picture, Image.Image) and picture.mode == "1":
        picture = picture.convert("L")
    return np.asarray(picture)


def eight_bits(picture: Picture) -> Image.Image:
    image = as_picture(packed(picture) if is_deep(picture) else picture)
    assert isinstance(image, Image.Image)
    return image


def in_one_mode(document: Document) -> list[Image.Image]:
    """Convert the frames to the simplest 8-bit mode that holds them all."""
    images = [eight_bits(frame.picture) for frame in document.frames]
    mode = "L" if all(colour_space(image) == "GRAY" for image in images) else "RGB"
    mode += "A" if any(map(has_alpha, images)) else ""
    return [image if image.mode == mode else image.convert(mode) for image in images]


def encode(image: Image.Image, format: str, **options: Any) -> bytes:
    # In memory, because Pillow overlooks a short write to a file when the disk fills.
    buffer, bare = io.BytesIO(), _bare(image)
    with checks.encoding(format):
        bare.save(buffer, format, **options)
    return buffer.getvalue()


def encode_frames(images: Sequence[Image.Image], format: str, **options: Any) -> bytes:
    if len(images) > 1:
        options |= {"save_all": True, "append_images": [_bare(image) for image in images[1:]]}
    return encode(images[0], format, **options)


def _bare(image: Image.Image) -> Image.Image:
    """Share the pixels but not `info`, from which Pillow would copy metadata behind our back."""
    bare = sharing_pixels(image)
    bare.info = {key: value for key, value in image.info.items() if key == "transparency"}
    return bare
