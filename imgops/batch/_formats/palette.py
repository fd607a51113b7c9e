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
    pixels = np.array(image).reshape(-1, 4)
    alpha, partial_layers = pixels[:, 3].astype(int), math.isqrt(entries) - 1
    if not partial_layers:
        alpha = np.where(alpha < 128, 0, 255)
    layers = np.where(alpha == 255, partial_layers, alpha * partial_layers // 255)
    layers[alpha == 0], pixels[alpha == 0] = -1, 0
    coverage = np.bincount(layers[alpha > 0], alpha[alpha > 0])
    shares = np.sqrt(coverage)  # which leaves thin edges some colours too
    spare = entries - np.count_nonzero(coverage) - (alpha == 0).any()
    for layer in np.flatnonzero(coverage):
        members = layers == layer
        row = Image.fromarray(pixels[np.newaxis, members, :3])
        reduced = row.quantize(1 + int(spare * shares[layer] / shares.sum()))
        pixels[members, :3] = np.asarray(reduced.convert("RGB"))[0]
        pixels[members, 3] = round(alpha[members].mean())
    indexed = exact_palette(Image.frombytes("RGBA", image.size, pixels.tobytes()), entries)
    assert indexed
    return indexed
