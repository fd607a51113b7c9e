"""What every step has, and all that a job or the command knows about one."""

import argparse
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from imgops._core.kernels import watch
from imgops._core.sample_types import SampleTypeError
from imgops.batch._document import Document, Notify
from imgops.batch._document.frames import Frame, Frames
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
from imgops.batch._options import DEFAULT_BACKGROUND, DEFAULT_MAX_PIXELS
from imgops.batch._steps import no_data


class Context(NamedTuple):
    max_pixels: int
    notify: Notify
    is_shared: bool  # other branches will use the same pictures
    to_disk: bool  # so the limit is on each frame of a stream
    background: str = DEFAULT_BACKGROUND


class Flag:
    """An argument of the command. `settings` are those of argparse's `add_argument`."""

    def __init__(self, name: str, help: str, *, keyword: str = "", **settings: Any) -> None:
        self.name = name
        self.settings: dict[str, Any] = {"help": help, **settings}
        self.keyword = keyword or name.removeprefix("--")  # what the step's class calls it

    def value_in(self, given: argparse.Namespace) -> Any:
        return getattr(given, self.name.removeprefix("--").replace("-", "_"))


class BaseStep(ABC):
    """A step must never alter its input. It returns the same object if it changes nothing."""

    flag: ClassVar[Flag]
    modifiers: ClassVar[tuple[Flag, ...]] = ()  # the other flags that `from_command` reads
    topic: ClassVar[Literal["shape", "pixels", "data"]] = "pixels"  # its group in the help
    keeps_palette = False  # it takes indices, which may be labels, as they are
    only_moves = False  # it moves or drops pixels, and changes none
    keeps_levels: ClassVar[bool] = True  # it neither scales nor shifts the values
    paints = False  # it brings colours of its own, so a `mode` applies before it
    linear = False  # it takes floats for sRGB from 0 to 1

    @classmethod
    def from_command(cls, value: Any, given: argparse.Namespace) -> Self:
        """Make the step from the value of its flag, which by default is its first argument."""
        return cls(*[value])

    @abstractmethod
    def __call__(self, picture: Any) -> Picture: ...

    def parts(self) -> tuple["BaseStep", ...]:
        """Return the steps that a job runs for this one."""
        return (self,)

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
        return no_data.through_nan(self, samples, value, has_alpha(picture), self.linear)

    def _relevelled(self, metadata: Metadata) -> Metadata:
        return metadata if self.keeps_levels else replace(metadata, has_new_levels=True)


class DocumentStep(BaseStep):
    """A step that needs more than pixels. It takes a lone picture for a file of one frame."""

    def __call__(self, picture: Picture) -> Picture:
        document = Document(Frames([Frame(picture, Metadata())]))
        context = Context(DEFAULT_MAX_PIXELS, lambda _: None, is_shared=True, to_disk=False)
        result = self.process(document, context).frames[0].picture
        return (
            np.asarray(result)
            if isinstance(picture, np.ndarray)
            else as_picture(result, like=picture)
        )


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


def numbers(text: str, separator: str, example: str, counts: Collection[int]) -> tuple[float, ...]:
    """As `integers`, for so many real numbers."""
    with suppress(ValueError):
        if len(parts := re.split(separator, text)) in counts:
            return tuple(map(float, parts))
    raise ValueError(f"give numbers, as in {example}, not {text!r}")
