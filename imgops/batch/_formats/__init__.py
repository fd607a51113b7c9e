"""The file formats: how each is recognised, what it holds, and which module codes it."""

import os
import re
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, Protocol, cast, runtime_checkable

from imgops._core import forks
from imgops.batch._document import Document, Frame, Reading, RefusedError, Survey, upright
from imgops.batch._document.lazy import remade
from imgops.batch._document.pictures import Size, turned_size

if TYPE_CHECKING:
    from imgops.batch._options import Options


class Codec(Protocol):
    def survey(self, file: BinaryIO) -> Survey: ...

    def read(self, file: BinaryIO, reading: Reading) -> Document: ...

    def write(self, document: Document, options: "Options") -> bytes: ...


@runtime_checkable
class Streaming(Protocol):
    def write_to(self, file: BinaryIO, document: Document, options: "Options") -> None: ...


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes
    holds: set[str]  # what need not be converted for it
    longest_side: int = 2**31 - 1

    @property
    def controls(self) -> list[str]:
        return [control for control, names in CONTROLS.items() if self.name in names]

    def codec(self) -> Codec:
        """Import the codec on first use, as its libraries are slow to load, or optional."""
        with forks.postponed():
            return cast(Codec, import_module(f"{__name__}.{self.name.lower()}"))

    @contextmanager
    def in_use(self, purpose: str) -> Iterator[Codec]:
        """The libraries go on importing while they code their first file."""
        with nullcontext() if (self.name, purpose) in _used else forks.postponed():
            yield self.codec()
        _used.add((self.name, purpose))


FormatName = Literal["jpeg", "jpg", "png", "tiff", "tif", "webp", "avif", "heic", "gif", "bmp"]

_FORMATS = (
    Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif"),
        rb"\xff\xd8\xff",
        {"GRAY", "CMYK", "profile", "exif", "dpi", "iptc", "text"},
        longest_side=65500,
    ),
    Format(
        "PNG",
        (".png", ".apng"),
        rb"\x89PNG",
        {"GRAY", "alpha", "palette", "16_bits", "animation", "poster"}
        | {"profile", "cicp", "exif", "dpi", "iptc", "text"},
    ),
    Format(
        "TIFF",
        (".tif", ".tiff"),
        rb"II[*+]\0|MM\0[*+]",
        {"GRAY", "CMYK", "alpha", "palette", "any_type", "white_is_zero", "pages"}
        | {"profile", "exif", "dpi", "iptc"},
    ),
    Format(
        "WebP",
        (".webp",),
        rb"RIFF....WEBP",
        {"alpha", "animation", "profile", "exif"},
        longest_side=16383,
    ),
    Format(
        "AVIF",
        (".avif",),
        rb"....ftyp(....){0,8}avi[fs]",
        {"GRAY", "alpha", "16_bits", "animation", "profile", "cicp", "exif"},
        longest_side=32768,
    ),
    Format(
        "HEIC",
        (".heic", ".heif", ".hif"),
        rb"....ftyp(he[iv][cxms]|m[is]f1)",
        {"GRAY", "alpha", "16_bits", "pages", "profile", "cicp", "exif"},
    ),
    Format("GIF", (".gif",), rb"GIF8[79]a", {"alpha", "animation", "text"}, longest_side=65535),
    Format("BMP", (".bmp",), rb"BM", {"GRAY", "palette", "dpi"}),
)
CONTROLS = {
    "progressive": ("JPEG",),
    "subsampling": ("JPEG", "AVIF", "HEIC"),
    "lossless": ("WebP", "PNG", "TIFF", "BMP"),
    "colors": ("PNG", "GIF", "WebP", "TIFF", "BMP"),
}
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}
_used: set[tuple[str, str]] = set()

NAMES = ", ".join(format.name.lower() for format in _FORMATS)

# What a parser raises when it runs off its data. The texts would tell a user nothing.
_PARSERS_ERRORS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    TypeError,
    struct.error,
)


def for_suffix(suffix: str) -> Format | None:
    return _BY_SUFFIX.get(suffix.lower())


def named(name: str) -> Format:
    if format := for_suffix("." + name.removeprefix(".")):
        return format
    raise ValueError(f"format must be one of {NAMES}, not {name!r}")


def suffix_for(name: str) -> str:
    return named(name).suffixes[0]


def opened(path: Path) -> BinaryIO:
    if not stat.S_ISREG(path.stat().st_mode):
        raise RefusedError("not a regular file")
    return path.open("rb")


def read(file: BinaryIO, reading: Reading) -> tuple[Format, Document]:
    """Decode a file by its contents, whatever its name, and turn its frames upright."""
    format = _identify(file)
    with format.in_use("reading") as codec, _explained(format):
        document = codec.read(file, reading)
    stored = document.frames

    def turned(index: int) -> Frame:
        with _explained(format):
            frame = stored[index]
        if frame.metadata.orientation == 1 or document.draft:
            return frame
        document.coded = None
        return upright(frame)

    document.frames = remade(stored, turned)
    return format, document


def upright_size(file: BinaryIO, frame: int) -> Size:
    """Without decoding it."""
    format = _identify(file)
    with format.in_use("surveying") as codec, _explained(format):
        found = codec.survey(file)
        if 0 in found.size:
            raise ValueError("it has no pixels")
    if frame < len(found.pages):
        return found.pages[frame]
    return turned_size(found.size, found.metadata[0].orientation)


@contextmanager
def _explained(format: Format) -> Iterator[None]:
    try:
        yield
    except (RefusedError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for bad data
        cause = "its structure is broken" if isinstance(error, _PARSERS_ERRORS) else error
        raise ValueError(f"damaged or unsupported {format.name}: {cause}") from error


def _identify(file: BinaryIO) -> Format:
    head = file.read(64)
    file.seek(0, os.SEEK_END)  # empties the buffer, or reading the whole file would copy it twice
    file.seek(0)
    for format in _FORMATS:
        if re.match(format.signature, head, re.DOTALL):
            return format
    raise ValueError(f"not a picture in a known format ({NAMES})" if head else "the file is empty")
