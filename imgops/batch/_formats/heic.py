"""HEIC, through pillow-heif's own interface, since its Pillow plugin cuts to 8 bits."""

import io
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

import imgops
from imgops.batch._document import Document, Frame, Reading, RefusedError, Survey, cicp, iptc
from imgops.batch._document.exif import PREFIX, Exif
from imgops.batch._document.metadata import Extra, Metadata, Worth, pixel_shape
from imgops.batch._document.pictures import (
    as_picture,
    join_alpha,
    size_of,
    split_alpha,
    unpremultiplied,
)
from imgops.batch._formats import boxes
from imgops.batch._options import Options

try:
    import pillow_heif
except ImportError as error:
    raise ValueError("HEIC needs an extra: pip install 'imgops[heif]'") from error

_DEFAULT_QUALITY = 80
_HDR_DISPLAY = (
    "content_light_level",
    "mastering_display_colour_volume",
    "ambient_viewing_environment",
    "nominal_diffuse_white_luminance",
)


def _open(file: BinaryIO) -> Any:
    return pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)


def survey(file: BinaryIO) -> Survey:
    container = _open(file)
    bits = max(image.info["bit_depth"] for image in container)
    return Survey(container.size, [_metadata(image.info) for image in container], bits=bits)


def read(file: BinaryIO, reading: Reading) -> Document:
    data = file.read()
    if boxes.find(data, "moov"):
        raise RefusedError("it holds a sequence of frames, which cannot be read from HEIC")
    container = _open(file)
    # libheif passes over a picture that it cannot open.
    if len(container) <= boxes.other_items(data)[0]:
        raise ValueError("some of its pictures cannot be opened")
    reading.admit(sum(image.size[0] * image.size[1] for image in container))
    frames: list[Frame] = []
    document = Document(frames, is_lossy=True)
    for index, image in enumerate(container):
        samples = np.array(image)
        if samples.dtype == np.uint16:
            document.bits = max(document.bits or 0, image.info["bit_depth"])
            samples = imgops.multiply(samples, 65535 / (2 ** image.info["bit_depth"] - 1))
        if image.premultiplied_alpha:
            samples = unpremultiplied(samples)
        sideline = "" if index == container.primary_index else "its other pictures"
        frames.append(Frame(as_picture(samples), _metadata(image.info), sideline=sideline))
    return document


def _metadata(info: dict[str, Any]) -> Metadata:
    extras = []
    if info.get("depth_images") or info.get("aux"):
        extras.append(Extra("depth and HDR maps", worth=Worth.CONTENT))
    if display := {key: info[key] for key in _HDR_DISPLAY if key in info}:
        extras.append(Extra("the HDR display's settings", display))
    if "heif" in info:
        extras.append(Extra("the camera's matrices"))
    records = b""
    for block in info["metadata"]:
        if block["type"] == "iptc":
            records = iptc.in_resources(block["data"]) or block["data"]
        else:
            extras.append(Extra(f"HEIC item {block['content_type'] or block['type']}"))
    tag = info.get("nclx_profile")
    metadata = Metadata(
        resolution=pixel_shape(*info.get("pixel_aspect_ratio", (1, 1))[::-1]),
        profile=info.get("icc_profile") or b"",
        cicp=tag and cicp.unless_srgb(tag["color_primaries"], tag["transfer_characteristics"]),
        exif=Exif.parse(info["exif"] or b""),
        xmp=info.get("xmp") or b"",
        iptc=records,
        extras=tuple(extras),
    )
    names_colours = bool(tag and tag["color_primaries"] != cicp.UNSPECIFIED)
    return replace(
        metadata.interpreted(names_colours), orientation=1
    )  # libheif has turned the picture


def write(document: Document, options: Options) -> bytes:
    container = pillow_heif.HeifFile()  # type: ignore[no-untyped-call]
    for frame in document.frames:
        samples = np.atleast_3d(np.asarray(join_alpha(*split_alpha(frame.picture))))
        mode = ("L", "LA", "RGB", "RGBA")[samples.shape[2] - 1]
        mode += ";16" if samples.dtype == np.uint16 else ""
        info = container.add_frombytes(mode, size_of(samples), samples.tobytes()).info
        metadata = frame.metadata
        exif = metadata.exif.serialise()
        blocks = {"icc_profile": metadata.profile, "exif": exif and PREFIX + exif}
        info.update((key, data) for key, data in (blocks | {"xmp": metadata.xmp}).items() if data)
        for display in metadata.carried("the HDR display"):
            info.update(display)
        if metadata.cicp:
            info["color_primaries"], info["transfer_characteristics"] = metadata.cicp
    primary = next(index for index, frame in enumerate(document.frames) if not frame.sideline)
    output = io.BytesIO()
    chroma = {"chroma": int(options.chroma)} if options.chroma else {}
    container.save(
        output, quality=options.quality or _DEFAULT_QUALITY, primary_index=primary, **chroma
    )
    return output.getvalue()
