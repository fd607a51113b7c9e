"""A document's frames: held in memory, or made as they are asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import overload

import numpy as np

from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import Picture, size_of, turn_upright

MOST_BYTES_REMEMBERED = 32 << 20


@dataclass(frozen=True)
class Frame:
    """A still picture, a frame of an animation, a page, or a plane of a stack."""

    picture: Picture
    metadata: Metadata
    milliseconds: float = 0
    auxiliary: str = ""  # what to call this picture, if the main one can do without it

    def upright(self) -> "Frame":
        if (orientation := self.metadata.orientation) == 1:
            return self
        picture = turn_upright(self.picture, orientation)
        metadata = self.metadata.turned(orientation, size_of(self.picture))
        return replace(self, picture=picture, metadata=replace(metadata, orientation=1))


class Frames(Sequence[Frame]):
    """Frames that are all in memory. Code that keeps to these methods streams a stack too."""

    is_streamed = False

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = tuple(frames)

    def __len__(self) -> int:
        return len(self._frames)

    @overload
    def __getitem__(self, index: int) -> Frame: ...

    @overload
    def __getitem__(self, index: slice) -> "Frames": ...

    def __getitem__(self, index: int | slice) -> "Frame | Frames":
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return self.derived(len(chosen), lambda place: self._frame(chosen[place]))
        return self._frame(chosen)

    def __iter__(self) -> Iterator[Frame]:
        return map(self._frame, range(len(self)))

    def _frame(self, index: int) -> Frame:
        return self._frames[index]

    def derived(self, count: int, make: Callable[[int], Frame]) -> "Frames":
        """Return `count` new frames, which are held or streamed as these are."""
        return Frames(map(make, range(count)))

    def map(self, change: Callable[[Frame], Frame]) -> "Frames":
        return self.derived(len(self), lambda index: change(self._frame(index)))

    def remembered(self) -> "Frames":
        """Return the same frames, for reading several times. A small stream makes each once."""
        return self

    def models(self) -> Sequence[Frame]:
        """Return for each frame one of the same size and type, without making them all."""
        return self._frames

    def metadata(self) -> list[Metadata]:
        return [frame.metadata for frame in self]


class StreamedFrames(Frames):
    """Frames of one size and type. It keeps the last picture that it made, and all the metadata."""

    is_streamed = True

    def __init__(self, count: int, make: Callable[[int], Frame]) -> None:
        self._make = make
        self._last: dict[int, Frame] = {}
        self._metadata: list[Metadata | None] = [None] * count

    def __len__(self) -> int:
        return len(self._metadata)

    def _frame(self, index: int) -> Frame:
        if index not in self._last:
            self._last = {index: (frame := self._make(index))}
            before = self._metadata[index - 1]  # equal ones are shared, to keep memory flat
            self._metadata[index] = before if before == frame.metadata else frame.metadata
        return self._last[index]

    def derived(self, count: int, make: Callable[[int], Frame]) -> Frames:
        return StreamedFrames(count, make)

    def remembered(self) -> Frames:
        @cache
        def reader() -> Callable[[int], Frame]:
            size = np.asarray(next(iter(self._last.values())).picture).nbytes * len(self)
            return cache(self._frame) if size <= MOST_BYTES_REMEMBERED else self._frame

        def frame(index: int) -> Frame:
            if not self._last:
                self._frame(index)  # whichever is asked for first gives the size
            return reader()(index)

        return StreamedFrames(len(self), frame)

    def models(self) -> Sequence[Frame]:
        return [self._frame(0)] * len(self)

    def metadata(self) -> list[Metadata]:
        return [known or self._frame(index).metadata for index, known in enumerate(self._metadata)]
