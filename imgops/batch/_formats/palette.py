"""Turning colours into palette indices."""

import math

import numpy as np
from PIL import Image


def exact_palette(image: Image.Image, entries: int) -> Image.Image | None:
    """Return the picture in mode P with `entries` colours, or None if it has more."""
    if image.getcolors(entries) is None:
        return None
    rgba = image.convert("RGBA")
    packed = np.asarray(rgba).view(np.uint32)[..., 0]
    colours = np.unique(packed)
    indexed = Image.fromarray(np.searchsorted(colours, packed).astype(np.uint8))
    table = colours.view(np.uint8).reshape(-1, 4)
    indexed.putpalette(table[:, :3].tobytes().ljust(3 * entries, b"\0"))
    if image.has_transparency_data:
        indexed.info["transparency"] = table[:, 3].tobytes()
    return indexed


def reduced_palette(image: Image.Image, entries: int) -> Image.Image:
    """Return an RGB or RGBA picture in mode P. What was clear or opaque stays so.

    Pillow's own method for RGBA makes holes. So alpha is cut into layers, which share the entries.
    """
    if image.mode == "RGB":
        return image.quantize(entries)
    pixels, steps = np.array(image).reshape(-1, 4), max(math.isqrt(entries) - 1, 1)
    alpha = pixels[:, 3]
    alpha[:] = np.rint(np.rint(alpha * (steps / 255)) * (255 / steps))
    pixels[alpha == 0] = 0
    levels, counts = np.unique(alpha, return_counts=True)
    coverage = levels * counts
    # Each layer has one entry, and the others go where the most shows.
    spare = np.rint((entries - len(levels)) * coverage.cumsum() / max(coverage.sum(), 1))
    for level, share in zip(levels, np.diff(spare, prepend=0), strict=True):
        row = Image.fromarray(pixels[np.newaxis, alpha == level, :3])
        pixels[alpha == level, :3] = np.asarray(row.quantize(1 + int(share)).convert("RGB"))[0]
    indexed = exact_palette(Image.frombytes("RGBA", image.size, pixels.tobytes()), entries)
    assert indexed
    return indexed
