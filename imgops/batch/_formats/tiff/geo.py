"""GeoTIFF: keeping a picture's place on the map as it is cropped, scaled and turned."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL.TiffTags import DOUBLE

from imgops.batch._document import Notify
from imgops.batch._document.exif import Field
from imgops.batch._document.metadata import Affine, Reshaping
from imgops.batch._formats.tiff import container

_SCALE, _TIEPOINTS, _MATRIX, _KEYS = 33550, 33922, 34264, 34735
_FIXED = {33920: "Intergraph's matrix", 50844: "the sensor's RPC model"}  # these cannot follow
TAGS = {_SCALE, _TIEPOINTS, _MATRIX, _KEYS, 34736, 34737, 50909, *_FIXED}
GDAL_METADATA, NO_DATA = 42112, 42113
OF_DATA = (*TAGS, NO_DATA)

_PIXEL_IS_POINT = [1025, 0, 1, 2]  # the key for the type of raster, with its value
_ITEM = re.compile(rb"[ \t]*<Item\b([^<>]*)>[^<]*</Item>\n?")
_CALIBRATION = re.compile(rb'\brole="(scale|offset|unittype)"')
_BAND = re.compile(rb'\bsample="(\d{1,5})"')


def no_data_in(text: bytes) -> float | None:
    """A whole number stays one, since a float cannot hold every 64-bit value."""
    try:
        value = int(text) if re.fullmatch(rb"-?\d{1,20}", text) else float(text)
    except ValueError:
        return None
    return math.nan if math.isnan(value) else value  # the one object, so that metadata is equal


def moved(x: float, y: float, to_stored: Affine) -> tuple[float, float]:
    """Return where a place in the stored picture is now."""
    a, b, c, d, e, f = to_stored
    area = a * e - b * d
    return (e * (x - c) - b * (y - f)) / area + 0.0, (a * (y - f) - d * (x - c)) / area + 0.0


def is_upright(to_stored: Affine) -> bool:
    """Tell whether the picture is neither turned nor mirrored."""
    a, b, _, d, e, _ = to_stored
    return a > 0 and e > 0 and b == d == 0


def following(
    tags: Mapping[int, Field], reshaping: Reshaping, order: str, notify: Notify
) -> dict[int, Field]:
    """Return no tags if the new place is unknown."""
    if reshaping.to_stored == Reshaping().to_stored:
        return dict(tags)
    scale, points, matrix, keys = (
        tags[tag].numbers(order) if tag in tags else []
        for tag in (_SCALE, _TIEPOINTS, _MATRIX, _KEYS)
    )
    is_sound = len(scale) in (0, 2, 3) and len(points) % 6 == 0 and len(matrix) in (0, 16)
    if not (reshaping.to_stored and is_sound and np.isfinite([*scale, *points, *matrix]).all()):
        return {}
    for tag in tags.keys() & _FIXED:
        notify(f"{_FIXED[tag]} dropped: it fits only the old picture")
    a, b, c, d, e, f = reshaping.to_stored
    if any(keys[at : at + 4] == _PIXEL_IS_POINT for at in range(4, len(keys), 4)):
        c, f = c + (a + b - 1) / 2, f + (d + e - 1) / 2  # whole numbers are pixels' centres
    with np.errstate(all="ignore"):
        placed = _placed(scale, points, matrix, (a, b, c, d, e, f))
    kept = {tag: tags[tag] for tag in tags.keys() - {_SCALE, _TIEPOINTS, _MATRIX, *_FIXED}}
    return kept | {tag: container.numbers(DOUBLE, each, order) for tag, each in placed.items()}


def _placed(
    scale: list[float], points: list[float], matrix: list[float], to_stored: Affine
) -> dict[int, Any]:
    a, b, c, d, e, f = to_stored
    change = np.array([[a, b, 0, c], [d, e, 0, f], [0, 0, 1, 0], [0, 0, 0, 1]])
    placed: dict[int, Any] = {}
    if scale and points and not matrix:
        (i, j, k, x, y, z), (across, down, up) = points[:6], [*scale, 0][:3]
        if not is_upright(to_stored):  # a scale cannot say that it is turned or mirrored
            matrix = [across, 0, 0, x - i * across, 0, -down, 0, y + j * down]
            matrix += [0, 0, up, z - k * up, 0, 0, 0, 1]
            return {_MATRIX: np.reshape(matrix, (4, 4)) @ change}
        if len(points) == 6:
            placed[_TIEPOINTS] = 0, 0, k, x + (c - i) * across, y - (f - j) * down, z
    if points and not placed:
        placed[_TIEPOINTS] = [
            (*moved(i, j, to_stored), *rest) for i, j, *rest in np.reshape(points, (-1, 6))
        ]
    if matrix:
        placed[_MATRIX] = np.reshape(matrix, (4, 4)) @ change
    if scale and not (matrix and (b or min(a, e) < 0)):
        sides = np.abs(change[:2, :2]).T @ scale[:2]
        placed[_SCALE] = *sides, *scale[2:]
    return placed


def calibration_in(xml: bytes) -> bytes:
    """Return just the part of GDAL's metadata that says what a sample's value means, if any."""
    items = b"".join(item[0] for item in _ITEM.finditer(xml) if _CALIBRATION.search(item[1]))
    return items and b"<GDALMetadata>\n%s</GDALMetadata>" % items


def gdal_metadata(xml: bytes, is_edited: bool, has_new_depth: bool, band: int | None) -> bytes:
    """Leave out what is stale and, if one band was chosen, what is said of the others."""

    def item(match: re.Match[bytes]) -> bytes:
        if is_edited and b'"STATISTICS_' in match[1]:
            return b""
        if has_new_depth and _CALIBRATION.search(match[1]):
            return b""
        if band is None or not (of := _BAND.search(match[1])):
            return match[0]
        return _BAND.sub(b'sample="0"', match[0]) if int(of[1]) == band else b""

    return _ITEM.sub(item, xml)
