"""HEIC, through pillow-heif's own interface, since its Pillow plugin cuts to 8 bits."""

import io
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

import imgops
from imgops.batch._document import Coding, Document, Notify, Survey, cicp, iptc
from imgops.batch._document.exif import PREFIX, Exif
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import Extra, ExtraKey, Importance, Metadata, pixel_shape
from imgops.batch._document.pictures import (
    as_picture,
    join_alpha,
    size_of,
    split_alpha,
    unpremultiplied,
)
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import boxes, checks
from imgops.batch._formats.codec import BaseReader, Writing

try:
    import pillow_heif
except ImportError as error:
    raise UnsupportedError("HEIC needs an extra package: pip install 'imgops[heif]'") from error

_DEFAULT_QUALITY = 80
_HDR_DISPLAY = (
    "content_light_level",
    "mastering_display_colour_volume",
    "ambient_viewing_environment",
    "nominal_diffuse_white_luminance",
)


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        data = file.read()
        if boxes.find(data, "moov"):
            raise UnsupportedError("a HEIC sequence of frames is not supported")
        with checks.decoding():
            self._container: Any = pillow_heif.open_heif(
                data, convert_hdr_to_8bit=False, hdr_to_16bit=False
            )
        # libheif passes over a picture that it cannot open.
        if len(self._container) <= boxes.other_items(data)[0]:
            raise damaged("some of its pictures cannot be opened")
        infos: list[Any] = [image.info for image in self._container]
        bits = max(info["bit_depth"] for info in infos)
        self.survey = Survey(self._container.size, [*map(_metadata, infos)], bits=bits)

    @property
    def pixels(self) -> int:
        return sum(image.size[0] * image.size[1] for image in self._container)

    def load(self, notify: Notify) -> Document:
        frames = Frames(map(self._frame, range(len(self._container))))
        bits = self.survey.bits if self.survey.bits > 8 else None
        return Document(frames, coding=Coding(is_lossy=True, bits=bits))

    def _frame(self, index: int) -> Frame:
        image = self._container[index]
        with checks.decoding():
            samples = np.array(image)
        if samples.dtype == np.uint16:
            samples = imgops.multiply(samples, 65535 / (2 ** image.info["bit_depth"] - 1))
        if image.premultiplied_alpha:
            samples = unpremultiplied(samples)
        auxiliary = "" if index == self._container.primary_index else "its other pictures"
        return Frame(as_picture(samples), self.survey.metadata[index], auxiliary=auxiliary)


def _metadata(info: dict[str, Any]) -> Metadata:
    extras = []
    if info.get("depth_images") or info.get("aux"):
        extras.append(Extra("depth and HDR maps", Importance.CONTENT))
    if display := {key: info[key] for key in _HDR_DISPLAY if key in info}:
        extras.append(Extra("the HDR display's settings", key=ExtraKey.HDR_DISPLAY, data=display))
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
    # libheif has turned the picture already.
    return replace(metadata.interpreted(names_colours), orientation=1)


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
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
        for display in metadata.data_of(ExtraKey.HDR_DISPLAY):
            info.update(display)
        if metadata.cicp:
            info["color_primaries"], info["transfer_characteristics"] = metadata.cicp
    primary = next(index for index, frame in enumerate(document.frames) if not frame.auxiliary)
    quality = writing.options["quality"] or _DEFAULT_QUALITY
    chroma = {"chroma": int(writing.chroma)} if writing.chroma else {}
    with checks.encoding("HEIC"):
        container.save(output := io.BytesIO(), quality=quality, primary_index=primary, **chroma)
    file.write(output.getvalue())
