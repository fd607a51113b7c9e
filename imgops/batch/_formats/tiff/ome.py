"""Keeping OME-TIFF's XML description true after a resize."""

from xml.dom import minidom

from imgops.batch._pictures import Size


def resized(description: str, size: Size) -> bytes:
    tree = minidom.parseString(description)
    images = tree.getElementsByTagNameNS("*", "Pixels")
    if len({(each.getAttribute("SizeX"), each.getAttribute("SizeY")) for each in images}) > 1:
        raise ValueError("OME-TIFF with pictures of several sizes is not supported")
    for pixels in images:
        for axis, side in zip("XY", size, strict=True):
            if pitch := pixels.getAttribute(f"PhysicalSize{axis}"):
                scale = int(pixels.getAttribute(f"Size{axis}")) / side
                pixels.setAttribute(f"PhysicalSize{axis}", str(float(pitch) * scale))
            pixels.setAttribute(f"Size{axis}", str(side))
    return tree.toxml(encoding="UTF-8")
