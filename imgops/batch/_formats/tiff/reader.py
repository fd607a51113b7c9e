"""Reading TIFF pages and stacks into frames."""

import logging
import math
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base
from tifffile import EXTRASAMPLE, PHOTOMETRIC

import imgops
from imgops.batch._document import Document, Frame, Reading, RefusedError, exif_tags
from imgops.batch._document.metadata import Metadata
from imgops.batch._document.pictures import Array, Picture, as_picture, cmyk_image, negative
from imgops.batch._formats import pillow
from imgops.batch._formats.tiff.series import Series

# Tags from here up are extensions, such as GeoTIFF's and Photoshop's. Those listed are kept.
_FIRST_PRIVATE_TAG = 32768
_IMAGEJ_TAGS = (50838, 50839)
_KEPT_PRIVATE_TAGS = {
    Base.Copyright,
    Base.IPTCNAA,
    Base.InterColorProfile,
    *exif_tags.SUBDIRECTORIES,
    *_IMAGEJ_TAGS,
}
_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}

# tifffile only logs a broken chain of pages, and carries on with those that it found.
_complaints: ContextVar[list[logging.LogRecord]] = ContextVar("complaints")


def _collect_complaint(record: logging.LogRecord) -> bool:
    complaints = _complaints.get(None)
    if complaints is not None:
        complaints.append(record)
    return complaints is None


logging.getLogger("tifffile").addFilter(_collect_complaint)


def read(file: BinaryIO, reading: Reading) -> Document:
    complaints: list[logging.LogRecord] = []
    token = _complaints.set(complaints)
    try:
        with tifffile.TiffFile(file, is_ome=False) as tiff:
            document = _read_pages(tiff, file, reading)
    finally:
        _complaints.reset(token)
    for record in complaints:
        if record.levelno >= logging.ERROR:
            raise ValueError(record.getMessage())
    return document


def _read_pages(tiff: Any, file: BinaryIO, reading: Reading) -> Document:
    document = Document([], coding={"tiff_series": []})
    parts = _parts(tiff, document.notices)
    # Samples beyond four are frames of their own, so they count as pixels.
    reading.admit(
        sum(
            part.size // (page.samplesperpixel if page.samplesperpixel <= 4 else 1)
            for part, page, _ in parts
        )
    )
    for part, page, series in parts:
        samples = part.asarray(maxworkers=imgops.get_num_threads())
        separate, _, height, width, contiguous = page.shaped
        stack = samples.reshape(-1, *page.shaped)
        stack = np.moveaxis(stack, 1, -1).reshape(-1, height, width, separate * contiguous)
        metadata = _metadata(tiff, file, page, series, document.notices)
        shape = _leading_shape(part.shape, len(stack))
        series = replace(
            series,
            shape=shape,
            axes=part.axes[: len(shape)],
            size=(width, height),
            is_planar=separate > 1,
            is_compressed=page.compression != tifffile.COMPRESSION.NONE,
        )
        if _is_picture(page):
            pictures = [_picture(each, page, series) for each in stack]
            if page.photometric == PHOTOMETRIC.MINISWHITE and _holds_measurements(page, series):
                metadata = replace(metadata, white_is_zero=True)
            elif page.photometric == PHOTOMETRIC.MINISWHITE:
                pictures = [negative(picture) for picture in pictures]
                series = replace(series, was_inverted=True)
        else:
            pictures = [as_picture(plane) for each in stack for plane in np.moveaxis(each, 2, 0)]
            series = replace(
                series,
                planes=page.samplesperpixel,
                plane_tags={"photometric": page.photometric, "extrasamples": page.extrasamples},
                plane_profile=metadata.profile,
            )
            metadata = replace(metadata, profile=b"")
        document.frames += [Frame(picture, metadata) for picture in pictures]
        document.coding["tiff_series"].append(series)
        if series.kind == "imagej" or series.ome_xml:
            document.untransferable = "OME-XML" if series.ome_xml else "ImageJ's settings"
    return document


