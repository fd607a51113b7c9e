"""Writing frames back as the TIFF pages and stacks that they came from."""

import io
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import tifffile
from PIL import Image

import imgops
from imgops.batch._document import Document, Frame
from imgops.batch._document.exif import MAKER_NOTE, Exif
from imgops.batch._document.metadata import Reshaping
from imgops.batch._document.pictures import (
    Array,
    Picture,
    colour_space,
    expand_palette,
    has_alpha,
    size_of,
)
from imgops.batch._formats.tiff import ome, subdirectories, tags
from imgops.batch._formats.tiff.series import Series
from imgops.batch._options import Options

_CLASSIC_TIFF_BYTES = 2**32 - 2**26  # with room for the tags
_PHOTOMETRIC = {"GRAY": "minisblack", "RGB": "rgb", "CMYK": "separated"}
# tifffile works these out from the data.
_DERIVED = {"ImageJ", "images", "channels", "slices", "frames", "shape", "axes", "truncated"}
# What gives a stack's values their meaning stays under every metadata policy.
_CALIBRATION = {"unit", "yunit", "zunit", "tunit", "spacing", "finterval", "fps", "loop"}
_CALIBRATION |= {"mode", "min", "max", "LUTs", "Ranges", "xorigin", "yorigin", "zorigin"}
_CALIBRATION |= {"cf", "vunit", *(f"c{term}" for term in range(10))}  # ImageJ's curve of values
_OUTLINES, _ORIGIN = ("ROI", "Overlays"), ("xorigin", "yorigin")
_IN_IMAGEJ_TAG = ("Info", "Labels")  # the rest of its text is in the description


def write(document: Document, options: Options) -> bytes:
    layout: list[Series] = document.coding.get("tiff_series") or [Series()] * len(document.frames)
    frames = iter(document.frames)
    groups = [list(islice(frames, series.frame_count)) for series in layout]
    arrays = [_samples(series, members) for series, members in zip(layout, groups, strict=True)]
    is_imagej = layout[0].kind == "imagej"
    is_big = not is_imagej and sum(array.nbytes for array in arrays) > _CLASSIC_TIFF_BYTES
    exifs = [Exif() if is_big else first.metadata.exif for first, *_ in groups]
    order: Any = exifs[0].order if MAKER_NOTE in exifs[0].fields else "<"
    output = io.BytesIO()
    with tifffile.TiffWriter(
        output, bigtiff=is_big, byteorder=order, imagej=is_imagej, ome=False
    ) as tiff:
        stand_ins = subdirectories.insert(output, exifs, order)
        for series, (first, *_), samples, pointers in zip(
            layout, groups, arrays, stand_ins, strict=True
        ):
            settings = _colour_settings(series, first) | tags.settings_for(first.metadata)
            settings["extratags"] += pointers
            for profile in first.metadata.carried(tags.RAW_PROFILE) * (options.metadata != "none"):
                settings["iccprofile"] = profile
            if series.was_inverted:
                document.notices.append("stored with 0 as black, where the input had 0 as white")
            settings |= _structure(series, first, samples, options, document.notices)
            if series.is_compressed and not is_imagej:  # ImageJ needs its planes back to back
                has_predictor = samples.dtype.kind in "iu" and samples.itemsize < 8
                settings |= {"compression": "zlib", "predictor": has_predictor}
            tiff.write(samples, maxworkers=imgops.get_num_threads(), **settings)
    if any(stand_ins):
        subdirectories.rename_stand_ins(output)
    return output.getvalue()


def _plain(picture: Picture, series: Series) -> Picture:
    """Keep a palette only where TIFF can: on a single opaque page."""
    return expand_palette(picture) if series.shape or has_alpha(picture) else picture


def _samples(series: Series, frames: Sequence[Frame]) -> Array:
    planes = [np.asarray(_plain(frame.picture, series)) for frame in frames]
    try:
        if series.planes > 1:
            starts = range(0, len(planes), series.planes)
            planes = [np.dstack(planes[start : start + series.planes]) for start in starts]
        stack = np.stack(planes)
    except ValueError:
        raise ValueError("the steps gave the planes of one stack different shapes") from None
    if stack.dtype == np.bool_:
        stack = stack.view(np.uint8) != 0  # Pillow stores true as 255
    if series.is_planar and stack.ndim == 4:
        stack = np.moveaxis(stack, -1, 1)
    return stack.reshape(series.shape + stack.shape[1:])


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


def _structure(
    series: Series, first: Frame, samples: Array, options: Options, notices: list[str]
) -> dict[str, Any]:
    """Return the settings that make readers see the same axes as in the source."""
    settings: dict[str, Any] = {"metadata": None}
    axes, reshaping = series.axes + "YX", first.metadata.reshaping
    if samples.ndim > len(axes):
        settings["planarconfig"] = "separate" if series.is_planar else "contig"
        axes = series.axes + ("SYX" if series.is_planar else "YXS")
    keeps_all = options.metadata == "keep"
    if series.kind != "page":
        properties = series.properties
        if series.kind == "imagej":
            properties = _imagej_properties(properties, reshaping, notices)
        settings["metadata"] = {"axes": axes} | {
            key: value
            for key, value in properties.items()
            if key not in _DERIVED and (keeps_all or key in _CALIBRATION)
        }
    elif keeps_all and (found := first.metadata.carried(tags.OME)):
        size = size_of(first.picture)
        settings["description"] = ome.describing(found[0], size, samples.dtype, reshaping, notices)
    return settings


def _imagej_properties(
    stored: dict[str, Any], reshaping: Reshaping, notices: list[str]
) -> dict[str, Any]:
    """Follow the steps in what ImageJ counts in pixels, and escape text as it does."""
    gone: tuple[str, ...] = _OUTLINES if reshaping != Reshaping() else ()
    if stored.keys() & gone:
        notices.append("ImageJ's selection and overlays dropped: they fit only the old picture")
    if reshaping.is_reframed and stored.keys() & _ORIGIN:
        notices.append("ImageJ's origin dropped: the picture was cropped or turned")
        gone = (*gone, *_ORIGIN)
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
