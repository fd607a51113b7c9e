"""AVIF: Pillow for 8 bits and for metadata, and libavif through imagecodecs for 10 and 12."""

import re
import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import Image, features

import imgops
from imgops.batch._document import Document, Frame, Reading
from imgops.batch._document.pictures import Array, as_picture
from imgops.batch._formats import cicp, pillow
from imgops.batch._formats.adapt import eight_bits
from imgops.batch._options import Options

if "avif" not in features.get_supported_modules():
    raise ValueError("AVIF needs Pillow 11.3 or later, built with libavif: pip install -U pillow")

_DEFAULT_QUALITY = 75
_HIGH_DEPTH, _TWELVE_BITS = 0x40, 0x20


def read(file: BinaryIO, reading: Reading) -> Document:
    data = file.read()
    file.seek(0)
    image = pillow.open_image(file, "AVIF", reading)
    document = pillow.read_document(image, reading)
    # Pillow reports neither depth nor colour tag; both stand in boxes ahead of the coded data.
    header = data.partition(b"mdat")[0]
    colour = re.search(rb"colrnclx(....)", header, re.DOTALL)
    metadata = replace(
        document.frames[0].metadata,
        cicp=cicp.unless_srgb(*struct.unpack(">HH", colour[1])) if colour else None,
    )
    pictures = [frame.picture for frame in document.frames]
    configuration = re.search(rb"av1C..(.)", header, re.DOTALL)
    if configuration and (flags := ord(configuration[1])) & _HIGH_DEPTH:
        import imagecodecs

        bits = document.coding["avif_bits"] = 12 if flags & _TWELVE_BITS else 10
        deep = imagecodecs.avif_decode(data, numthreads=imgops.get_num_threads())
        frames = deep if document.animation else [deep]
        pictures = [as_picture(imgops.multiply(frame, 65535 / (2**bits - 1))) for frame in frames]
    document.frames = [
        Frame(picture, metadata, frame.milliseconds)
        for picture, frame in zip(pictures, document.frames, strict=True)
    ]
    return document


def write(document: Document, options: Options) -> bytes:
    quality = options.quality or _DEFAULT_QUALITY
    first = document.frames[0]
    metadata = first.metadata
    # Only imagecodecs writes deep samples, and only Pillow writes delays and metadata.
    if not isinstance(first.picture, Image.Image):
        if not (document.animation or metadata.profile or metadata.exif or metadata.xmp):
            return _encode_deep(document, first.picture, quality)
        document.notices.append("reduced to 8 bits: deeper AVIF would lose metadata or delays")
    if metadata.cicp and not metadata.profile:
        document.notices.append("the wide-gamut or HDR colour tag not kept in 8-bit AVIF")
    if document.animation and document.animation.plays:
        document.notices.append("the loop count not kept in AVIF")
    pictures = [frame.picture for frame in document.frames]
    images = pillow.in_one_mode(
        [each if isinstance(each, Image.Image) else eight_bits(each) for each in pictures]
    )
    settings = pillow.metadata_options(metadata) | {"max_threads": imgops.get_num_threads()}
    return pillow.encode_frames(document, images, "AVIF", quality=quality, **settings)


def _encode_deep(document: Document, samples: Array, quality: int) -> bytes:
    import imagecodecs

    if "avif_bits" not in document.coding:
        document.notices.append("reduced to 12 bits for AVIF")
    bits = document.coding.get("avif_bits", 12)
    primaries, transfer = document.frames[0].metadata.cicp or (None, None)
    data = imagecodecs.avif_encode(
        np.ascontiguousarray(imgops.multiply(samples, (2**bits - 1) / 65535)),
        quality,
        bitspersample=bits,
        primaries=primaries,
        transfer=transfer,
        numthreads=imgops.get_num_threads(),
    )
    return bytes(data)
