"""Running a step that has a depth over a document's stacks, a few planes at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from imgops._core import arguments
from imgops._core.kernels import watch
from imgops.batch._document import Document
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Array, as_picture, expand_palette, has_alpha
from imgops.batch._steps import no_data
from imgops.batch._steps.base import integers, sample_types_explained

VolumeFilter: TypeAlias = Callable[[Array, bool], Array]  # (D, H, W, C), and whether C has alpha
Pool: TypeAlias = Callable[[Iterator[Array], int, bool], Array]  # planes, their count, and the same

SLAB_BYTES = 16 << 20  # of the results that a streamed stack holds, for all its channels

_NO_DEPTH = "a step with a depth needs a stack, and this file has only one plane {}"


def window_in(text: str) -> int | tuple[int, ...]:
    sides = integers(text, "[xX×]", "3, 5x3 or 3x3x3")
    return sides if len(sides) > 1 else sides[0]


def sides_of(window: Any, name: str, longest: int) -> tuple[int, int, int]:
    """Return its width, height and depth."""
    given = (window,) * 2 if arguments.is_integer(window) else window
    accepted = "a width and a height, with an optional depth, or one number for a square"
    is_deep = isinstance(given, (tuple, list)) and len(given) == 3
    sides = (*arguments.sequence(name, given, 2 + is_deep, accepted), 1)
    width, height, depth = (
        arguments.integer(f"each side of {name}", side, 1, longest) for side in sides[:3]
    )
    return width, height, depth


def require_flat(is_flat: bool) -> None:
    if not is_flat:
        raise ValueError("a step with a depth needs a stack, so it works only in a job")


def filtered(
    document: Document, reach: int, filter: VolumeFilter, linear: bool = False
) -> Document:
    """`reach` is the number of planes to each side that a result depends on."""
    frames, stacks = document.frames, _stacks_of(document)
    places = {index: (at, z) for at, stack in enumerate(stacks) for z, index in enumerate(stack)}
    interleaved = max(abs(stack[1] - stack[0]) for stack in stacks if len(stack) > 1)
    length = len(frames)
    if frames.is_streamed:
        length = SLAB_BYTES // (interleaved * np.asarray(frames[0].picture).nbytes)
        length = max(length, 2 * reach)

    @lru_cache(2 * interleaved)
    def slab(at: int, start: int) -> list[Frame]:
        first = max(start - reach, 0)
        results = _filter(frames, stacks[at][first : start + length + reach], filter, linear)
        return results[start - first :][:length]

    def make(index: int) -> Frame:
        at, z = places[index]
        return slab(at, z - z % length)[z % length]

    return replace(document, frames=frames.derived(len(frames), make))


def pooled(document: Document, depth: int | None, pool: Pool) -> Document:
    """Make one plane of every `depth` and drop any remainder, or else one of each whole stack."""
    frames, groups = document.frames, list[list[int]]()
    for stack in _stacks_of(document):
        count = depth if depth and len(stack) > 1 else len(stack)
        if len(stack) < count:
            raise ValueError(f"its {len(stack)} planes do not fill a bin of {count}")
        groups += (stack[at : at + count] for at in range(0, len(stack) - count + 1, count))
    groups.sort()
    animation = document.animation if depth else None
    if document.animation and document.animation.has_poster and not animation:
        del groups[0]

    def make(at: int) -> Frame:
        first = frames[groups[at][0]]
        like, value = expand_palette(first.picture), first.metadata.no_data
        dtype, alpha = np.asarray(like).dtype, has_alpha(like)
        planes = (samples for _, samples in _planes(frames, groups[at]))
        if value is not None:
            planes = (no_data.as_nan(each, no_data.places(each, value, alpha)) for each in planes)
        with sample_types_explained():
            result = pool(planes, len(groups[at]), alpha)
            if value is not None or result.dtype != dtype:
                result = no_data.from_nan(result, dtype, value, alpha)
        milliseconds = sum(frames[index].milliseconds for index in groups[at]) if animation else 0
        return replace(first, picture=as_picture(result, like), milliseconds=milliseconds)

    result = document.selected([group[0] for group in groups], make, depth or 0)
    return replace(result, frames=result.frames.remembered(), animation=animation)


def _stacks_of(document: Document) -> list[list[int]]:
    """A frame that lies in no stack makes one of its own."""
    stacks = document.stacks()
    if max(map(len, stacks), default=0) < 2:
        count = len({*document.channels()})
        raise ValueError(
            _NO_DEPTH.format(f"of each of {count} channels" if count > 1 else "in all")
        )
    return stacks + [[index] for index in {*range(len(document.frames))}.difference(*stacks)]


def _planes(frames: Sequence[Frame], indices: Sequence[int]) -> Iterator[tuple[Frame, Array]]:
    """Yield each frame with its samples, as (H, W, C)."""
    kinds = set()
    for frame in map(frames.__getitem__, indices):
        watch.check()
        samples = np.atleast_3d(np.asarray(expand_palette(frame.picture)))
        kinds.add((samples.shape, samples.dtype))
        if len(kinds) > 1:
            raise ValueError("a step with a depth needs pages of one size and kind")
        yield frame, samples


def _filter(
    frames: Sequence[Frame], indices: Sequence[int], filter: VolumeFilter, linear: bool
) -> list[Frame]:
    like = expand_palette(frames[indices[0]].picture)
    model = np.atleast_3d(np.asarray(like))
    volume, described = np.empty((len(indices), *model.shape), model.dtype), []
    for plane, (frame, samples) in zip(volume, _planes(frames, indices), strict=True):
        plane[...] = samples
        described.append(replace(frame, picture=like))
    with sample_types_explained():
        alpha, value = has_alpha(like), described[0].metadata.no_data
        if value is None or volume.dtype.kind not in "iuf":
            planes = filter(volume, alpha)
        else:
            planes = no_data.through_nan(lambda v: filter(v, alpha), volume, value, alpha, linear)
    return [
        replace(frame, picture=as_picture(plane, like))
        for frame, plane in zip(described, planes, strict=True)
    ]
