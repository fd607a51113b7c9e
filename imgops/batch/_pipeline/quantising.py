"""Reducing a document to a number of colours."""

from dataclasses import replace

import numpy as np
from PIL import Image

from imgops.batch._document import Document, Notify
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.pictures import colour_space, expand_palette, is_deep
from imgops.batch._document.samples import as_uint16
from imgops.batch._errors import UnsupportedError
from imgops.batch._formats import pillow
from imgops.batch._formats.palette import exact_palette, reduced_palette
from imgops.batch._terms import term


def quantised(document: Document, colours: int, keeps_palette: bool, notify: Notify) -> Document:
    """An animation's frames share one palette, so that they do not flicker."""

    def in_range(frame: Frame) -> Frame:
        if not is_deep(frame.picture):
            return frame
        remedy = f"leave out {term('colors')}"
        samples = as_uint16(frame.picture, frame.metadata.fills_type, "a palette", notify, remedy)
        return replace(frame, picture=samples)

    document = replace(document, frames=Frames(map(in_range, document.frames)))
    if document.animation:
        strip = Image.fromarray(np.vstack([*map(np.asarray, pillow.in_one_mode(document))]))
        planes = np.vsplit(np.asarray(_in_colours(strip, colours, False)), len(document.frames))
        images = [Image.fromarray(plane) for plane in planes]
    else:
        singles = (pillow.eight_bits(expand_palette(frame.picture)) for frame in document.frames)
        images = [_in_colours(image, colours, keeps_palette) for image in singles]
    pairs = zip(document.frames, images, strict=True)
    return replace(
        document,
        frames=Frames(replace(frame, picture=image) for frame, image in pairs),
        coding=replace(document.coding, is_graphic=True, palette_bits=None),
    )


def _in_colours(image: Image.Image, colours: int, keeps_palette: bool) -> Image.Image:
    if image.mode == "CMYK":
        raise UnsupportedError("CMYK cannot have a palette")
    if image.mode == "1":
        return image
    mode = "RGBA" if image.has_transparency_data else "RGB"
    indexed = exact_palette(image, colours) or reduced_palette(image.convert(mode), colours)
    # Grey stays grey, since its colour profile would not fit a palette.
    is_indexed = keeps_palette and colour_space(image) == "RGB"
    return indexed if is_indexed else indexed.convert(mode).convert(image.mode)
