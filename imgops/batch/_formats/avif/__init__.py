"""AVIF: libavif through Pillow, and through imagecodecs for deep or lossless samples."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np
from PIL import features

import imgops
from imgops.batch import _pillow_internals
from imgops.batch._document import Animation, Coding, Document, Notify, Survey, cicp
from imgops.batch._document.exif import Exif
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._document.metadata import Extra, Importance, Metadata, pixel_shape
from imgops.batch._document.pictures import (
    Array,
    as_held,
    is_deep,
    split_alpha,
)
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import boxes, checks, lossless, pillow
from imgops.batch._formats.avif import container
from imgops.batch._formats.codec import BaseReader, Writing

if "avif" not in features.get_supported_modules():
    raise UnsupportedError("AVIF needs Pillow 11.3 or later, with libavif: pip install -U pillow")

from PIL import AvifImagePlugin  # noqa: F401  (importing the plugin registers it)

_SPEEDS = 10, 9, 8, 8, 7, 6, 5, 4, 3, 2  # libavif's, for each effort
_HIGH_DEPTH, _TWELVE_BITS, _MONOCHROME = 0x40, 0x20, 0x10
_UNDERSTOOD = set(b"ispe pixi av1C colr clap irot imir pasp a1op a1lx lsel ccst btrt fiel".split())
_ITEM_NAMES = {b"tmap": "the HDR map"}


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        self._data = file.read()
        with checks.decoding():
            self._decoder = _pillow_internals.avif_decoder(self._data, imgops.get_num_threads())
            info = self._decoder.get_info()
        self._coded_size, self._count, *_ = info
        self.survey = _survey(self._data, info)

    @property
    def pixels(self) -> int:
        return int(math.prod(self._coded_size) * self._count)

    def load(self, notify: Notify) -> Document:
        found = self.survey
        pictures: list[Array] = []
        delays = []
        for index in range(self._count if found.animation or found.bits == 8 else 0):
            with checks.decoding():
                samples, timescale, _, duration = self._decoder.get_frame(index)
                pictures.append(
                    np.frombuffer(samples, np.uint8).reshape(*self._coded_size[::-1], -1)
                )
            if not timescale:
                raise damaged("its frames have no unit of time")
            delays.append(1000 * duration / timescale)
        if found.bits > 8:
            pictures = self._deep_pictures()
        if len(pictures) != self._count:
            raise damaged("some of its frames are missing")
        for name, body in boxes.main_properties(self._data):
            if name == b"av1C" and _flags(body) & _MONOCHROME:  # Pillow gives some as colour
                pictures = [_grey(picture) for picture in pictures]
            if name == b"clap":
                shown = _clean_aperture(body, self._coded_size)
                pictures = [picture[shown] for picture in pictures]
        frames = Frames(
            Frame(as_held(picture), found.metadata[0], delay)
            for picture, delay in zip(pictures, delays or [0], strict=True)
        )
        bits = found.bits if found.bits > 8 else None
        coding = Coding(is_lossy=not self._is_lossless(), bits=bits, format="AVIF")
        return Document(frames, found.animation, coding=coding)

    def _is_lossless(self) -> bool:
        """A good lossy animation may spare its first frame, but it codes colour as YCbCr."""
        properties = boxes.main_properties(self._data)
        is_rgb = any(matrix == 0 for _, _, matrix, _ in boxes.colour_tags(properties))
        is_grey = any(name == b"av1C" and _flags(body) & _MONOCHROME for name, body in properties)
        could_be = self._count == 1 or is_rgb or is_grey
        return could_be and lossless.is_av1(boxes.main_stream(self._data))

    def _deep_pictures(self) -> list[Array]:
        import imagecodecs

        with checks.decoding():
            deep = imagecodecs.avif_decode(self._data, numthreads=imgops.get_num_threads())
        scale = 65535 / (2**self.survey.bits - 1)
        return [imgops.multiply(frame, scale) for frame in (deep if self._count > 1 else [deep])]


def _survey(data: bytes, info: Any) -> Survey:
    size, count, _, profile, exif, orientation, xmp = info
    properties = boxes.main_properties(data)
    by_name = dict(reversed(properties))
    tags = [tag[:2] for tag in boxes.colour_tags(properties)]
    extras = [Extra(f"AVIF box {name.decode('latin-1')}") for name in by_name.keys() - _UNDERSTOOD]
    other_pictures, kinds = boxes.other_items(data)
    if other_pictures:
        extras.append(Extra("its other pictures", Importance.CONTENT))
    for kind in kinds - {b"Exif", b"mime"}:
        name = _ITEM_NAMES.get(kind, f"AVIF item {kind.decode('latin-1')}")
        extras.append(Extra(name, Importance.CONTENT))
    spacing = checks.unpack(">II", by_name.get(b"pasp", bytes(8)))
    metadata = Metadata(
        resolution=pixel_shape(*spacing[::-1]),
        profile=profile or b"",
        cicp=cicp.unless_srgb(*tags[0]) if tags else None,
        exif=Exif.parse(exif or b""),
        xmp=xmp or b"",
        extras=tuple(sorted(extras, key=lambda extra: extra.name)),
    ).interpreted(names_colours=any(primaries != cicp.UNSPECIFIED for primaries, _ in tags))
    flags = _flags(by_name.get(b"av1C", memoryview(b"")))
    if b"clap" in by_name:
        rows, columns = _clean_aperture(by_name[b"clap"], size)
        size = columns.stop - columns.start, rows.stop - rows.start
    return Survey(
        size,
        [replace(metadata, orientation=orientation)] * count,  # the boxes overrule EXIF
        Animation(_plays(data)) if count > 1 else None,
        12 if flags & _TWELVE_BITS else 10 if flags & _HIGH_DEPTH else 8,
    )


def _flags(configuration: memoryview) -> int:
    flags: int = checks.unpack_from("2xB", configuration)[0]
    return flags


def _plays(data: bytes) -> int:
    """An edit list that repeats does so for the track's duration, which may be endless."""
    track = boxes.first(data, "moov/trak")
    for _, edits in boxes.find(track, "edts/elst"):
        version, flags = checks.unpack_from("B2xB", edits)
        if not flags & 1:
            return 1
        head = boxes.first(track, "tkhd")
        total = head[28:36] if boxes.version(head) else head[20:24]
        once = int.from_bytes(edits[8:16] if version else edits[8:12])
        if once and set(total) != {0xFF}:
            return math.ceil(int.from_bytes(total) / once)
    return 0


