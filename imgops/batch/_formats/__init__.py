"""The file formats: how each is recognised, what it holds, and which module codes it."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

from imgops._core import forks
from imgops.batch._errors import DamagedError, UnsupportedError

if TYPE_CHECKING:
    from imgops.batch._formats.codec import Codec


@dataclass(frozen=True)
class Format:
    name: str  # in lower case, also that of its module
    suffixes: tuple[str, ...]
    signature: bytes
    holds: frozenset[str]  # what need not be converted for it
    controls: tuple[str, ...] = ()  # the options, of those for only some formats, that it takes
    longest_side: int = 2**31 - 1
    streams: bool = False  # its writer takes one frame at a time
    quality: int = 0  # the default, if it is lossy
    sizes: tuple[
        int, ...
    ] = ()  # of some photographs at LISTED_QUALITIES, in per cent of that at 50

    def __reduce__(self) -> tuple[object, ...]:
        return named, (self.name,)  # it goes to a worker and back with each file

    @cache  # noqa: B019  (formats live as long as the program)
    def codec(self) -> "Codec":
        """Import the codec on first use, as its libraries are slow to load, or optional."""
        with forks.postponed():
            return import_module(f"{__name__}.{self.name.lower()}")

    @contextmanager
    def in_use(self, purpose: str) -> Iterator["Codec"]:
        """Hold off forks the first time, since libraries go on importing while they code a file."""
        with nullcontext() if (self.name, purpose) in _used else forks.postponed():
            yield self.codec()
        _used.add((self.name, purpose))


def _all_of(features: str) -> frozenset[str]:
    return frozenset(features.split())


LISTED_QUALITIES = (1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 85, 89, 90, 95, 99)

FormatName = Literal["jpeg", "jpg", "png", "tiff", "tif", "webp", "avif", "heic", "gif", "bmp"]

FORMATS = (
    Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif"),
        rb"\xff\xd8\xff",
        _all_of("GRAY CMYK profile exif dpi iptc text"),
        ("progressive", "subsampling"),
        longest_side=65500,
        quality=90,
        sizes=(26, 30, 40, 57, 72, 86, 100, 116, 140, 180, 220, 262, 374, 582, 1163),
    ),
    Format(
        "PNG",
        (".png", ".apng"),
        rb"\x89PNG",
        _all_of("GRAY alpha palette animation poster profile cicp exif dpi iptc text keys"),
        ("lossless", "colors"),
    ),
    Format(
        "TIFF",
        (".tif", ".tiff", ".stk"),
        rb"II[*+]\0|MM\0[*+]",
        _all_of("GRAY CMYK alpha palette any_type white_is_zero pages profile exif dpi iptc"),
        ("lossless", "colors"),
        streams=True,
    ),
    Format(
        "WebP",
        (".webp",),
        rb"RIFF....WEBP",
        _all_of("alpha animation profile exif"),
        ("lossless", "colors"),
        longest_side=16383,
        quality=85,
        sizes=(26, 35, 43, 57, 70, 86, 100, 115, 133, 179, 235, 301, 326, 501, 686),
    ),
    Format(
        "AVIF",
        (".avif", ".avifs"),
        rb"....ftyp(....){0,8}avi[fs]",
        _all_of("GRAY alpha animation profile cicp exif"),
        ("subsampling",),
        longest_side=32768,
        quality=75,
        sizes=(15, 16, 20, 29, 42, 64, 100, 144, 198, 274, 314, 380, 403, 557, 786),
    ),
    Format(
        "HEIC",
        (".heic", ".heif", ".hif"),
        rb"....ftyp(he[iv][cxms]|m[is]f1)",
        _all_of("GRAY alpha pages profile cicp exif"),
        ("subsampling",),
        quality=80,
        sizes=(5, 6, 8, 15, 28, 54, 100, 180, 287, 431, 515, 560, 565, 595, 600),
    ),
    Format(
        "GIF",
        (".gif",),
        rb"GIF8[79]a",
        _all_of("alpha palette animation text"),
        ("colors",),
        longest_side=65535,
    ),
    Format("BMP", (".bmp",), rb"BM", _all_of("GRAY palette dpi"), ("lossless", "colors")),
)
NAMES = ", ".join(format.name.lower() for format in FORMATS)
CONTROLS = tuple(dict.fromkeys(control for format in FORMATS for control in format.controls))

_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
_used: set[tuple[str, str]] = set()


def for_suffix(suffix: str) -> Format | None:
    return _BY_SUFFIX.get(suffix.lower())


def named(name: str) -> Format | None:
    return for_suffix("." + name.strip().removeprefix("."))


def opened(path: Path) -> BinaryIO:
    if not stat.S_ISREG(path.stat().st_mode):
        raise UnsupportedError("not a regular file")
    return path.open("rb")


def identify(file: BinaryIO) -> Format:
    """Go by the file's contents, whatever its name."""
    head = file.read(64)
    file.seek(0, os.SEEK_END)  # empties the buffer, or reading the whole file would copy it twice
    file.seek(0)
    if not head:
        raise DamagedError("the file is empty")
    for format in FORMATS:
        if re.match(format.signature, head, re.DOTALL):
            return format
    raise UnsupportedError(f"not a picture in a known format ({NAMES})")
