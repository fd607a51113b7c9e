"""Turning frames into GIF's indexed patches, so that what is still stays still and costs little."""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image

from imgops.batch._document import Document, Notify, Remark
from imgops.batch._document.pictures import Array
from imgops.batch._formats import canvas, pillow, timing
from imgops.batch._formats.gif import blocks
from imgops.batch._formats.palette import exact_palette, fitted_palette, words_of

_TRANSPARENT = 255
_KEEP, _CLEAR = 1, 2
_OPAQUE = np.uint32(0xFF000000)  # in a pixel read as a little-endian word; a clear one is 0
_UNSEEN_ERROR = 10  # mean squared, which is 38 dB
_ROUNDING_ERROR = 0.5  # bands of so little error do not show


def encode(document: Document, notify: Notify) -> tuple[bytes, list[bytes]]:
    """Return the screen's description, and the blocks that follow it."""
    delays = _delays(document, notify) if document.animation else [0]
    if document.coding.format == "GIF":  # it gets back the limits that it had before the steps
        notify = _say_nothing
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
    for delay, index, palette, (box, is_shown, disposal) in zip(
        delays, indices, palettes, _patches(pixels), strict=True
    ):
        settings: dict[str, Any] = {"include_color_table": (palette != palettes[0]).any()}
        patch = index[box]
        if has_spare_index and not (is_opaque and is_shown[box].all()):
            settings["transparency"] = _TRANSPARENT
            patch = np.where(is_shown[box], patch, np.uint8(_TRANSPARENT))
        if document.animation:
            settings |= {"disposal": disposal, "duration": delay}
        image = Image.fromarray(patch)
        image.putpalette(palette.tobytes())
        corner = box[1].start, box[0].start
        coded.append(b"".join(GifImagePlugin.getdata(image, corner, **settings)))
    return screen, coded


def _say_nothing(notice: str) -> None:
    pass


def _delays(document: Document, notify: Notify) -> list[int]:
    exact = [frame.milliseconds for frame in document.frames]
    delays = [min(delay, 655350) for delay in timing.rounded(exact, 10)]
    if abs(sum(delays) - sum(exact)) > 10:
        notify("delays rounded to hundredths of a second for GIF, which changes the speed")
    elif delays != [round(delay) for delay in exact]:
        notify(Remark("delays rounded to hundredths of a second for GIF"))
    return delays


def _hard_edged(image: Image.Image, notify: Notify) -> Array:
    """Return a word for each pixel. Hidden colours must neither use up entries nor leak."""
    words = words_of(image)
    if not image.has_transparency_data:
        return words
    if ((words >> 24) % 255).any():
        notify("partial transparency made clear or opaque for GIF")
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
    shared = fitted_palette(pixels, 255 if count > 1 else entries)
    # Dithering the frames of what was a GIF already would only swell it.
    dithers = not (document.animation and document.coding.is_graphic)
    indices, palettes = np.empty(pixels.shape, np.uint8), []
    for number, words in enumerate(pixels):
        palette, error = shared, shared.assign(indices[number], words)
        # One palette keeps colours from flickering, but cannot serve scenes that differ.
        if count > 1 and error > _UNSEEN_ERROR * 3 * np.count_nonzero(words):
            own, own_indices = fitted_palette(words, 255), np.empty_like(indices[number])
            if own.assign(own_indices, words) < error / 2:
                palette, indices[number] = own, own_indices
        palettes.append(np.frombuffer(palette.table().ljust(768, b"\0"), np.uint8))
        if dithers and error > _ROUNDING_ERROR * 3 * np.count_nonzero(words):
            palette.dither(indices[number], words)
        if number and np.array_equal(palettes[-2], palettes[-1]):  # or still pixels would flicker
            np.copyto(indices[number], indices[number - 1], where=words == pixels[number - 1])
    return indices, palettes


def _as_rgb(words: Array) -> Image.Image:
    return Image.frombytes("RGB", words.shape[::-1], words.astype("<u4").tobytes(), "raw", "RGBX")


def _palette(image: Image.Image) -> Array:
    return np.frombuffer(bytes(image.getpalette() or ()).ljust(768, b"\0"), np.uint8)


def _patches(pixels: Array) -> Iterator[tuple[tuple[slice, slice], Array, int]]:
    """Yield each frame's box, the pixels that it must draw, and its disposal."""
    shown = np.zeros_like(pixels[0])
    for number, (frame, following) in enumerate(pairwise([*pixels, pixels[0]])):
        is_new = frame != shown
        # The only way to make a pixel clear again is to dispose of a box that holds it.
        is_vanishing = (frame != 0) & (following == 0)
        box = canvas.bounds(is_new | is_vanishing | (number == 0))
        yield box, is_new, _CLEAR if is_vanishing.any() else _KEEP
        shown = frame.copy()
        if is_vanishing.any():
            shown[box] = 0
