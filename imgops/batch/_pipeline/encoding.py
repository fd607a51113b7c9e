"""Encoding a fitted document: once or, to meet `max_bytes`, at a few qualities."""

import io
from collections.abc import Callable
from typing import BinaryIO, NamedTuple, TypeAlias

from imgops.batch._document import Document, Notify
from imgops.batch._errors import TooLargeError
from imgops.batch._formats import Format
from imgops.batch._formats.codec import Writing
from imgops.batch._options import Options, bytes_in
from imgops.batch._pipeline import budget
from imgops.batch._terms import term

Decide: TypeAlias = Callable[[Options, Notify], Writing]


class Encoded(NamedTuple):
    writing: Writing
    notices: list[str]
    length: int


def encode(
    file: BinaryIO, document: Document, format: Format, options: Options, decide: Decide
) -> Encoded:
    def attempt(file: BinaryIO, options: Options) -> Encoded:
        notices: list[str] = []
        format.codec().write(file, document, writing := decide(options, notices.append))
        return Encoded(writing, notices, file.seek(0, io.SEEK_END))

    first = attempt(file, options)
    if options["max_bytes"] is None or first.length <= (most := bytes_in(options["max_bytes"])):
        return first
    is_asked_exact = any(options.get(name) for name in {"lossless", "colors"} & {*format.controls})
    if is_asked_exact or not format.quality:
        raise _too_large(first.length, most, f"as a {format.name} that has no quality to lower")

    attempts: dict[int, tuple[Encoded, io.BytesIO]] = {}

    def size_at(quality: int) -> int:
        held = io.BytesIO()
        attempts[quality] = attempt(held, options | {"quality": quality}), held
        return attempts[quality][0].length

    asked, metadata = first.writing.quality, document.frames[0].metadata
    highest = asked or format.quality
    # The source's own coding, or a lossless one, says little about the sizes at other qualities.
    is_usual = not (first.writing.keeps_quality or _may_be_exact(document, format))
    sizes = {highest: first.length} if (asked or is_usual) and highest < 100 else {}
    blocks = metadata.profile, metadata.xmp, metadata.iptc, metadata.exif.serialise()
    quality = budget.best_quality(
        size_at, sizes, min(highest, 99), most, sum(map(len, blocks)), format
    )
    if quality is None:
        raise _too_large(sizes[1], most, f"as a {format.name} of the lowest quality")
    file.seek(0)
    file.truncate()
    file.write(attempts[quality][1].getbuffer())
    return attempts[quality][0]


def _may_be_exact(document: Document, format: Format) -> bool:
    coding = document.coding
    is_own = coding.format == format.name and not coding.is_lossy
    return is_own or (format.name == "WebP" and coding.is_graphic)


def _too_large(length: int, most: int, how: str) -> TooLargeError:
    return TooLargeError(
        f"it takes {length:,} bytes {how}, but {term('max_bytes')} allows {most:,}:"
        " make it smaller, or drop its metadata"
    )
