"""Writing frames back as the TIFF pages and stacks that they came from."""

import io
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base

import imgops
from imgops.batch._document import Document, Frame, exif_tags
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import (
    Array,
    Picture,
    Size,
    colour_space,
    expand_palette,
    has_alpha,
    size_of,
)
from imgops.batch._formats.tiff import ome, subdirectories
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
_OUTLINES = {"ROI", "Overlays"}


def write(document: Document, options: Options) -> bytes:
    layout: list[Series] = document.coding.get("tiff_series") or [Series()] * len(document.frames)
    frames = iter(document.frames)
    groups = [(series, list(islice(frames, series.frame_count))) for series in layout]
    arrays = [_samples(series, members) for series, members in groups]
    is_imagej = layout[0].kind == "imagej"
    is_big = not is_imagej and sum(array.nbytes for array in arrays) > _CLASSIC_TIFF_BYTES
    output = io.BytesIO()
    with tifffile.TiffWriter(output, bigtiff=is_big, imagej=is_imagej, ome=False) as tiff:
        for (series, (first, *_)), samples in zip(groups, arrays, strict=True):
            settings = _colour_settings(series, first) | _tag_settings(first.metadata)
            if series.was_inverted:
                document.notices.append("stored with 0 as black, where the input had 0 as white")
            if series.plane_profile:
                settings["iccprofile"] = series.plane_profile
            settings |= _structure(series, first.picture, samples, options, document.notices)
            if series.is_compressed and not is_imagej:  # ImageJ needs its planes back to back
                settings |= {"compression": "zlib", "predictor": samples.dtype.kind in "iu"}
            tiff.write(samples, maxworkers=imgops.get_num_threads(), **settings)
    subdirectories.attach(output, [members[0].metadata.exif for _, members in groups])
    return output.getvalue()


def _plain(picture: Picture, series: Series) -> Picture:
    """Keep a palette only where TIFF can: on a single opaque page."""
    return expand_palette(picture) if series.shape or has_alpha(picture) else picture


def _samples(series: Series, frames: Sequence[Frame]) -> Array:
    planes = [np.asarray(_plain(frame.picture, series)) for frame in frames]
    if len({plane.shape for plane in planes}) > 1:
        raise ValueError("the steps gave the planes of one stack different shapes")
    stack = np.stack(planes)
    if stack.dtype == np.bool_:
        stack = stack.view(np.uint8) != 0  # Pillow stores true as 255
    if series.planes > 1:
        stack = np.moveaxis(stack.reshape(-1, series.planes, *planes[0].shape), 1, -1)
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
    if has_alpha(picture):
        settings["extrasamples"] = ["unassalpha"]
    return settings | series.plane_tags


def _tag_settings(metadata: Metadata) -> dict[str, Any]:
    text = {
        tag: value if isinstance(value, bytes) else str(value).encode()
        for tag, value in metadata.exif.items()
        if tag in exif_tags.DESCRIPTIVE
    }
    blocks = {Base.XMLPacket: metadata.xmp, Base.IPTCNAA: metadata.iptc}
    settings: dict[str, Any] = {
        "description": text.pop(Base.ImageDescription, None),
        "software": text.pop(Base.Software, False),
        "iccprofile": metadata.profile or None,
        "extratags": [
            *((tag, "s", 0, value, True) for tag, value in text.items()),
            *((tag, "B", len(value), value, True) for tag, value in blocks.items() if value),
            *subdirectories.placeholders(metadata.exif),
        ],
    }
    if resolution := metadata.resolution:
        settings["resolution"] = resolution.across, resolution.down
        settings["resolutionunit"] = resolution.unit
    return settings


def _structure(
    series: Series, picture: Picture, samples: Array, options: Options, notices: list[str]
) -> dict[str, Any]:
    """Return the settings that make readers see the same axes as in the source."""
    settings: dict[str, Any] = {"metadata": None}
    axes = series.axes + "YX"
    if samples.ndim > len(axes):
        settings["planarconfig"] = "separate" if series.is_planar else "contig"
        axes = series.axes + ("SYX" if series.is_planar else "YXS")
    keeps_all = options.metadata == "keep"
    if series.kind != "page":
        settings["metadata"] = {"axes": axes} | {
            key: value
            for key, value in _resized_properties(series, size_of(picture), notices).items()
            if key not in _DERIVED and (keeps_all or key in _CALIBRATION)
        }
    elif series.ome_xml and keeps_all:
        settings["description"] = ome.describing(series.ome_xml, size_of(picture), samples.dtype)
    elif series.ome_xml:
        notices.append("OME-XML dropped: the planes are now plain pages")
    return settings


def _resized_properties(series: Series, size: Size, notices: list[str]) -> dict[str, Any]:
    """Follow a resize in what ImageJ counts in pixels."""
    if series.kind != "imagej" or size == series.size:
        return series.properties
    properties = {key: value for key, value in series.properties.items() if key not in _OUTLINES}
    if len(properties) < len(series.properties):
        notices.append("ImageJ's selection and overlays dropped: they fit only the old size")
    for key, new, old in zip(("xorigin", "yorigin"), size, series.size, strict=True):
        if key in properties:
            properties[key] *= new / old
    return properties
