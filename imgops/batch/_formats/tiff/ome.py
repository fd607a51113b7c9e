"""Keeping OME-TIFF's XML description true after a change of size or type."""

from collections.abc import Callable
from typing import Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import numpy as np

from imgops.batch._document import Notify
from imgops.batch._document.metadata import Reshaping
from imgops.batch._document.pictures import Size
from imgops.batch._errors import UnsupportedError, damaged

_TYPE_NAMES = {"bool": "bit", "float32": "float", "float64": "double"}
_OUTLINES = ("ROI", "ROIRef")


def parsed(description: bytes) -> Any:
    try:
        return minidom.parseString(description)
    except (ExpatError, LookupError, ValueError) as error:  # the last two for an unknown encoding
        raise damaged(f"its OME-XML cannot be read: {error}") from error


def number(element: Any, name: str, parse: Callable[[Any], Any], default: object = "") -> Any:
    text = element.getAttribute(name) or default
    try:
        return parse(text)
    except ValueError:
        raise damaged(f"{name} in its OME-XML is not a number") from None


def describing(
    description: bytes, size: Size, dtype: np.dtype[Any], reshaping: Reshaping, notify: Notify
) -> bytes:
    tree = parsed(description)
    images = tree.getElementsByTagNameNS("*", "Pixels")
    if len({(each.getAttribute("SizeX"), each.getAttribute("SizeY")) for each in images}) > 1:
        raise UnsupportedError("OME-TIFF with pictures of several sizes is not supported")
    # Pictures of several types keep theirs: only the first page's is known here.
    has_one_type = len({each.getAttribute("Type") for each in images}) == 1
    for pixels in images:
        name = _TYPE_NAMES.get(dtype.name, dtype.name)
        if has_one_type and pixels.getAttribute("Type") != name:
            pixels.setAttribute("Type", name)
            pixels.setAttribute("SignificantBits", str(1 if name == "bit" else 8 * dtype.itemsize))
        _set_geometry(pixels, size, reshaping)
    for name in _OUTLINES if reshaping != Reshaping() else ():
        for outline in tree.getElementsByTagNameNS("*", name):
            outline.parentNode.removeChild(outline)
            notify("OME's regions dropped: they fit only the old picture")
    return bytes(tree.toxml(encoding="UTF-8"))


def _set_geometry(pixels: Any, size: Size, reshaping: Reshaping) -> None:
    stored = pixels.cloneNode(deep=False)
    axes = zip("XY", "YX" if reshaping.is_transposed else "XY", size, reshaping.scale, strict=True)
    for axis, before, side, scale in axes:
        pixels.setAttribute(f"Size{axis}", str(side))
        for suffix in ("", "Unit"):
            name, source = f"PhysicalSize{axis}{suffix}", f"PhysicalSize{before}{suffix}"
            if text := stored.getAttribute(source):
                value = text if suffix else str(number(stored, source, float) / scale)
                pixels.setAttribute(name, value)
            elif stored.hasAttribute(name):
                pixels.removeAttribute(name)
