"""A file's contents between reading and writing, whatever its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from imgops.batch._document.lazy import Lazy
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import Picture, Size, turn_upright


@dataclass(frozen=True)
class Frame:
    """A still picture, a frame of an animation, a page, or a plane of a stack."""

    picture: Picture
    metadata: Metadata
    milliseconds: float = 0
    sideline: str = ""  # names what this belongs to, if the main picture can do without it


def upright(frame: Frame) -> Frame:
    picture = turn_upright(frame.picture, frame.metadata.orientation)
    return replace(frame, picture=picture, metadata=frame.metadata.upright())


@dataclass(frozen=True)
class Animation:
    plays: int  # 0 is forever
    has_poster: bool = False  # the first frame is only for viewers that do not animate


class Survey(NamedTuple):
    """What a file holds, as far as that shows without decoding it."""

    size: Size  # of the main picture, before any turn that its metadata asks for
    metadata: Sequence[Metadata]  # for each frame
    animation: Animation | None = None
    bits: int = 8  # of a sample; fewer count as 8
    pages: Sequence[Size] = ()  # the upright size of each main picture, if they may differ


class Draft(NamedTuple):
    """The one frame was decoded at reduced size, and is not yet upright."""

    full_size: Size
    box: tuple[float, float, float, float]  # the part of it that the whole picture covers


@dataclass
class Document:
    frames: Sequence[Frame]  # if they are Lazy, they have one size
    animation: Animation | None = None
    bits: int | None = None  # of a sample, if they were scaled up to fill their type
    needs_tiff: str = ""  # names its kind of picture, if no other format can be given that
    is_lossy: bool = False  # was coded with loss
    is_graphic: bool = False  # had a palette, or was otherwise meant to stay exact
    # The pictures as they were coded, without metadata. Cleared as soon as a pixel changes.
    coded: Any = None
    # How the source was coded, for a writer that can do the same; each codec has its own keys.
    coding: dict[str, Any] = field(default_factory=dict)
    draft: Draft | None = None
    stacks: Callable[[], list[list[int]]] | None = None  # the frames that lie behind each other
    is_transcribed: bool = False  # only its metadata was to change, so a writer should lose little
    notices: list[str] = field(default_factory=list)

    def main_frames(self) -> list[int]:
        """Their indices: not a poster's, nor a sideline's."""
        first = int(bool(self.animation and self.animation.has_poster))
        indices = range(first, len(self.frames))
        return [
            at for at in indices if isinstance(self.frames, Lazy) or not self.frames[at].sideline
        ]


@dataclass(frozen=True)
class Reading:
    max_pixels: int
    # If every output starts with a smooth resize, its size. A decoder may then give a draft.
    shrinks: tuple[Callable[[Size], Size], ...] = ()
    streams: bool = False  # the file stays open, so frames may be lazy

    def admit(self, pixels: int) -> None:
        """Every reader asks this before it decodes or allocates."""
        if pixels > self.max_pixels:
            raise TooManyPixelsError(self.max_pixels)


class RefusedError(ValueError):
    """A file that is sound, but that cannot be processed as asked."""


class TooManyPixelsError(RefusedError):
    def __init__(self, limit: int, subject: str = "it has") -> None:
        super().__init__(f"{subject} more than {limit:,} pixels; --max-pixels raises the limit")


class TruncatedError(ValueError):
    def __init__(self) -> None:
        super().__init__("the file is truncated")