def _grey(samples: Array) -> Array:
    colours, alpha = split_alpha(samples)
    return colours[..., :1] if alpha is None else np.dstack([colours[..., :1], alpha])


def _clean_aperture(body: memoryview, size: tuple[int, int]) -> tuple[slice, slice]:
    """The box gives the size that is shown, and its centre's offset from the picture's."""
    numbers = checks.unpack(">4IiIiI", body)
    if 0 in numbers[1::2]:
        raise damaged("its crop has no size")
    *sides, across, down = map(Fraction, numbers[::2], numbers[1::2])
    slices = []
    for whole, side, offset in zip(size, sides, (across, down), strict=True):
        start = math.floor(offset + (whole - side) / 2)
        if not (start >= 0 and 0 < round(side) <= whole - start):
            raise damaged("its crop lies outside the picture")
        slices.append(slice(start, start + round(side)))
    return slices[1], slices[0]


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    coding, frames, speed = document.coding, document.frames, _SPEEDS[writing.effort]
    is_exact = coding.format == "AVIF" and not (coding.is_lossy or writing.chroma)
    quality = writing.quality or (100 if is_exact else writing.format.quality)
    if all(is_deep(frame.picture) for frame in frames) and _are_alike(frames):
        bits = 10 if coding.bits and coding.bits <= 10 else 12
        planes = [imgops.multiply(np.asarray(f.picture), (2**bits - 1) / 65535) for f in frames]
        bare = _encode_arrays(planes, bits, quality, speed, writing.chroma)
    elif is_exact and quality == 100:
        planes = [*map(np.asarray, pillow.in_one_mode(document))]
        bare = _encode_arrays(planes, 8, quality, speed, None)
    else:
        images = pillow.in_one_mode(document)
        chroma = "400" if images[0].mode in ("L", "LA") else writing.chroma or "420"
        settings = {"subsampling": ":".join(chroma), "max_threads": imgops.get_num_threads()}
        bare = pillow.encode_frames(
            images, "AVIF", quality=quality, speed=speed, duration=100, **settings
        )
    delays = [frame.milliseconds for frame in frames]
    plays = document.animation.plays if document.animation else 0
    file.write(container.completed(bare, frames[0].metadata, delays, plays))


def _are_alike(frames: Frames) -> bool:
    return len({np.asarray(frame.picture).shape for frame in frames}) == 1


def _encode_arrays(
    planes: list[Array], bits: int, quality: int, speed: int, chroma: str | None
) -> bytes:
    """At full depth; and at quality 100 as RGB, where Pillow would round to YCbCr."""
    import imagecodecs

    samples = np.stack([np.atleast_3d(plane) for plane in planes])
    is_grey = samples.shape[3] < 3
    if is_grey and quality < 100:  # some versions of imagecodecs code grey only without loss
        samples = samples[..., [0, 0, *range(samples.shape[3])]]
    with checks.encoding("AVIF"):
        coded = imagecodecs.avif_encode(
            np.array(samples, order="C"),
            quality,
            speed=speed,
            bitspersample=bits,
            pixelformat="yuv400" if is_grey else chroma and f"yuv{chroma}",
            numthreads=imgops.get_num_threads(),
        )
    return bytes(coded)
