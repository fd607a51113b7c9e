"""What a step does besides computing pixels: all that a job needs to know about it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import imgops
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import Array, Size, Step
from imgops.resample._weights import FilterName


class Depth(NamedTuple):
    reach: int  # the planes to each side that a result depends on
    filter: Callable[[Array, bool], Array]  # of (D, H, W, C) samples, and whether they have alpha


class Effect(NamedTuple):
    size_for: Callable[[Size], Size] | None = None  # the result's, if it may change and is known
    follow: Callable[[Metadata, Size, Size], Metadata] | None = None  # from the old size to the new
    keeps_palette: bool = False  # it takes indices, which may be class labels, as they are
    smooth_filter: FilterName | None = None  # of a resize that can start from a reduced decode
    is_foreign: bool = False  # a user's function, which may alter its input or expect an Image
    depth: Depth | None = None  # it works across the planes of a stack
    in_profile: Callable[[bytes], Step] | None = None  # the step for a picture that has this one
    parts: tuple[Step, ...] = ()  # the simpler steps that it stands for, if any
    at_width: Callable[[int], Step] | None = None  # it branches, into one such step for each of
    widths: tuple[int, ...] = ()  # these


def effect_of(step: Step) -> Effect:
    """Our own steps state theirs, as `_effect`."""
    if isinstance(stated := getattr(step, "_effect", None), Effect):
        return stated
    function, keywords = (step.func, step.keywords) if isinstance(step, partial) else (step, {})
    if not any(function is ours for ours in vars(imgops).values()):
        return Effect(is_foreign=True)
    scalers = imgops.resize, imgops.upsample, imgops.downsample
    return Effect(follow=rescale if function in scalers and not keywords.get("box") else None)


def rescale(metadata: Metadata, old: Size, new: Size) -> Metadata:
    """The new size shows the same scene, so the resolution follows it."""
    return metadata if new == old else metadata.rescaled(old, new)


def size_after(steps: Iterable[Step], size: Size) -> Size:
    """A step that does not say is taken to keep the size."""
    for effect in map(effect_of, steps):
        size = effect.size_for(size) if effect.size_for else size
    return size
