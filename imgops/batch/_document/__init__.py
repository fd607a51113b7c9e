"""A file's contents between reading and writing, whatever its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, TypeAlias

from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import Size, turned_size

Notify: TypeAlias = Callable[[str], None]  # tells the user what an output could not keep


class Remark(str):
    """A notice of something that was asked for, or that loses nothing.

    Any other notice names a loss, and so stops a file from being replaced in place.
    """

    __slots__ = ()


@dataclass(frozen=True)
class Animation:
    plays: int  # 0 is forever
    has_poster: bool = False  # the first frame is only for viewers that do not animate


@dataclass(frozen=True)
class Coding:
    """How the source was coded, for a writer that can do the same."""

    is_lossy: bool = False
    is_graphic: bool = False  # it had a palette, or was otherwise meant to stay exact
    bits: int | None = None  # of a sample, if the samples were scaled up to fill their type
    palette_bits: int | None = None
    jpeg_subsampling: str | None = None  # such as "420"
    jpeg_tables: Any = None
    format: str = ""  # its name, if that format's writer treats its own files differently


class Structure(Protocol):
    """How a format arranges its frames along axes."""

    def stacks(self) -> list[list[int]]:
        """Return the indices of each run of frames that lie behind each other."""

    def channels(self) -> list[int]:
        """Return the number of each frame's channel, or of the first of its samples."""

    def selected(self, kept: Sequence[int], pooled: int = 1) -> "Structure":
        """Return that of a file with just these frames, which are in order.

        Each stands for `pooled` planes along the depth or, if that is 0, for all of them.
        """

    def without_tables(self) -> "Structure":
        """Return that of the frames as `shown` gives them."""

    def shown(self, index: int, frame: Frame) -> Frame:
        """Return the frame as a viewer shows it."""

    def is_kept_in(self, written: Any) -> bool:
        """Tell whether an output's structure has these axes, and is true of its own pictures."""


@dataclass(frozen=True)
class Document:
    frames: Frames
    animation: Animation | None = None
    structure: Structure | None = None
    coding: Coding = Coding()
    needs_tiff: str = ""  # what to call its kind of picture, if only TIFF can hold it

    def map(self, change: Callable[[Frame], Frame]) -> "Document":
        return replace(self, frames=self.frames.map(change))

    def main_frames(self) -> list[int]:
        """Return the indices of the frames that are neither a poster nor auxiliary."""
        first = int(bool(self.animation and self.animation.has_poster))
        models = self.frames.models()
        return [at for at in range(first, len(models)) if not models[at].auxiliary]

    def stacks(self) -> list[list[int]]:
        return self.structure.stacks() if self.structure else [self.main_frames()]

    def channels(self) -> list[int]:
        return self.structure.channels() if self.structure else [0] * len(self.frames)

    def selected(
        self, kept: Sequence[int], make: Callable[[int], Frame], pooled: int = 1
    ) -> "Document":
        """Return one with a new frame in the place of each that is kept, as in `Structure`."""
        structure = self.structure and self.structure.selected(kept, pooled)
        return replace(self, frames=self.frames.derived(len(kept), make), structure=structure)

    def reduced_to(self, frame: Frame, index: int = 0) -> "Document":
        """Return a still of one picture, which keeps what is true of the frame at `index`."""
        structure = self.structure and self.structure.selected([index])
        extras = frame.metadata.extras
        if not structure:
            extras = tuple(
                each._replace(
                    data=None, loss=each.loss or f"{each.name} not kept with a single frame"
                )
                for each in extras
            )
        still = Frame(frame.picture, replace(frame.metadata, extras=extras))
        return replace(self, frames=Frames([still]), animation=None, structure=structure)

    def as_shown(self) -> "Document":
        """Lay any colour table over the values, for a format that holds only pictures."""
        if not (structure := self.structure):
            return self
        frames = self.frames
        shown = frames.derived(len(frames), lambda index: structure.shown(index, frames[index]))
        return replace(self, frames=shown)


class Draft(NamedTuple):
    """A still that was decoded for a resize, perhaps at reduced size. That makes it a document."""

    frame: Frame  # as it is stored, not yet upright
    full_size: Size
    box: tuple[float, float, float, float]  # the part of the frame that the picture covers
    coding: Coding


class Survey(NamedTuple):
    """What a file holds, as far as that shows without decoding it."""

    size: Size  # of the main picture, before any turn that its metadata asks for
    metadata: Sequence[Metadata]  # for each frame
    animation: Animation | None = None
    bits: int = 8  # of a sample; fewer count as 8
    pages: Sequence[Size] = ()  # the upright size of each main picture, if they may differ
    structure: Structure | None = None

    def upright_size(self, frame: int = 0) -> Size:
        if frame < len(self.pages):
            return self.pages[frame]
        return turned_size(self.size, self.metadata[0].orientation)
