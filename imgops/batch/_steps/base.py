"""What every step has, and all that a job or the command knows about one."""

import argparse
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from imgops._core.kernels import watch
from imgops._core.sample_types import SampleTypeError
from imgops.batch._document import Document, Notify
from imgops.batch._document.frames import Frame
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Picture,
    Size,
    as_picture,
    expand_palette,
    has_alpha,
    has_palette,
    is_packed,
    size_of,
)
from imgops.batch._errors import UnsupportedError
from imgops.batch._limits import require_within
from imgops.batch._steps import no_data


class Context(NamedTuple):
    max_pixels: int
    notify: Notify
    is_shared: bool  # other branches will use the same pictures
    to_disk: bool  # so the limit is on each frame of a stream


class Flag:
    """An argument of the command. `settings` are those of argparse's `add_argument`."""

    def __init__(self, name: str, help: str, *, keyword: str = "", **settings: Any) -> None:
        self.name = name
        self.settings: dict[str, Any] = {"help": help, **settings}
        self.keyword = keyword or name.removeprefix("--")  # what the step's class calls it


class BaseStep(ABC):
    """A step must never alter its input. It returns the same object if it changes nothing."""

    flag: ClassVar[Flag]
    modifiers: ClassVar[tuple[Flag, ...]] = ()  # the other flags that `from_command` reads
    keeps_palette: ClassVar[bool] = False  # it takes indices, which may be labels, as they are
    only_moves: ClassVar[bool] = False  # it moves or drops pixels, and changes none
    keeps_levels: ClassVar[bool] = True  # it neither scales nor shifts the values
    linear = False  # it takes floats for sRGB from 0 to 1

    @classmethod
    def from_command(cls, value: Any, given: argparse.Namespace) -> Self:
        """Make the step from the value of its flag, which by default is its first argument."""
        return cls(*[value])

    @abstractmethod
    def __call__(self, picture: Any) -> Picture: ...

    def size_for(self, size: Size) -> Size:
        """Return the size of the result. Limits are checked and names planned by it."""
        return size

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        """Return the result's metadata. By default a new size shows the same scene."""
        return metadata if new == old else metadata.rescaled(old, new)

    def process(self, document: Document, context: Context) -> Document:
        """Run on every frame. A step that mixes frames, or changes their number, overrides this."""
        sizes = [size_of(frame.picture) for frame in document.frames.models()]
        if (results := [*map(self.size_for, sizes)]) != sizes:
            held = results[:1] if document.frames.is_streamed and context.to_disk else results
            pixels = sum(width * height for width, height in held)
            require_within(context.max_pixels, pixels, "the result would have")

        def processed(frame: Frame) -> Frame:
            watch.check()  # a small frame is done before its kernel looks for an interrupt
            return self.process_frame(frame, context)

        return document.map(processed)

    def process_frame(self, frame: Frame, context: Context) -> Frame:
        picture = frame.picture if self.keeps_palette else expand_palette(frame.picture)
        with sample_types_explained():
            result = self._around_holes(frame, picture)
        if not (is_packed(picture) and is_packed(result)):
            result = as_picture(result, like=picture)
        metadata = self.follow(frame.metadata, size_of(picture), size_of(result))
        return replace(frame, picture=result, metadata=self._relevelled(metadata))

    def _around_holes(self, frame: Frame, picture: Picture) -> Picture:
        value = frame.metadata.no_data
        if value is None or self.only_moves or has_palette(frame.picture):
            return self(picture)
        samples = np.asarray(picture)
        if samples.dtype.kind not in "iuf":
            return self(picture)
        white = np.iinfo(samples.dtype).max if self.linear and samples.dtype.kind == "u" else 1
        return no_data.through_nan(self, samples, value, has_alpha(picture), white)

    def _relevelled(self, metadata: Metadata) -> Metadata:
        return metadata if self.keeps_levels else replace(metadata, has_new_levels=True)


@contextmanager
def sample_types_explained() -> Iterator[None]:
    """The type is the file's, so its refusal is no mistake of the program's."""
    try:
        yield
    except SampleTypeError as error:
        raise UnsupportedError(f"a step cannot take {error.dtype} samples") from error


def integers(text: str, separator: str, example: str) -> tuple[int, ...]:
    """Parse the value of a flag. `separator` is a regular expression."""
    try:
        return tuple(map(int, re.split(separator, text)))
    except ValueError:
        raise ValueError(f"give whole numbers, as in {example}, not {text!r}") from None
