"""Keeping OME-TIFF's XML description true after a change of size or type."""

from typing import Any
from xml.dom import minidom

import numpy as np

from imgops.batch._document.pictures import Size

_TYPE_NAMES = {"bool": "bit", "float32": "float", "float64": "double"}


def describing(description: str, size: Size, dtype: np.dtype[Any]) -> bytes:
    tree = minidom.parseString(description)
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
        for axis, side in zip("XY", size, strict=True):
            if pitch := pixels.getAttribute(f"PhysicalSize{axis}"):
                scale = int(pixels.getAttribute(f"Size{axis}")) / side
                pixels.setAttribute(f"PhysicalSize{axis}", str(float(pitch) * scale))
            pixels.setAttribute(f"Size{axis}", str(side))
    return tree.toxml(encoding="UTF-8")
