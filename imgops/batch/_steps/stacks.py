"""Running a step that has a depth over a document's stacks, a slab of planes at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from imgops.batch._document import Document, Frame
from imgops.batch._document.lazy import Lazy, remade
from imgops.batch._document.pictures import as_picture, expand_palette, has_alpha
from imgops.batch._steps.effect import Depth

SLAB_BYTES = 16 << 20  # of the results that a lazy stack holds, for all its channels

_NO_DEPTH = (
    "a window with a depth needs a stack, and this file has only one plane of each channel:"
    " give the window as N or WxH"
)


def filtered(document: Document, depth: Depth) -> Sequence[Frame]:
    frames = document.frames
    stacks = document.stacks() if document.stacks else [document.main_frames()]
    if max(map(len, stacks), default=0) < 2:
        raise ValueError(_NO_DEPTH)
    stacks += [[index] for index in {*range(len(frames))}.difference(*stacks)]
    places = {index: (at, z) for at, stack in enumerate(stacks) for z, index in enumerate(stack)}
    interleaved = max(abs(stack[1] - stack[0]) for stack in stacks if len(stack) > 1)
    length = len(frames)
    if isinstance(frames, Lazy):
        length = SLAB_BYTES // (interleaved * np.asarray(frames[0].picture).nbytes)
        length = max(length, 2 * depth.reach)

    @lru_cache(2 * interleaved)
    def slab(at: int, start: int) -> list[Frame]:
        first = max(start - depth.reach, 0)
        results = _filter(frames, stacks[at][first : start + length + depth.reach], depth)
        return results[start - first :][:length]

    def make(index: int) -> Frame:
        at, z = places[index]
        return slab(at, z - z % length)[z % length]

    return remade(frames, make)


def _filter(frames: Sequence[Frame], indices: Sequence[int], depth: Depth) -> list[Frame]:
    like = expand_palette(frames[indices[0]].picture)
    model = np.atleast_3d(np.asarray(like))
    volume, described = np.empty((len(indices), *model.shape), model.dtype), []
    for plane, index in zip(volume, indices, strict=True):
        samples = np.atleast_3d(np.asarray(expand_palette(frames[index].picture)))
        if (samples.shape, samples.dtype) != (model.shape, model.dtype):
            raise ValueError("a window with a depth needs pages of one size and kind")
        plane[...] = samples
        described.append(replace(frames[index], picture=like))
    try:
        planes = depth.filter(volume, has_alpha(like))
    except TypeError as error:
        raise ValueError(f"a step cannot take {model.dtype} samples") from error
    return [
        replace(frame, picture=as_picture(plane, like))
        for frame, plane in zip(described, planes, strict=True)
    ]
