"""Turning a page's frames into strips, and the tags that say how those are coded."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.TiffTags import LONG, SHORT
from tifffile import COMPRESSION, EXTRASAMPLE, FILETYPE, PHOTOMETRIC, PREDICTOR

from imgops.batch._document import Notify
from imgops.batch._document.exif import Field
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Array, Picture, colour_space, expand_palette, has_alpha
from imgops.batch._errors import UnsupportedError
from imgops.batch._formats import deflating
from imgops.batch._formats.parallel import in_parallel
from imgops.batch._formats.tiff import container
from imgops.batch._formats.tiff.series import Series, table_for

_STRIP_BYTES = 1 << 20
_PHOTOMETRIC = {
    "GRAY": PHOTOMETRIC.MINISBLACK,
    "RGB": PHOTOMETRIC.RGB,
    "CMYK": PHOTOMETRIC.SEPARATED,
}
_SAMPLE_FORMATS = {"b": 1, "u": 1, "i": 2, "f": 3, "c": 6}
_LONGS = (Base.NewSubfileType, Base.ImageWidth, Base.ImageLength, Base.RowsPerStrip)

MASK: dict[int, Any] = {
    Base.NewSubfileType: FILETYPE.MASK,
    Base.PhotometricInterpretation: PHOTOMETRIC.MASK,
}
UNEVEN = "the steps gave the planes of one stack different shapes or types"


class Form(NamedTuple):
    dtype: np.dtype[Any]
    samples: int  # in a pixel of the page
    has_mask: bool


def form_of(picture: Picture, series: Series) -> Form:
    """Foresee a page from its first picture."""
    picture = _plain(picture, series)
    dtype: np.dtype[Any]
    if isinstance(picture, Image.Image):
        dtype, samples = np.dtype(bool if picture.mode == "1" else "u1"), len(picture.getbands())
    else:
        dtype, samples = picture.dtype, np.atleast_3d(picture).shape[2]
    if series.is_offset and dtype == np.int16:
        dtype = np.dtype(np.uint16)
    has_mask = series.has_mask and has_alpha(picture)
    return Form(dtype, samples - has_mask + series.planes - 1, has_mask)


def _plain(picture: Picture, series: Series) -> Picture:
    """Keep a palette only where TIFF can: on a single opaque page."""
    is_single = series.frame_count == 1
    return picture if is_single and not has_alpha(picture) else expand_palette(picture)


def samples_of(frames: Sequence[Frame], series: Series) -> tuple[Array, Array | None]:
    """Return a page's as (H, W, C), and those of its mask."""
    pictures = [_plain(frame.picture, series) for frame in frames]
    planes, mask = [np.atleast_3d(np.asarray(picture)) for picture in pictures], None
    if series.has_mask and all(map(has_alpha, pictures)):
        alpha = planes[0][..., -1:]
        mask = alpha > (1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max) / 2
        planes = [plane[..., :-1] for plane in planes]
    channels = planes if series.photometric is not None else planes[1:]
    if len({(each.shape[:2], each.dtype) for each in planes}) > 1:
        raise ValueError(UNEVEN)
    if any(each.shape[2] > 1 for each in channels):
        raise ValueError("the steps gave colours to a channel, which holds one value a pixel")
    page = np.dstack(planes) if len(planes) > 1 else planes[0]
    if page.dtype.kind not in _SAMPLE_FORMATS or page.dtype.char in "gG":
        raise UnsupportedError(f"TIFF cannot hold {page.dtype} samples")
    if series.is_offset and page.dtype == np.int16:
        page = page.view(np.uint16) ^ 0x8000
    return page, mask


def colours_of(frame: Frame, series: Series, notify: Notify) -> dict[int, Any]:
    """Return the numbers of the tags that say how a page's samples are shown."""
    picture, form = _plain(frame.picture, series), form_of(frame.picture, series)
    photometric: int = _PHOTOMETRIC[colour_space(picture)]
    has_own_alpha = has_alpha(picture) and not form.has_mask
    extra, table = [*[EXTRASAMPLE.UNASSALPHA] * has_own_alpha, *series.extra_samples], None
    if series.photometric is not None:
        photometric = series.photometric
    elif isinstance(picture, Image.Image) and picture.mode == "P":
        colours = np.frombuffer(bytes(picture.getpalette() or ()).ljust(768, b"\0"), np.uint8)
        photometric, table = PHOTOMETRIC.PALETTE, colours.reshape(256, 3).T * np.uint16(257)
    elif frame.metadata.white_is_zero:
        photometric, table = PHOTOMETRIC.MINISWHITE, series.table
    elif form.samples == 1 and (table := table_for(series, form.dtype)) is not None:
        photometric = PHOTOMETRIC.PALETTE
    elif form.samples == 1 and series.imagej and series.table is not None:
        table = table_for(series, np.uint8)  # ImageJ spreads it over the display range
    elif series.table is not None:
        notify("its colour table dropped: it does not fit the new samples")
    found: dict[int, Any] = {Base.PhotometricInterpretation: photometric, Base.ColorMap: table}
    found |= {Base.ExtraSamples: extra or None}
    return {tag: values for tag, values in found.items() if values is not None}


def strips_of(
    page: Array, colours: dict[int, Any], is_planar: bool, effort: int | None, order: Any
) -> tuple[list[Any], dict[int, Field]]:
    """Return the bytes of each strip, and the page's tags. Without an effort, they are plain."""
    is_compressed = effort is not None
    (height, width, samples), dtype = page.shape, page.dtype
    planes = np.moveaxis(page, 2, 0)[..., np.newaxis] if is_planar else page[np.newaxis]
    rows = min(height, max(1, _STRIP_BYTES // planes[0, 0].nbytes)) if is_compressed else height
    is_predicted = is_compressed and dtype.kind in "iu" and dtype.itemsize < 8

    def coded(strip: Array) -> Any:
        if dtype == np.bool_:
            strip = np.packbits(strip.view(np.uint8).reshape(len(strip), -1), axis=1)
        elif is_predicted:
            strip = _differences(strip)
        data = np.ascontiguousarray(strip, strip.dtype.newbyteorder(order)).ravel().view(np.uint8)
        if effort is None:
            return data.data
        return deflating.zlib_stream([deflating.Piece.of(data, effort)])[0]

    compression = COMPRESSION.ADOBE_DEFLATE if is_compressed else COMPRESSION.NONE
    pieces = [plane[top : top + rows] for plane in planes for top in range(0, height, rows)]
    strips = in_parallel(coded, pieces) if is_compressed else [*map(coded, pieces)]
    found = colours | {
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.BitsPerSample: [1 if dtype == np.bool_ else 8 * dtype.itemsize] * samples,
        Base.Compression: compression,
        Base.SamplesPerPixel: samples,
        Base.RowsPerStrip: rows,
    }
    if samples > 1:
        found[Base.PlanarConfiguration] = 1 + is_planar
    if is_predicted:
        found[Base.Predictor] = PREDICTOR.HORIZONTAL
    if dtype.kind not in "bu":
        found[Base.SampleFormat] = [_SAMPLE_FORMATS[dtype.kind]] * samples
    return strips, {
        tag: container.numbers(LONG if tag in _LONGS else SHORT, values, order)
        for tag, values in found.items()
    }


def _differences(strip: Array) -> Array:
    """TIFF's horizontal predictor."""
    differences = np.empty(strip.shape, strip.dtype)
    differences[:, 0] = strip[:, 0]
    np.subtract(strip[:, 1:], strip[:, :-1], out=differences[:, 1:])
    return differences
