"""HEIC, through pillow-heif's own interface, since its Pillow plugin cuts to 8 bits."""

import io
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple

import numpy as np

import imgops
from imgops.batch import _pillow_internals
from imgops.batch._document import Coding, Document, Notify, Survey, cicp, iptc
from imgops.batch._document.exif import PREFIX, Exif
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import Extra, ExtraKey, Importance, Metadata, pixel_shape
from imgops.batch._document.pictures import (
    Array,
    as_held,
    join_alpha,
    size_of,
    split_alpha,
    unpremultiplied,
)
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import boxes, checks, lossless
from imgops.batch._formats.codec import BaseReader, Writing

try:
    import pillow_heif
except ImportError as error:
    raise UnsupportedError('HEIC needs an extra package: pip install "imgops[heif]"') from error

_PRESETS = (  # x265's, for each effort
    *("ultrafast", "superfast", "veryfast", "fast", "medium"),
    *("slow", "slow", "slower", "veryslow", "veryslow"),
)
_WITHOUT_LOSS = -1
_XMP = "application/rdf+xml"
_TAG_KEYS = "color_primaries", "transfer_characteristics", "matrix_coefficients", "full_range_flag"
_HDR_TRANSFERS = 16, 18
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
        self._properties = boxes.main_properties(data)
        self._tags = [_tag(image.info, self._properties) for image in self._container]
        metadata = [*map(_metadata, self._container, self._tags)]
        infos: list[Any] = [image.info for image in self._container]
        bits = max(info["bit_depth"] for info in infos)
        self.survey = Survey(self._container.size, metadata, bits=bits)

    @property
    def pixels(self) -> int:
        return sum(image.size[0] * image.size[1] for image in self._container)

    def load(self, notify: Notify) -> Document:
        frames = Frames(map(self._frame, range(len(self._container))))
        bits = self.survey.bits if self.survey.bits > 8 else None
        is_exact = any(lossless.is_hevc(body) for name, body in self._properties if name == b"hvcC")
        return Document(frames, coding=Coding(not is_exact, bits=bits, format="HEIC"))

    def _frame(self, index: int) -> Frame:
        image = self._container[index]
        with checks.decoding():
            samples = np.array(image)
        if samples.ndim == 2 and (tag := self._tags[index]) and not tag.is_full_range:
            samples = _stretched(samples, image.info["bit_depth"])  # libheif does so only in colour
        if samples.dtype == np.uint16:
            samples = imgops.multiply(samples, 65535 / (2 ** image.info["bit_depth"] - 1))
        if image.premultiplied_alpha:
            samples = unpremultiplied(samples)
        auxiliary = "" if index == self._container.primary_index else "its other pictures"
        return Frame(as_held(samples), self.survey.metadata[index], auxiliary=auxiliary)


class _Tag(NamedTuple):
    primaries: int
    transfer: int
    matrix: int
    is_full_range: int


def _tag(info: dict[str, Any], main_properties: list[boxes.Box]) -> _Tag | None:
    """pillow-heif gives no tag for a picture that has a profile too."""
    if tag := info.get("nclx_profile"):
        return _Tag(*(tag[key] for key in _TAG_KEYS))
    tags = boxes.colour_tags(main_properties) if info["primary"] else []
    return _Tag(*tags[0]) if tags else None


def _stretched(samples: Array, bits: int) -> Array:
    black, span, white = 16 << bits - 8, 219 << bits - 8, 2**bits - 1
    table: Array = np.rint((np.arange(white + 1) - black) * white / span).clip(0, white)
    return table.astype(samples.dtype).take(samples, mode="clip")


def _metadata(image: Any, tag: _Tag | None) -> Metadata:
    info, extras = image.info, []
    if info.get("depth_images") or info.get("aux"):
        extras.append(Extra("depth and HDR maps", Importance.CONTENT))
    if display := {key: info[key] for key in _HDR_DISPLAY if key in info}:
        extras.append(Extra("the HDR display's settings", key=ExtraKey.HDR_DISPLAY, data=display))
    records = xmp = b""
    for block in _pillow_internals.heif_items(image):
        if block["type"] == "iptc":
            records = iptc.in_resources(block["data"]) or block["data"]
        elif block["content_type"] == _XMP and not xmp:
            xmp = block["data"]
        elif block["type"] not in ("Exif", "uri "):  # Apple's are settings for its own editor
            extras.append(Extra(f"HEIC item {block['content_type'] or block['type']}"))
    profile = info.get("icc_profile") or b""
    # A profile overrules the tag, but cannot say HDR.
    tag = tag if tag and (not profile or tag.transfer in _HDR_TRANSFERS) else None
    metadata = Metadata(
        resolution=pixel_shape(*info.get("pixel_aspect_ratio", (1, 1))[::-1]),
        profile=profile,
        cicp=cicp.unless_srgb(tag.primaries, tag.transfer) if tag else None,
        exif=Exif.parse(info["exif"] or b""),
        xmp=xmp,
        iptc=records,
        extras=tuple(extras),
    )
    names_colours = bool(tag and tag.primaries != cicp.UNSPECIFIED)
    # libheif has turned the picture already.
    return replace(metadata.interpreted(names_colours), orientation=1)


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    coding, quality = document.coding, writing.quality
    is_exact = coding.format == "HEIC" and not (coding.is_lossy or quality or writing.chroma)
    settings: dict[str, Any] = {"quality": quality or writing.format.quality}
    if is_exact:
        settings = {"quality": _WITHOUT_LOSS, "chroma": 444}
    elif writing.chroma:
        settings["chroma"] = int(writing.chroma)
    parameters = {"preset": _PRESETS[writing.effort]}
    container = pillow_heif.HeifFile()  # type: ignore[no-untyped-call]
    for frame in document.frames:
        samples = np.atleast_3d(np.asarray(join_alpha(*split_alpha(frame.picture))))
        mode = ("L", "LA", "RGB", "RGBA")[samples.shape[2] - 1]
        mode += ";16" if samples.dtype == np.uint16 else ""
        info = container.add_frombytes(mode, size_of(samples), samples.tobytes()).info
        if is_exact and samples.shape[2] > 2:
            info["matrix_coefficients"] = 0  # RGB, since YCbCr would round
        # libheif picks blocks of 16 pixels for a thin picture, which HEVC forbids in a long one.
        if min(size_of(samples)) < 32 and max(size_of(samples)) > 4096:
            parameters["x265:ctu"] = "32"
        metadata = frame.metadata
        exif = metadata.exif.serialise()
        blocks = {"icc_profile": metadata.profile, "exif": exif and PREFIX + exif}
        info.update((key, data) for key, data in (blocks | {"xmp": metadata.xmp}).items() if data)
        for display in metadata.data_of(ExtraKey.HDR_DISPLAY):
            info.update(display)
        if metadata.cicp:
            info["color_primaries"], info["transfer_characteristics"] = metadata.cicp
    primary = next(index for index, frame in enumerate(document.frames) if not frame.auxiliary)
    with checks.encoding("HEIC"):
        container.save(
            output := io.BytesIO(), primary_index=primary, enc_params=parameters, **settings
        )
    file.write(output.getvalue())
