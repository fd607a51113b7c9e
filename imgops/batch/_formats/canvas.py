"""Composing an animation's patches into the whole frames that a browser shows."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from PIL import Image

from imgops.batch._document.pictures import Array, Size, cropped


class Disposal(IntEnum):
    """What becomes of a patch before the next is drawn, numbered as in PNG."""

    KEEP = 0
    CLEAR = 1
    RESTORE = 2


class Patch(NamedTuple):
    image: Image.Image
    corner: tuple[int, int]
    disposal: Disposal
    blends: bool = True  # otherwise it replaces what is under it, alpha too


def compose(size: Size, patches: Iterable[Patch]) -> list[Image.Image]:
    canvas, frames = Image.new("RGBA", size), []
    for image, (left, top), disposal, blends in patches:
        frame, patch = canvas.copy(), image.convert("RGBA")
        box = left, top, left + patch.width, top + patch.height
        frame.paste(Image.alpha_composite(cropped(frame, box), patch) if blends else patch, box)
        frames.append(frame)
        if disposal == Disposal.KEEP:
            canvas = frame
        elif disposal == Disposal.CLEAR:
            canvas = frame.copy()
            canvas.paste(0, box)
    return frames


def bounds(mask: Array) -> tuple[slice, slice]:
    """Return the rows and columns that hold what is set, and at least one pixel."""
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def changes(frames: Iterable[Image.Image], unit: int = 1) -> Iterator[tuple[Size, Array]]:
    """Yield the corner, at multiples of `unit`, and the samples of what each frame changes."""
    before = None
    for now in map(np.asarray, frames):
        is_new = np.ones(now.shape, bool) if before is None else now != before
        rows, samples = bounds(is_new.reshape(len(now), -1))
        channels, before = now[0, 0].size, now
        left, top = samples.start // channels // unit * unit, rows.start // unit * unit
        yield (left, top), now[top : rows.stop, left : -(-samples.stop // channels)]


def simplified(frames: Sequence[Image.Image], is_grey: bool = False) -> list[Image.Image]:
    """Drop the alpha of RGBA frames if all of them are opaque."""
    is_opaque = all(frame.getchannel("A").getextrema() == (255, 255) for frame in frames)
    mode = ("L" if is_grey else "RGB") + ("" if is_opaque else "A")
    return [frame if mode == "RGBA" else frame.convert(mode) for frame in frames]
