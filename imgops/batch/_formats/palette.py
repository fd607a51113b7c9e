"""Turning colours into palette indices."""

import math
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from imgops.batch import kernels
from imgops.batch._document.pictures import Array, with_palette

if TYPE_CHECKING:
    from imgops.batch.kernels.palette import Palette

_FEWEST_SAMPLED, _LONGEST_STEP = 1 << 15, 17


def words_of(image: Image.Image) -> Array:
    """Return a word for each pixel, with red in its lowest byte and alpha in its highest."""
    return np.asarray(image.convert("RGBA")).view("<u4")[..., 0]


def fitted_palette(words: Array, entries: int) -> "Palette":
    """It is fitted to a sample, whose steps reach every column. A word of 0 is clear."""
    step = min(max(1, words.size // _FEWEST_SAMPLED), _LONGEST_STEP)
    while math.gcd(step, words.shape[-1]) > 1:
        step -= 1
    shown = words.ravel() if words.all() or not words.any() else words[words != 0]
    return kernels.palette.Palette(
        shown[:: step if shown.size > _FEWEST_SAMPLED else 1].copy(), entries
    )


def colours_of(palette: "Palette") -> Array:
    return np.frombuffer(palette.table(), np.uint8).reshape(-1, 3)


def exact_palette(image: Image.Image, entries: int) -> Image.Image | None:
    """Return the picture in mode P with `entries` colours, or None if it has more."""
    if image.getcolors(entries) is None:
        return None
    rgba = image.convert("RGBA")
    packed, counted = np.asarray(rgba).view(np.uint32)[..., 0], rgba.getcolors(entries) or ()
    colours = np.sort(np.array([colour for _, colour in counted], np.uint8).view(np.uint32)[:, 0])
    indexed = Image.fromarray(np.searchsorted(colours, packed).astype(np.uint8))
    table = colours.view(np.uint8).reshape(-1, 4)
    indexed.putpalette(table[:, :3].tobytes().ljust(3 * entries, b"\0"))
    if image.has_transparency_data:
        indexed.info["transparency"] = table[:, 3].tobytes()
    return indexed


def reduced_palette(image: Image.Image, entries: int) -> Image.Image:
    """Return an RGB or RGBA picture in mode P. What was clear or opaque stays so.

    Alpha is cut into layers, which share the entries.
    """
    if image.mode == "RGB":
        words = words_of(image)
        indices, palette = np.empty(words.shape, np.uint8), fitted_palette(words, entries)
        palette.assign(indices, words)
        return with_palette(indices, colours_of(palette))
    pixels, steps = np.array(image).reshape(-1, 4), max(math.isqrt(entries) - 1, 1)
    alpha = pixels[:, 3]
    alpha[:] = np.rint(np.rint(alpha * (steps / 255)) * (255 / steps))
    pixels[alpha == 0] = 0
    levels, counts = np.unique(alpha, return_counts=True)
    coverage = levels * counts
    # Each layer has one entry, and the others go where the most shows.
    spare = np.rint((entries - len(levels)) * coverage.cumsum() / max(coverage.sum(), 1))
    for level, share in zip(levels, np.diff(spare, prepend=0), strict=True):
        layer = pixels[alpha == level].view("<u4").reshape(1, -1)
        indices, palette = np.empty(layer.shape, np.uint8), fitted_palette(layer, 1 + int(share))
        palette.assign(indices, layer)
        pixels[alpha == level, :3] = colours_of(palette)[indices[0]]
    indexed = exact_palette(Image.frombytes("RGBA", image.size, pixels.tobytes()), entries)
    assert indexed
    return indexed
