"""The options that choose a frame, a depth, a palette or an encoder's setting."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from imgops.batch._document import Document, Frame, RefusedError
from imgops.batch._document.lazy import remade
from imgops.batch._document.pictures import colour_space, expand_palette
from imgops.batch._formats import Format, pillow
from imgops.batch._formats.adapt import as_uint16
from imgops.batch._formats.palette import exact_palette, reduced_palette
from imgops.batch._options import Options


def on_reading(document: Document, options: Options) -> Document:
    if options.frame is not None:
        _keep_one(document, options.frame)
    if options.depth:
        frames, notify = document.frames, document.notices.append

        def in_eight_bits(index: int) -> Frame:
            frame = frames[index]
            if isinstance(frame.picture, Image.Image):
                return frame
            document.coded, document.bits, document.is_transcribed = None, None, False
            deep = as_uint16(frame.picture, "8 bits", notify, "leave out --depth")
            return replace(frame, picture=pillow.eight_bits(deep))

        document.frames = remade(frames, in_eight_bits)
    return document


def _keep_one(document: Document, number: int) -> None:
    indices = document.main_frames()
    if number >= len(indices):
        raise RefusedError(f"it has no frame {number}: the last is {len(indices) - 1}")
    if len(indices) == len(document.frames) == 1:
        return
    frame = document.frames[indices[number]]
    # What describes the whole stack, and its coding, are untrue of one plane.
    of_all = [each for each in document.frames[0].metadata.extras if each.name.startswith("OME")]
    extras = tuple(
        each._replace(data=None, loss=each.loss or f"{each.name} not kept with a single frame")
        for each in (*frame.metadata.extras, *of_all)
    )
    document.frames = [Frame(frame.picture, replace(frame.metadata, extras=extras))]
    document.animation = document.coded = document.stacks = None
    document.coding.pop("tiff_series", None)


def on_writing(document: Document, format: Format, options: Options) -> None:
    for control in options.controls:
        if control in format.controls:
            document.coded = None if control != "lossless" or document.is_lossy else document.coded
            document.is_lossy &= control != "lossless"
        elif control == "lossless" and len(options.formats) < 2:
            raise RefusedError(f"{format.name} cannot be written without loss: add --format")
        elif not options.formats:
            document.notices.append(f"--{control} does not apply to {format.name}")
    if options.colors and "colors" in format.controls:
        keeps_palette = "palette" in format.holds and not document.animation
        document.frames = _quantised(document, options.colors, keeps_palette)
        document.is_graphic, document.is_transcribed = True, False
        document.coding = {
            key: value for key, value in document.coding.items() if key != "palette_bits"
        }


def _quantised(document: Document, colours: int, keeps_palette: bool) -> Sequence[Frame]:
    """An animation's frames share one palette, so that they do not flicker."""
    frames, notify = list(document.frames), document.notices.append
    for at, frame in enumerate(frames):
        if not isinstance(frame.picture, Image.Image):
            deep = as_uint16(frame.picture, "a palette", notify, "leave out --colors")
            frames[at] = replace(frame, picture=deep)
    document.frames = frames
    if document.animation:
        strip = Image.fromarray(np.vstack([*map(np.asarray, pillow.in_one_mode(document))]))
        planes = np.vsplit(np.asarray(_in_colours(strip, colours, False)), len(frames))
        images = [Image.fromarray(plane) for plane in planes]
    else:
        singles = (pillow.eight_bits(expand_palette(frame.picture)) for frame in frames)
        images = [_in_colours(image, colours, keeps_palette) for image in singles]
    return [replace(frame, picture=image) for frame, image in zip(frames, images, strict=True)]


def _in_colours(image: Image.Image, colours: int, keeps_palette: bool) -> Image.Image:
    if image.mode == "CMYK":
        raise RefusedError("CMYK cannot have a palette")
    if image.mode == "1":
        return image
    mode = "RGBA" if image.has_transparency_data else "RGB"
    indexed = exact_palette(image, colours) or reduced_palette(image.convert(mode), colours)
    # Grey stays grey, since its colour profile would not fit a palette.
    is_indexed = keeps_palette and colour_space(image) == "RGB"
    return indexed if is_indexed else indexed.convert(mode).convert(image.mode)
