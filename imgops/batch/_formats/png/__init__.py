"""PNG and animated PNG."""

from typing import BinaryIO

import numpy as np
from PIL import Image

from imgops.batch._document import Animation, Document, Frame, Reading, RefusedError, Survey
from imgops.batch._document.pictures import colour_space
from imgops.batch._formats import pillow
from imgops.batch._formats.palette import exact_palette
from imgops.batch._formats.png import ancillary, chunks, decoding
from imgops.batch._options import Options

_HDR_CHUNKS = (b"mDCV", b"cLLI")


def survey(file: BinaryIO) -> Survey:
    return _survey(chunks.split(file.read(), is_trusted=True))


def _survey(parts: chunks.Parts) -> Survey:
    metadata, header = ancillary.metadata_in(parts), decoding.header_of(parts.coded)
    size, bits = (header.width, header.height), max(8, header.depth)
    controls, names = decoding.controls_of(parts.coded), [name for name, _ in parts.coded]
    has_poster = bool(controls) and names.index(b"IDAT") < names.index(b"fcTL")
    if (count := len(controls) + has_poster) < 2:
        return Survey(size, [metadata], None, bits)
    plays = int.from_bytes(parts.coded[names.index(b"acTL")].body[4:])
    return Survey(size, [metadata] * count, Animation(plays, has_poster), bits)


def read(file: BinaryIO, reading: Reading) -> Document:
    parts = chunks.split(file.read())
    header, found = decoding.header_of(parts.coded), _survey(parts)
    reading.admit(header.width * header.height * len(found.metadata))
    document = Document([], found.animation, coded=parts.coded)
    if header.depth < 8 or header.colour_type == decoding.PALETTE:
        document.is_graphic, document.coding["palette_bits"] = True, header.depth
    metadata = found.metadata[0]
    if not found.animation:
        document.frames = [Frame(decoding.still(parts.coded), metadata)]
        return document
    if header.depth == 16:
        raise RefusedError("a 16-bit animated PNG cannot be read without losing depth or frames")
    controls, has_poster = decoding.controls_of(parts.coded), found.animation.has_poster
    delays = [0.0] * has_poster + [control.milliseconds for control in controls]
    pictures = decoding.animation(parts.coded, controls, has_poster)
    document.frames = [
        Frame(picture, metadata, delay) for picture, delay in zip(pictures, delays, strict=True)
    ]
    return document


def write(document: Document, options: Options) -> bytes:
    metadata = document.frames[0].metadata
    header, *coded = document.coded or chunks.split(_encode(document), is_trusted=True).coded
    extras = metadata.carried("PNG chunk") if document.coded else []
    # Chunks about the HDR display stay true whatever the steps did, and must precede a palette.
    early = [chunk for chunk in metadata.carried("PNG chunk") if chunk.name in _HDR_CHUNKS]
    late = [chunk for chunk in extras if chunk not in early]
    pixels = next(index for index, chunk in enumerate(coded) if chunk.name in (b"IDAT", b"fcTL"))
    return chunks.join(
        [
            header,
            *ancillary.chunks_for(metadata, bool(document.coded)),
            *early,
            *coded[:pixels],
            *late,
            *coded[pixels:],
        ]
    )


def _encode(document: Document) -> bytes:
    first = document.frames[0]
    if animation := document.animation:
        images = pillow.in_one_mode(document)
        return pillow.encode_frames(
            document, images, "PNG", loop=animation.plays, default_image=animation.has_poster
        )
    if not isinstance(first.picture, Image.Image):
        import imagecodecs

        return bytes(imagecodecs.png_encode(np.ascontiguousarray(first.picture)))
    image = first.picture
    bits = document.coding.get("palette_bits")
    needs_grey = first.metadata.profile and colour_space(image) == "GRAY"
    if bits and image.mode not in ("1", "P") and not needs_grey:
        image = exact_palette(image, 2**bits) or image
    return pillow.encode(image, "PNG")