def _parts(tiff: Any, notices: list[str]) -> list[tuple[Any, Any, Series]]:
    """List what to decode: each page or stack, the page that describes it, and its kind."""
    if not tiff.pages:
        raise ValueError("it has no pages")
    first = tiff.pages.first
    if first.is_reduced and first.subifds:
        raise RefusedError("its main picture is camera raw data, which is not supported")
    private = (tag for tag in first.tags if tag.code >= _FIRST_PRIVATE_TAG)
    if lost := [tag.name for tag in private if tag.code not in _KEPT_PRIVATE_TAGS]:
        notices.append(f"TIFF tags not kept: {', '.join(lost)}")
    parts = []
    if tiff.is_imagej:
        (stack,) = tiff.series
        if stack.size < tiff.imagej_metadata.get("images", 1) * first.size:
            raise ValueError("the ImageJ stack is truncated")
        series = Series("imagej", properties=tiff.imagej_metadata, colormap=first.colormap)
        parts.append((stack, stack.keyframe, series))
    elif tiff.is_shaped and all(stack.kind == "shaped" for stack in tiff.series):
        for stack, properties in zip(tiff.series, tiff.shaped_metadata, strict=True):
            parts.append((stack, stack.keyframe, Series("shaped", properties=properties)))
    else:
        for page in (each.aspage() for each in tiff.pages):
            if page.is_reduced and not first.is_reduced:
                notices.append("reduced-size previews not kept")
            else:
                parts.append((page, page, Series(ome_xml=page.description if page.is_ome else "")))
    for _, page, _ in parts:
        is_raw_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (6, 7)
        if page.photometric not in _COLOUR_SAMPLES or is_raw_ycbcr:
            name = getattr(page.photometric, "name", page.photometric)
            raise RefusedError(f"TIFF in the colour space {name} is not supported")
        if page.size == 0 or page.samplesperpixel < _COLOUR_SAMPLES[page.photometric]:
            raise ValueError("a page lacks its pixels, or some of their colours")
        if page.subifds:
            notices.append("reduced-size previews not kept")
        if page.bitspersample in range(9, 16):
            notices.append(f"{page.bitspersample}-bit values stored unscaled in 16 bits")
    return parts


def _leading_shape(shape: tuple[int, ...], count: int) -> tuple[int, ...]:
    prefixes = (shape[:length] for length in range(len(shape)))
    return next((prefix for prefix in prefixes if math.prod(prefix) == count), (count,))


def _is_picture(page: Any) -> bool:
    """Tell whether the samples are colours and perhaps alpha, rather than separate planes."""
    extra: int = page.samplesperpixel - _COLOUR_SAMPLES[page.photometric]
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return bool(extra == 0 and page.dtype == np.uint8)
    return extra == 0 or (extra == 1 and EXTRASAMPLE.UNSPECIFIED not in page.extrasamples)


def _holds_measurements(page: Any, series: Series) -> bool:
    return series.kind != "page" or bool(series.ome_xml) or page.dtype.kind in "if"


def _picture(samples: Array, page: Any, series: Series) -> Picture:
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return cmyk_image(samples)
    if page.photometric == PHOTOMETRIC.PALETTE and series.kind != "imagej":
        return _with_palette(samples, page.colormap)
    if page.bitspersample in range(2, 8):
        samples = imgops.multiply(samples, 255 / (2**page.bitspersample - 1))
    if page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,):
        samples = _unpremultiplied(samples)
    return as_picture(samples)


def _with_palette(samples: Array, colormap: Array) -> Picture:
    if samples.shape[2] > 1:
        raise RefusedError("TIFF with both a palette and alpha is not supported")
    if samples.dtype.itemsize > 1:
        return as_picture(colormap.T[samples[..., 0]])
    # Some writers store 8-bit entries where the standard has 16.
    table = colormap >> 8 if colormap.max() > 255 else colormap
    image = Image.fromarray(samples[..., 0].astype(np.uint8))
    image.putpalette(table.T.astype(np.uint8).tobytes())
    return image


def _unpremultiplied(samples: Array) -> Array:
    colours, alpha = samples[..., :-1], samples[..., -1:]
    straight = np.divide(colours, alpha, out=np.zeros(colours.shape), where=alpha != 0)
    if samples.dtype.kind != "f":
        straight = np.rint(straight.clip(0, 1) * np.iinfo(samples.dtype).max)
    return np.dstack([straight.astype(samples.dtype), alpha])


def _metadata(tiff: Any, file: BinaryIO, page: Any, series: Series, notices: list[str]) -> Metadata:
    directory = Image.Exif()
    directory.endian, directory.bigtiff = tiff.byteorder, tiff.is_bigtiff
    try:
        directory.load_from_fp(file, page.offset)
        tags = exif_tags.parse(directory)
    except exif_tags.ERRORS:
        tags = {}
        notices.append("damaged EXIF dropped")
    kept = {*exif_tags.DESCRIPTIVE, *exif_tags.SUBDIRECTORIES}
    if series.kind != "page" or series.ome_xml:
        kept -= {Base.ImageDescription, Base.Software}  # they describe the stack's structure
    # tifffile writes one pixel for each unnamed unit where it was given no resolution.
    has_resolution = Base.XResolution in page.tags and (
        page.resolution != (1, 1) or page.resolutionunit != 1 or series.kind == "imagej"
    )

    def stored(code: int) -> bytes:
        if (tag := page.tags.get(code)) is None:
            return b""
        file.seek(tag.valueoffset)
        return file.read(tag.valuebytecount)

    return Metadata(
        orientation=int(page.tags.valueof(Base.Orientation, 1)),
        resolution=pillow.resolution(page.resolution[0], page.resolution[1], page.resolutionunit)
        if has_resolution
        else None,
        profile=stored(Base.InterColorProfile),
        exif=exif_tags.well_formed({tag: value for tag, value in tags.items() if tag in kept}),
        xmp=stored(Base.XMLPacket),
        iptc=stored(Base.IPTCNAA),
    )
