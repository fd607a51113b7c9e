"""What each metadata policy keeps, apart from colour and resolution."""

from dataclasses import replace
from typing import Literal

from PIL.ExifTags import Base

from imgops.batch._document import iptc, xmp_packet
from imgops.batch._document.exif import MAIN, Exif, Key
from imgops.batch._document.metadata import Extra, Importance, Metadata

Policy = Literal["safe", "keep", "web", "none"]

_ARTIST, _COPYRIGHT = (MAIN, Base.Artist), (MAIN, Base.Copyright)
# Each credit's IPTC records, and its key among the texts.
_CREDITS: dict[Key, tuple[tuple[bytes, ...], bytes]] = {
    _ARTIST: ((iptc.AUTHOR, iptc.CREDIT), b"author"),
    _COPYRIGHT: ((iptc.COPYRIGHT,), b"copyright"),
}


def under(policy: Policy, metadata: Metadata) -> Metadata:
    """List what stays under "web", so that nothing unknown leaks. `location` serves "safe"."""
    if policy in ("keep", "safe"):
        return metadata
    extras = tuple(each for each in metadata.extras if each.importance > Importance.METADATA)
    bare = replace(metadata, exif=Exif(), xmp=b"", iptc=b"", text=(), extras=extras)
    if policy == "none":
        return bare
    credits, xmp = credits_in(metadata), metadata.xmp and xmp_packet.credits_only(metadata.xmp)
    if xmp is None:
        extras += (Extra("XMP", loss="XMP dropped, with any credits in it: it is damaged"),)
    # EXIF holds one statement of each kind, so any that differ from it stay where they were.
    records = [
        name
        for key, (names, _) in _CREDITS.items()
        for name in names
        if any(_as_utf8(value) not in credits[key] for value in iptc.values(metadata.iptc, name))
    ]
    return replace(
        bare,
        exif=Exif().with_values(credits),
        xmp=xmp or b"",
        extras=extras,
        iptc=iptc.only(metadata.iptc, [iptc.CHARACTER_SET, *records]) if records else b"",
        text=tuple(
            text
            for key, (_, name) in _CREDITS.items()
            for text in metadata.text
            if text.key.lower() == name
            and _as_utf8(text.value.strip()) not in credits.get(key, b"")
        ),
    )


def credits_in(metadata: Metadata) -> dict[Key, bytes]:
    """Find the author and the copyright, as the EXIF tags that most formats can carry."""
    credits = {}
    for key, (records, name) in _CREDITS.items():
        candidates = [
            *(b"; ".join(iptc.values(metadata.iptc, record)) for record in records),
            *(text.value.strip() for text in metadata.text if text.key.lower() == name),
        ]
        if key == _ARTIST:
            windows_author = metadata.exif.fields.get((MAIN, Base.XPAuthor))
            wide = windows_author.data if windows_author else b""
            candidates.append(wide.decode("utf-16-le", "replace").strip("\0 ").encode())
        if credit := metadata.exif.text(key) or _as_utf8(next(filter(None, candidates), b"")):
            credits[key] = credit
    return credits


def _as_utf8(text: bytes) -> bytes:
    """Text that is not UTF-8 is Latin-1 in PNG, and by custom in IPTC."""
    try:
        return text.decode().encode()
    except UnicodeDecodeError:
        return text.decode("latin-1").encode()
