"""Running a step that has a depth over a document's stacks, a slab of planes at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from imgops.batch._document import Document
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Array, as_picture, expand_palette, has_alpha
from imgops.batch._steps import no_data
from imgops.batch._steps.base import sample_types_explained

VolumeFilter: TypeAlias = Callable[[Array, bool], Array]  # (D, H, W, C), and whether C has alpha

SLAB_BYTES = 16 << 20  # of the results that a streamed stack holds, for all its channels

_NO_DEPTH = (
    "a window with a depth needs a stack, and this file has only one plane of each channel:"
    " give the window only a width and a height"
)


def filtered(document: Document, reach: int, filter: VolumeFilter) -> Document:
    """`reach` is the number of planes to each side that a result depends on."""
    frames, stacks = document.frames, document.stacks()
    if max(map(len, stacks), default=0) < 2:
        raise ValueError(_NO_DEPTH)
    stacks += [[index] for index in {*range(len(frames))}.difference(*stacks)]
    places = {index: (at, z) for at, stack in enumerate(stacks) for z, index in enumerate(stack)}
    interleaved = max(abs(stack[1] - stack[0]) for stack in stacks if len(stack) > 1)
    length = len(frames)
    if frames.is_streamed:
        length = SLAB_BYTES // (interleaved * np.asarray(frames[0].picture).nbytes)
        length = max(length, 2 * reach)

    @lru_cache(2 * interleaved)
    def slab(at: int, start: int) -> list[Frame]:
        first = max(start - reach, 0)
        results = _filter(frames, stacks[at][first : start + length + reach], filter)
        return results[start - first :][:length]

    def make(index: int) -> Frame:
        at, z = places[index]
        return slab(at, z - z % length)[z % length]

    return replace(document, frames=frames.derived(len(frames), make))


def _filter(frames: Sequence[Frame], indices: Sequence[int], filter: VolumeFilter) -> list[Frame]:
    like = expand_palette(frames[indices[0]].picture)
    model = np.atleast_3d(np.asarray(like))
    volume, described = np.empty((len(indices), *model.shape), model.dtype), []
    for plane, index in zip(volume, indices, strict=True):
        samples = np.atleast_3d(np.asarray(expand_palette(frames[index].picture)))
        if (samples.shape, samples.dtype) != (model.shape, model.dtype):
            raise ValueError("a window with a depth needs pages of one size and kind")
        plane[...] = samples
        described.append(replace(frames[index], picture=like))
    with sample_types_explained():
        alpha, value = has_alpha(like), described[0].metadata.no_data
        if value is None or volume.dtype.kind not in "iuf":
            planes = filter(volume, alpha)
        else:
            planes = no_data.through_nan(lambda each: filter(each, alpha), volume, value, alpha)
    return [
        replace(frame, picture=as_picture(plane, like))
        for frame, plane in zip(described, planes, strict=True)
    ]
