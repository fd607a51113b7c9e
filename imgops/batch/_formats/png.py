"""PNG and animated PNG: Pillow up to 8 bits, and libpng through imagecodecs for 16."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, PngImagePlugin

from imgops.batch._document import Document, Reading, RefusedError
from imgops.batch._document.metadata import Metadata, credits_in
from imgops.batch._document.pictures import as_picture, colour_space
from imgops.batch._formats import cicp, pillow
from imgops.batch._formats.palette import exact_palette
from imgops.batch._options import Options

_SIGNATURE_LENGTH, _HEADER_END = 8, 33
_GREY, _PALETTE = 0, 3
_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB")
_METADATA_CHUNKS = (*_COLOUR_CHUNKS, *b"cICP iCCP eXIf pHYs tEXt zTXt iTXt".split())
_XMP_KEY = "XML:com.adobe.xmp"
_EXIF_KEYS = ("exif", "Raw profile type exif")


def read(file: BinaryIO, reading: Reading) -> Document:
    image: Any = pillow.open_image(file, "PNG", reading)
    file.seek(0)
    data = file.read()
    chunks = dict(_chunks(data))
    if b"IEND" not in chunks:
        raise ValueError("the file is truncated")
    depth, colour_type = chunks[b"IHDR"][8:10]
    if depth == 16 and image.n_frames > 1:
        raise RefusedError("a 16-bit animated PNG cannot be read without losing depth or frames")
    # Pillow cuts 16-bit colour to 8 bits, and misses the transparent grey of 2 and 4 bits.
    if image.n_frames == 1 and (depth == 16 or (colour_type == _GREY and b"tRNS" in chunks)):
        import imagecodecs

        image = Image.open(io.BytesIO(_with_metadata(_carrier(), donor=data)))
        document = pillow.read_document(image, reading)
        picture = as_picture(imagecodecs.png_decode(data))
        document.frames[0] = replace(document.frames[0], picture=picture)
    else:
        document = pillow.read_document(image, reading, plays=image.info.get("loop", 0))
    if depth < 8 or colour_type == _PALETTE:
        document.coding["palette_bits"] = depth

    text = {key: str(value) for key, value in image.text.items() if key not in _EXIF_KEYS}
    xmp = text.pop(_XMP_KEY, "").encode()
    metadata = replace(
        document.frames[0].metadata,
        xmp=xmp,
        text=text,
        credits=credits_in(text),
        cicp=cicp.unless_srgb(*chunks[b"cICP"][:2]) if b"cICP" in chunks else None,
        png_colour={name: bytes(chunks[name]) for name in _COLOUR_CHUNKS if name in chunks},
    )
    document.frames = [replace(frame, metadata=metadata) for frame in document.frames]
    return document


def write(document: Document, options: Options) -> bytes:
    first = document.frames[0]
    settings = pillow.metadata_options(first.metadata) | {"pnginfo": _info(first.metadata)}
    if document.animation:
        return pillow.encode_frames(
            document,
            pillow.in_one_mode([frame.picture for frame in document.frames]),
            "PNG",
            loop=document.animation.plays,
            default_image=document.animation.has_poster,
            **settings,
        )
    if not isinstance(first.picture, Image.Image):
        import imagecodecs

        pixels = bytes(imagecodecs.png_encode(np.ascontiguousarray(first.picture)))
        return _with_metadata(pixels, donor=_carrier(**settings))
    image = first.picture
    bits = document.coding.get("palette_bits")
    needs_grey = first.metadata.profile and colour_space(image) == "GRAY"
    if bits and image.mode not in ("1", "P") and not needs_grey:
        image = exact_palette(image, 2**bits) or image
    return pillow.encode(image, "PNG", **settings)


def _info(metadata: Metadata) -> PngImagePlugin.PngInfo:
    info = PngImagePlugin.PngInfo()
    for name, body in metadata.png_colour.items():
        info.add(name, body)
    if metadata.cicp:
        info.add(b"cICP", bytes([*metadata.cicp, 0, 1]))  # RGB, full range
    if metadata.xmp:
        info.add_itxt(_XMP_KEY, metadata.xmp)
    for key, text in metadata.text.items():
        info.add_text(key, text.encode(errors="replace").decode())
    return info


def _carrier(**settings: Any) -> bytes:
    """Return a one-pixel file, through which Pillow codes the metadata that imagecodecs cannot."""
    return pillow.encode(Image.new("L", (1, 1)), "PNG", **settings)


def _with_metadata(data: bytes, donor: bytes) -> bytes:
    output = io.BytesIO()
    output.write(data[:_HEADER_END])
    for name, body in _chunks(donor):
        if name in _METADATA_CHUNKS:
            PngImagePlugin.putchunk(output, name, bytes(body))
    output.write(memoryview(data)[_HEADER_END:])
    return output.getvalue()


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start = _SIGNATURE_LENGTH
    while start + 8 <= len(data):
        end = start + 8 + int.from_bytes(data[start : start + 4])
        yield data[start + 4 : start + 8], memoryview(data)[start + 8 : end]
        if data[start + 4 : start + 8] == b"IEND":
            return
        start = end + 4
