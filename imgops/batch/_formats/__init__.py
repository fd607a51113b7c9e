"""The file formats: how each is recognised, what it holds, and which module codes it."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, Protocol, cast

from PIL import Image, UnidentifiedImageError

from imgops.batch._document import Document, Reading, RefusedError, TooManyPixelsError
from imgops.batch._document.pictures import turn_upright

if TYPE_CHECKING:
    from imgops.batch._options import Options


class Codec(Protocol):
    def read(self, file: BinaryIO, reading: Reading) -> Document: ...

    def write(self, document: Document, options: "Options") -> bytes: ...


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes
    holds: set[str]
    longest_side: int = 2**31 - 1

    def codec(self) -> Codec:
        """Import the codec on first use, as its libraries are slow to load, or optional."""
        return cast(Codec, import_module(f"{__name__}.{self.name.lower()}"))


FormatName = Literal["jpeg", "jpg", "png", "tiff", "tif", "webp", "avif", "heic", "gif", "bmp"]

_PHOTO = {"profile", "exif", "xmp"}
_FORMATS = (
    Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif"),
        rb"\xff\xd8\xff",
        _PHOTO | {"GRAY", "CMYK", "dpi", "iptc", "text"},
        longest_side=65500,
    ),
    Format(
        "PNG",
        (".png", ".apng"),
        rb"\x89PNG",
        _PHOTO
        | {"GRAY", "alpha", "palette", "16_bits", "animation", "poster"}
        | {"dpi", "text", "cicp", "png_colour"},
    ),
    Format(
        "TIFF",
        (".tif", ".tiff"),
        rb"II[*+]\0|MM\0[*+]",
        _PHOTO
        | {"GRAY", "CMYK", "alpha", "palette", "any_type", "pages"}
        | {"dpi", "any_unit", "iptc", "white_is_zero"},
    ),
    Format(
        "WebP", (".webp",), rb"RIFF....WEBP", _PHOTO | {"alpha", "animation"}, longest_side=16383
    ),
    Format(
        "AVIF",
        (".avif",),
        rb"....ftyp(....){0,8}avi[fs]",
        _PHOTO | {"GRAY", "alpha", "16_bits", "animation", "cicp"},
        longest_side=32768,
    ),
    Format(
        "HEIC",
        (".heic", ".heif", ".hif"),
        rb"....ftyp(he[iv][cxms]|m[is]f1)",
        _PHOTO | {"GRAY", "alpha", "16_bits", "pages", "cicp"},
    ),
    Format("GIF", (".gif",), rb"GIF8[79]a", {"alpha", "animation", "text"}, longest_side=65535),
    Format("BMP", (".bmp",), rb"BM", {"GRAY", "palette", "dpi"}),
)
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}

NAMES = ", ".join(format.name.lower() for format in _FORMATS)


def for_suffix(suffix: str) -> Format | None:
    return _BY_SUFFIX.get(suffix.lower())


def named(name: str) -> Format:
    if format := for_suffix("." + name.removeprefix(".")):
        return format
    raise ValueError(f"format must be one of {NAMES}, not {name!r}")


def suffix_for(name: str) -> str:
    return named(name).suffixes[0]


def read(path: Path, reading: Reading) -> tuple[Format, Document]:
    """Decode a file by its contents, whatever its name, and turn its frames upright."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise RefusedError("not a regular file")
    with path.open("rb") as file:
        format = _identify(file.read(64))
        codec = format.codec()
        file.seek(0)
        try:
            document = codec.read(file, reading)
        except Image.DecompressionBombError:
            raise TooManyPixelsError(reading.max_pixels) from None
        except UnidentifiedImageError:
            raise ValueError(f"damaged or unsupported {format.name}: bad header") from None
        except (RefusedError, MemoryError):
            raise
        except Exception as error:  # each library has its own errors for bad data
            raise ValueError(f"damaged or unsupported {format.name}: {error}") from error
    for index, frame in enumerate(document.frames):
        metadata = frame.metadata.upright()
        if frame.metadata.xmp and not metadata.xmp:
            document.notices.append("XMP dropped: it is damaged, or held only an orientation")
        picture = turn_upright(frame.picture, frame.metadata.orientation)
        document.frames[index] = replace(frame, picture=picture, metadata=metadata)
    return format, document


def _identify(head: bytes) -> Format:
    for format in _FORMATS:
        if re.match(format.signature, head, re.DOTALL):
            return format
    raise ValueError(f"not a picture in a known format ({NAMES})" if head else "the file is empty")


@contextmanager
def pixel_limit(max_pixels: int) -> Iterator[None]:
    """Put our limit in the place of Pillow's, which is process-wide and refuses 200 MP photos."""
    before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, max_pixels
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = before
