"""Turning colours back into palette indices, without changing any."""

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
