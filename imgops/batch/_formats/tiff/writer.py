"""Writing frames back as the TIFF pages and stacks that they came from."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL import Image

import imgops
from imgops.batch._document import Document, Notify
from imgops.batch._document.exif import MAKER_NOTE, Exif
from imgops.batch._document.frames import Frame
from imgops.batch._document.metadata import ExtraKey, Reshaping
from imgops.batch._document.pictures import (
    Array,
    Picture,
    colour_space,
    expand_palette,
    has_alpha,
    size_of,
)
from imgops.batch._formats import checks
from imgops.batch._formats.codec import Writing
from imgops.batch._formats.tiff import ome, subdirectories, tags
from imgops.batch._formats.tiff.depth import TiffStructure
from imgops.batch._formats.tiff.series import Series

_CLASSIC_TIFF_BYTES = 2**32 - 2**26  # with room for the tags
_PHOTOMETRIC = {"GRAY": "minisblack", "RGB": "rgb", "CMYK": "separated"}
# tifffile works these out from the data.
_DERIVED = {"ImageJ", "images", "channels", "slices", "frames", "shape", "axes", "truncated"}
# ImageJ's display range, and its curve of values.
_OF_VALUES = ("min", "max", "Ranges", "cf", "vunit", *(f"c{term}" for term in range(10)))
# What gives a stack's values their meaning stays under every metadata policy.
_CALIBRATION = {"unit", "yunit", "zunit", "tunit", "spacing", "finterval", "fps", "loop"}
_CALIBRATION |= {"mode", "LUTs", "xorigin", "yorigin", "zorigin", *_OF_VALUES}
_OUTLINES, _ORIGIN = ("ROI", "Overlays"), ("xorigin", "yorigin")
_IN_IMAGEJ_TAG = ("Info", "Labels")  # the rest of its text is in the description


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    """Write a page at a time, so that streamed frames are never all in memory."""
    frames, structure = document.frames, document.structure
    layout = structure.series if isinstance(structure, TiffStructure) else [Series()] * len(frames)
    starts = list(accumulate((series.frame_count for series in layout[:-1]), initial=0))
    known = frames.models()
    is_imagej = layout[0].kind == "imagej"
    is_big = not is_imagej and sum(_nbytes(frame.picture) for frame in known) > _CLASSIC_TIFF_BYTES
    exifs = [Exif() if is_big else known[start].metadata.exif for start in starts]
    order: Any = exifs[0].order if MAKER_NOTE in exifs[0].fields else "<"
    with tifffile.TiffWriter(
        file, bigtiff=is_big, byteorder=order, imagej=is_imagej, ome=False
    ) as tiff:
        stand_ins = subdirectories.insert(file, exifs, order)
        for series, start, pointers in zip(layout, starts, stand_ins, strict=True):
            first, pages = frames[start], _pages(series, frames[start : start + series.frame_count])
            page = next(pages)
            settings = _colour_settings(series, first) | tags.settings_for(first.metadata)
            settings["extratags"] += pointers
            if writing.options["metadata"] != "none":
                for profile in first.metadata.data_of(ExtraKey.RAW_PROFILE):
                    settings["iccprofile"] = profile
            if series.was_inverted:
                writing.notify("stored with 0 as black, where the input had 0 as white")
            settings |= _structure(series, first, page, writing)
            if series.is_compressed and not is_imagej:  # ImageJ needs its planes back to back
                has_predictor = page.dtype.kind in "iu" and page.itemsize < 8
                settings |= {"compression": "zlib", "predictor": has_predictor}
            samples: Any = chain([page], _guarded(pages)) if series.shape else page
            if page.dtype == np.bool_ and series.shape:  # tifffile packs bits only of an array
                samples = np.reshape([page, *pages], series.shape + page.shape)
            settings.setdefault("shape", series.shape + page.shape)
            if isinstance(samples, np.ndarray):
                samples = samples.reshape(settings["shape"])
            settings |= {"dtype": page.dtype, "maxworkers": imgops.get_num_threads()}
            try:
                with checks.encoding("TIFF", (ValueError,)):
                    tiff.write(samples, **settings)
            except _PageFailure as failure:
                raise failure.args[0] from None
    if any(stand_ins):
        subdirectories.rename_stand_ins(file)


class _PageFailure(Exception):
    """It carries an earlier stage's error out through tifffile, which is not to blame for it."""


def _guarded(pages: Iterator[Array]) -> Iterator[Array]:
    try:
        yield from pages
    except ValueError as error:
        raise _PageFailure(error) from None


def _nbytes(picture: Picture) -> int:
    if isinstance(picture, Image.Image):
        return picture.width * picture.height * (4 if picture.mode == "P" else len(picture.mode))
    return picture.nbytes


