"""What the module of each format provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple, Protocol, TypeAlias

from imgops.batch._document import Document, Draft, Notify, Survey
from imgops.batch._document.pictures import Size
from imgops.batch._errors import damaged
from imgops.batch._formats import Format
from imgops.batch._limits import require_within
from imgops.batch._options import Options, quality_for

USUAL_EFFORT = 5


class BaseReader(ABC):
    """One file. `__init__` takes it apart and sets `survey`, and decodes no pixels."""

    survey: Survey
    coded: Any = None  # its coded pixels without metadata, if its writer can copy them

    @abstractmethod
    def __init__(self, file: BinaryIO) -> None: ...

    @classmethod
    def peek(cls, file: BinaryIO) -> Survey:
        """Survey a file that will not be decoded now. A format may skip its costly checks."""
        return cls(file).survey

    @property
    def pixels(self) -> int:
        """How many pixels `load` would decode."""
        width, height = self.survey.size
        return width * height * len(self.survey.metadata)

    @property
    def held_pixels(self) -> int:
        """How many of them would be in memory at once. They are fewer if `load` streams."""
        return self.pixels

    @abstractmethod
    def load(self, notify: Notify) -> Document:
        """Decode the frames as they are stored, not yet upright. The file stays open for them."""

    def draft(self, wanted: Size) -> Draft | None:
        """Decode at a reduced size that will do for shrinking to `wanted`, if the format can."""
        return None


def admitted(reader: BaseReader, max_pixels: int, streams: bool = False) -> BaseReader:
    """Refuse a file before anything is decoded or allocated for it."""
    require_within(max_pixels, reader.held_pixels if streams else reader.pixels)
    require_pixels(reader.survey)
    return reader


def require_pixels(survey: Survey) -> None:
    if min(survey.size) < 1:
        raise damaged("it has no pixels")


# For the name of a file beside the source: that of its result beside this output, if it gets one.
OutputOf: TypeAlias = Callable[[str], str | None]


class Writing(NamedTuple):
    """What a writer is told besides the document."""

    options: Options
    notify: Notify
    format: Format
    coded: Any = None  # a reader's, to be copied in place of the frames' pictures
    keeps_quality: bool = False  # code it as well as the source was, which has the same format
    is_unedited: bool = False  # nobody asked to change the pixels
    output_of: OutputOf | None = None

    @property
    def quality(self) -> int | None:
        """The one that was asked for."""
        return quality_for(self.options, self.format)

    @property
    def chroma(self) -> str | None:
        """The subsampling that was asked for, such as "420"."""
        return str(self.options["subsampling"]) if self.options["subsampling"] else None

    @property
    def effort(self) -> int:
        """From 0 to 9."""
        return USUAL_EFFORT if self.options["effort"] is None else self.options["effort"]


class Codec(Protocol):
    @property
    def Reader(self) -> type[BaseReader]: ...

    @property
    def write(self) -> Callable[[BinaryIO, Document, Writing], None]: ...
