"""The versions of Pillow that are known: where each keeps its rows, and how it resizes."""

from typing import NamedTuple

import PIL


class Traits(NamedTuple):
    offsets: tuple[int, int]  # of `bands` and `image8` in the struct behind an image
    last_filter: int  # the highest resampling constant
    splits_tall: bool = False  # resizes a very tall picture in two steps, vertical first
    orders_passes: bool = False  # chooses the first pass by how much each side shrinks
    gap_on_alpha: bool = False  # heeds reducing_gap for LA and RGBA
    clamps_16_bits: bool = False  # or else only the high byte of a resized sample saturates


TESTED = {
    "11.0": Traits((16, 40), 5),
    "11.1": Traits((16, 40), 5),
    "11.2": Traits((16, 40), 5),
    "11.3": Traits((16, 40), 5),
    "12.0": Traits((12, 32), 5),
    "12.1": Traits((12, 32), 5),
    "12.2": Traits((12, 32), 5, splits_tall=True),
    "12.3": Traits((12, 32), 5, splits_tall=True, clamps_16_bits=True),
    "13.0": Traits((12, 32), 7, orders_passes=True, gap_on_alpha=True, clamps_16_bits=True),
}

INSTALLED = TESTED.get(".".join(PIL.__version__.split(".")[:2]))
