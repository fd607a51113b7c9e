"""Turning frames into GIF's indexed patches, so that what is still stays still and costs little."""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image

from imgops.batch._document import Document, Notify
from imgops.batch._document.pictures import Array
from imgops.batch._formats import pillow
from imgops.batch._formats.gif import blocks
from imgops.batch._formats.palette import exact_palette

_TRANSPARENT = 255
_KEEP, _CLEAR = 1, 2
_OPAQUE = np.uint32(0xFF000000)  # in a pixel read as a little-endian word; a clear one is 0
_SHORTEST_DELAY = 20  # browsers play anything shorter as 100 ms


def encode(document: Document, notify: Notify) -> tuple[bytes, list[bytes]]:
    """Return the screen's description, and the blocks that follow it."""
    pixels = np.stack([_hard_edged(pillow.eight_bits(f.picture), notify) for f in document.frames])
    indices, palettes = _indexed(pixels, document, notify)
    _, height, width = pixels.shape
    screen = b"GIF89a" + struct.pack("<HH3B", width, height, 0xF7, 0, 0) + palettes[0].tobytes()
    coded = []
    if document.animation and document.animation.plays != 1:
        repeats = min(max(0, document.animation.plays - 1), 65535)
        coded.append(
            blocks.extension(blocks.APPLICATION, blocks.LOOP, struct.pack("<BH", 1, repeats))
        )
    has_spare_index = not (indices[pixels != 0] == _TRANSPARENT).any()
    is_opaque = pixels.all()
    for frame, index, palette, (box, is_shown, disposal) in zip(
        document.frames, indices, palettes, _patches(pixels), strict=True
    ):
        settings: dict[str, Any] = {"include_color_table": (palette != palettes[0]).any()}
        patch = index[box]
        if has_spare_index and not (is_opaque and is_shown[box].all()):
            settings["transparency"] = _TRANSPARENT
            patch = np.where(is_shown[box], patch, np.uint8(_TRANSPARENT))
        if document.animation:
            delay = _delay(frame.milliseconds)
            settings |= {"disposal": disposal, "duration": delay}
            if delay != round(frame.milliseconds):
                notify("delays rounded to hundredths of a second for GIF")
        image = Image.fromarray(patch)
        image.putpalette(palette.tobytes())
        corner = box[1].start, box[0].start
        coded.append(b"".join(GifImagePlugin.getdata(image, corner, **settings)))
    return screen, coded


def _delay(milliseconds: float) -> int:
    if milliseconds in (0, 10):  # slow in the source too
        return int(milliseconds)
    return min(max(_SHORTEST_DELAY, 10 * int(milliseconds / 10 + 0.5)), 655350)


def _hard_edged(image: Image.Image, notify: Notify) -> Array:
    """Return a word for each pixel. Hidden colours must neither use up entries nor leak."""
    rgba = image.convert("RGBA")
    if any(rgba.getchannel("A").histogram()[1:255]):
        notify("partial transparency made clear or opaque for GIF")
    words = np.asarray(rgba).view("<u4")[..., 0]
    return np.where(words >> 31, words | _OPAQUE, np.uint32(0))


def _indexed(pixels: Array, document: Document, notify: Notify) -> tuple[Array, list[Array]]:
    """Return the indices of all frames, and each frame's palette."""
    count, _, width = pixels.shape
    strip = _as_rgb(pixels.reshape(-1, width))
    # A spare index lets a frame leave out what has not changed, but is not worth a colour.
    for entries in (255, 256) if pixels.all() else (255,):
        if whole := exact_palette(strip, entries):
            return np.asarray(whole).reshape(pixels.shape), [_palette(whole)] * count
    frames = [image for frame in pixels if (image := exact_palette(_as_rgb(frame), entries))]
    if len(frames) == count:
        return np.stack([np.asarray(image) for image in frames]), [
            _palette(image) for image in frames
        ]

    notify("reduced to 256 colours for GIF")
    nearest = strip.quantize(255 if count > 1 else entries)
    indices = np.array(nearest)
    # Dithering the frames of what was a GIF already would only swell it.
    if not (document.animation and document.coding.is_graphic):
        is_inexact = (np.asarray(nearest.convert("RGB")) != np.asarray(strip)).any(axis=2)
        np.copyto(indices, np.asarray(strip.quantize(palette=nearest)), where=is_inexact)
    indices = indices.reshape(pixels.shape)
    for number in range(1, count):  # dithering would make still pixels flicker
        np.copyto(indices[number], indices[number - 1], where=pixels[number] == pixels[number - 1])
    return indices, [_palette(nearest)] * count


def _as_rgb(words: Array) -> Image.Image:
    return Image.frombytes("RGB", words.shape[::-1], words.astype("<u4").tobytes(), "raw", "RGBX")


def _palette(image: Image.Image) -> Array:
    return np.frombuffer(bytes(image.getpalette() or ()).ljust(768, b"\0"), np.uint8)


def _patches(pixels: Array) -> Iterator[tuple[tuple[slice, slice], Array, int]]:
    """Yield each frame's box, the pixels that it must draw, and its disposal."""
    canvas = np.zeros_like(pixels[0])
    for number, (frame, following) in enumerate(pairwise([*pixels, pixels[0]])):
        is_new = frame != canvas
        # The only way to make a pixel clear again is to dispose of a box that holds it.
        is_vanishing = (frame != 0) & (following == 0)
        box = _bounds(is_new | is_vanishing | (number == 0))
        yield box, is_new, _CLEAR if is_vanishing.any() else _KEEP
        canvas = frame.copy()
        if is_vanishing.any():
            canvas[box] = 0


def _bounds(mask: Array) -> tuple[slice, slice]:
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