def _plain(picture: Picture, series: Series) -> Picture:
    """Keep a palette only where TIFF can: on a single opaque page."""
    return expand_palette(picture) if series.shape or has_alpha(picture) else picture


def _pages(series: Series, frames: Sequence[Frame]) -> Iterator[Array]:
    kinds = set()
    for start in range(0, len(frames), series.planes):
        members = frames[start : start + series.planes]
        planes = [np.asarray(_plain(frame.picture, series)) for frame in members]
        is_even = len({plane.shape[:2] for plane in planes}) == 1
        page = np.dstack(planes) if is_even and series.planes > 1 else planes[0]
        kinds.add((page.shape, page.dtype))
        if len(kinds) > 1 or not is_even:
            raise ValueError("the steps gave the planes of one stack different shapes or types")
        if page.dtype == np.bool_:
            page = page.view(np.uint8) != 0  # Pillow stores true as 255
        yield np.moveaxis(page, -1, 0) if series.is_planar and page.ndim == 3 else page


def _colour_settings(series: Series, frame: Frame) -> dict[str, Any]:
    picture = _plain(frame.picture, series)
    if isinstance(picture, Image.Image) and picture.mode == "P":
        table = np.frombuffer(bytes(picture.getpalette() or ()).ljust(768, b"\0"), np.uint8)
        return {"photometric": "palette", "colormap": table.reshape(256, 3).T * np.uint16(257)}
    if series.colormap is not None:
        return {"colormap": series.colormap}
    settings: dict[str, Any] = {"photometric": _PHOTOMETRIC[colour_space(picture)]}
    if frame.metadata.white_is_zero:
        settings["photometric"] = "miniswhite"
    if extra := ["unassalpha"] * has_alpha(picture) + [*series.channel_kinds]:
        settings["extrasamples"] = extra
    return settings | series.plane_tags


def _structure(series: Series, first: Frame, page: Array, writing: Writing) -> dict[str, Any]:
    """Return the settings that make readers see the same axes as in the source."""
    settings: dict[str, Any] = {"metadata": None}
    axes, reshaping = series.axes + "YX", first.metadata.reshaping
    if page.ndim > 2:
        settings["planarconfig"] = "separate" if series.is_planar else "contig"
        axes = series.axes + ("SYX" if series.is_planar else "YXS")
    elif page.shape[1] == 1 and series.kind == "imagej":  # tifffile drops a last axis of one
        settings["shape"], axes = (*series.shape, *page.shape, 1), axes + "S"
    elif page.shape[1] == 1:
        settings |= {"planarconfig": "contig", "extrasamples": ()}
    keeps_all, notify = writing.options["metadata"] in ("keep", "safe"), writing.notify
    if series.kind != "page":
        properties = series.properties
        if series.kind == "imagej":
            is_narrowed = series.is_deep and page.itemsize == 1
            properties = _imagej_properties(properties, reshaping, is_narrowed, notify)
        settings["metadata"] = {"axes": axes} | {
            key: value
            for key, value in properties.items()
            if key not in _DERIVED and (keeps_all or key in _CALIBRATION)
        }
    elif keeps_all and (found := first.metadata.data_of(ExtraKey.OME)):
        size = size_of(first.picture)
        settings["description"] = ome.describing(found[0], size, page.dtype, reshaping, notify)
    return settings


def _imagej_properties(
    stored: dict[str, Any], reshaping: Reshaping, is_narrowed: bool, notify: Notify
) -> dict[str, Any]:
    """Follow the steps in what ImageJ counts in pixels, and escape text as it does."""
    gone: tuple[str, ...] = _OUTLINES if reshaping != Reshaping() else ()
    if stored.keys() & gone:
        notify("ImageJ's selection and overlays dropped: they fit only the old picture")
    if reshaping.is_reframed and stored.keys() & _ORIGIN:
        notify("ImageJ's origin dropped: the picture was cropped or turned")
        gone = (*gone, *_ORIGIN)
    if is_narrowed and stored.keys() & _OF_VALUES:
        notify("ImageJ's display range and curve of values dropped: the depth has changed")
        gone = (*gone, *_OF_VALUES)
    properties = {key: value for key, value in stored.items() if key not in gone}
    for key, scale in zip(_ORIGIN, reshaping.scale, strict=True):
        if key in properties:
            properties[key] *= scale
    if reshaping.is_transposed and "yunit" in properties:
        properties["unit"], properties["yunit"] = properties["yunit"], properties.get("unit", "")
    return {
        _escaped(key): _escaped(value)
        if isinstance(value, str) and key not in _IN_IMAGEJ_TAG
        else value
        for key, value in properties.items()
    }


def _escaped(text: str) -> str:
    return re.sub(r"[^\0-\x7f]", lambda match: f"\\u{ord(match[0]):04X}", text)
