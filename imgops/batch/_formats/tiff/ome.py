"""Keeping OME-TIFF's XML description true after a change of size or type."""

from typing import Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import numpy as np

from imgops.batch._document.metadata import Reshaping
from imgops.batch._document.pictures import Size

_TYPE_NAMES = {"bool": "bit", "float32": "float", "float64": "double"}
_OUTLINES = ("ROI", "ROIRef")


def parsed(description: bytes) -> Any:
    try:
        return minidom.parseString(description)
    except ExpatError as error:
        raise ValueError(f"its OME-XML is damaged: {error}") from error


def describing(
    description: bytes, size: Size, dtype: np.dtype[Any], reshaping: Reshaping, notices: list[str]
) -> bytes:
    tree = parsed(description)
    images = tree.getElementsByTagNameNS("*", "Pixels")
    if len({(each.getAttribute("SizeX"), each.getAttribute("SizeY")) for each in images}) > 1:
        raise ValueError("OME-TIFF with pictures of several sizes is not supported")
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
            notices.append("OME's regions dropped: they fit only the old picture")
    return bytes(tree.toxml(encoding="UTF-8"))


def _set_geometry(pixels: Any, size: Size, reshaping: Reshaping) -> None:
    stored = {name: value for name, value in pixels.attributes.items() if "PhysicalSize" in name}
    axes = zip("XY", "YX" if reshaping.is_transposed else "XY", size, reshaping.scale, strict=True)
    for axis, before, side, scale in axes:
        pixels.setAttribute(f"Size{axis}", str(side))
        for suffix in ("", "Unit"):
            name, value = f"PhysicalSize{axis}{suffix}", stored.get(f"PhysicalSize{before}{suffix}")
            if value:
                pixels.setAttribute(name, value if suffix else str(float(value) / scale))
            elif name in stored:
                pixels.removeAttribute(name)
