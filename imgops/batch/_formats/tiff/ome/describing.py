"""Making the XML true of the pages written, so that it never leads a reader to the old pixels."""

import uuid
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from imgops.batch._document.metadata import OBLONG_PIXELS, Metadata, Reshaping
from imgops.batch._document.pictures import Size
from imgops.batch._formats.codec import Writing
from imgops.batch._formats.tiff.ome.model import (
    AXES,
    Ome,
    children,
    folds_of,
    form_of,
    number,
    pixels_in,
    text_of,
    type_name,
)

_STEPS = {"Z": "PhysicalSizeZ", "T": "TimeIncrement"}
# What stays under every metadata policy: the elements, with their attributes or else all of them.
_BARE = {"OME": ["UUID"], "Image": ["ID"], "Channel": ["ID", "SamplesPerPixel", "Color"]}
_BARE |= {name: [] for name in ("Pixels", "TiffData", "UUID", "BinaryOnly")}
_APART = "its OME-XML now describes this file alone: the rest of its set is not written beside it"
_AT_RISK = "with a new size or type, its whole set is unreadable if one of the files fails"


class Page(NamedTuple):
    """One that is written."""

    number: int
    size: Size
    dtype: Any
    samples: int
    is_planar: bool
    has_new_samples: bool
    metadata: Metadata


def describing(
    ome: Ome, pages: Mapping[int, Page], order: str, keeps_all: bool, writing: Writing
) -> bytes:
    """`pages` go by their index in the source. Return nothing if it describes none of them."""
    tree = ome.parsed()
    root = tree.documentElement
    images = pixels_in(root)
    own: list[dict[tuple[int, ...], Page]] = [{} for _ in images]
    for index, (image, at) in ome.places.items():
        if index in pages:
            own[image][at] = pages[index]
    models = [next(iter(planes.values()), None) for planes in own]
    # Pictures in the set's other files go through the same steps as like ones here.
    by_form = {form_of(pixels): page for pixels, page in zip(images, models, strict=True) if page}
    models = [page or by_form.get(form_of(each)) for each, page in zip(images, models, strict=True)]
    is_whole = len(pages) == ome.page_count and all(i == page.number for i, page in pages.items())
    is_linked = is_whole and all(models) and _relink(root, ome, writing)
    if not is_linked:
        if not any(own):
            return b""
        if ome.files.keys() - {ome.own_uuid} and writing.options["frame"] is None:
            writing.notify(_APART)
        _detach(root, ome, own)
    for pixels, page in zip(images, models, strict=True):
        if page:
            _set_samples(pixels, ome.sizes(pixels)["C"], page, order)
            _set_geometry(pixels, page.size, page.metadata.reshaping)
            sides = (number(pixels, f"PhysicalSize{axis}", float, 1) for axis in "XY")
            if page.metadata.reshaping.is_slanted and len({*sides}) > 1:
                writing.notify(OBLONG_PIXELS)
    is_new_form = [*map(form_of, images)] != [*map(form_of, ome.images)]
    if is_linked and is_new_form and writing.options["in_place"]:
        writing.notify(_AT_RISK)
    if not keeps_all:
        _strip(tree, {note for pixels in pixels_in(root) for note in folds_of(pixels)})
    is_moved = any(not page.metadata.reshaping.changes_nothing for page in pages.values())
    is_cut = [*map(ome.sizes, images)] != [*map(ome.sizes, ome.images)]
    if children(root, "ROI") and (is_moved or is_cut):
        writing.notify("OME's regions dropped: they fit only the old picture")
        for parent in (root, *children(root, "Image"), *children(root, "Folder")):
            _keep(parent, lambda child: child.localName not in ("ROI", "ROIRef"))
    return bytes(tree.toxml(encoding="UTF-8"))


def _relink(root: Any, ome: Ome, writing: Writing) -> bool:
    """Name the results of the set's other files, if the job writes them all beside this one."""
    masters = children(root, "BinaryOnly")
    names = [*ome.files.values(), *(each.getAttribute("MetadataFile") for each in masters)]
    if not (writing.output_of and (masters or (ome.own_uuid and len(ome.files) > 1))):
        return False
    outputs = {name: writing.output_of(name) for name in names}
    if not all(outputs.values()):
        return False
    if writing.options["in_place"]:
        return True  # with the same links, the set is whole after each file
    if own := ome.own_uuid or root.getAttribute("UUID"):
        root.setAttribute("UUID", _successor(own))
    for master in masters:
        master.setAttribute("MetadataFile", outputs[master.getAttribute("MetadataFile")])
        master.setAttribute("UUID", _successor(master.getAttribute("UUID")))
    for run in (run for pixels in pixels_in(root) for run in children(pixels, "TiffData")):
        for link in children(run, "UUID"):
            old = text_of(link)
            link.setAttribute("FileName", outputs[ome.files[old]])
            link.childNodes[:] = [root.ownerDocument.createTextNode(_successor(old))]
    return True


def _successor(old: str) -> str:
    """Each file of a set works out the same ones by itself."""
    return uuid.uuid5(uuid.NAMESPACE_URL, old).urn


def _detach(root: Any, ome: Ome, own: list[dict[tuple[int, ...], Page]]) -> None:
    """Describe just these pages, and name no file, so that the output may have any name."""
    if root.hasAttribute("UUID"):
        root.removeAttribute("UUID")
    gone = set()
    for pixels, planes in zip(pixels_in(root), own, strict=True):
        if planes:
            _cut(pixels, ome, planes)
        else:
            gone.add(pixels.parentNode)
    _keep(root, lambda child: child not in gone and child.localName != "BinaryOnly")
    names = {image.getAttribute("ID") for image in gone}
    for link in root.getElementsByTagNameNS("*", "ImageRef") if gone else ():
        if link.getAttribute("ID") in names:
            link.parentNode.removeChild(link)


def _cut(pixels: Any, ome: Ome, planes: dict[tuple[int, ...], Page]) -> None:
    """Shrink each axis to the planes that are left, and list their pages."""
    kept = [sorted({*along}) for along in zip(*planes, strict=True)]
    ranks = [{old: new for new, old in enumerate(along)} for along in kept]

    def place(element: Any, prefix: str, at: tuple[int, ...]) -> Any:
        for axis, rank, old in zip(AXES, ranks, at, strict=True):
            element.setAttribute(prefix + axis, str(rank[old]))
        return element

    channels, sizes = children(pixels, "Channel"), ome.sizes(pixels)
    for axis, along, binning in zip(AXES, kept, ome.binning, strict=True):
        if len(along) == sizes[axis]:
            continue
        samples = number(pixels, f"Size{axis}", int) // sizes[axis]
        pixels.setAttribute(f"Size{axis}", str(len(along) * samples))
        if axis == "C":
            channels = [channels[at] for at in along if at < len(channels)]
        elif binning > 1 and pixels.hasAttribute(_STEPS[axis]):
            pixels.setAttribute(_STEPS[axis], str(number(pixels, _STEPS[axis], float) * binning))
        elif along[-1] - along[0] >= len(along) and pixels.hasAttribute(_STEPS[axis]):
            pixels.removeAttribute(_STEPS[axis])
        for note in folds_of(pixels):
            for fold in note.getElementsByTagNameNS("*", f"ModuloAlong{axis}"):
                fold.parentNode.removeChild(fold)
    runs, name = [], children(pixels, "TiffData")[0].tagName
    for at, page in planes.items():
        runs.append(run := pixels.ownerDocument.createElementNS(pixels.namespaceURI, name))
        place(run, "First", at).setAttribute("IFD", str(page.number))
        run.setAttribute("PlaneCount", "1")
    notes = []
    for note in children(pixels, "Plane"):
        if (at := tuple(number(note, f"The{axis}", int, 0) for axis in AXES)) in planes:
            notes.append(place(note, "The", at))
    pixels.childNodes[:] = [*channels, *runs, *notes, *children(pixels, "AnnotationRef")]


def _set_samples(pixels: Any, channels: int, page: Page, order: str) -> None:
    name, bits = type_name(page.dtype), page.metadata.significant_bits
    is_stale = page.metadata.has_new_levels and pixels.hasAttribute("SignificantBits")
    if is_stale or pixels.getAttribute("Type") != name:
        full = 1 if name == "bit" else 8 * page.dtype.itemsize
        pixels.setAttribute("SignificantBits", str(bits or full))
    pixels.setAttribute("Type", name)
    if pixels.hasAttribute("BigEndian"):
        pixels.setAttribute("BigEndian", str(order == ">").lower())
    if page.has_new_samples:
        pixels.setAttribute("SizeC", str(channels * page.samples))
        pixels.setAttribute("Interleaved", str(page.samples > 1 and not page.is_planar).lower())
        for channel in children(pixels, "Channel"):
            channel.setAttribute("SamplesPerPixel", str(page.samples))


def _set_geometry(pixels: Any, size: Size, reshaping: Reshaping) -> None:
    stored = pixels.cloneNode(deep=False)
    axes = zip("XY", "YX" if reshaping.is_transposed else "XY", size, reshaping.scale, strict=True)
    for axis, before, side, scale in axes:
        pixels.setAttribute(f"Size{axis}", str(side))
        for suffix in ("", "Unit"):
            name, source = f"PhysicalSize{axis}{suffix}", f"PhysicalSize{before}{suffix}"
            if text := stored.getAttribute(source):
                if not suffix and scale != 1:
                    text = str(number(stored, source, float) / scale)
                pixels.setAttribute(name, text)
            elif stored.hasAttribute(name):
                pixels.removeAttribute(name)


def _strip(parent: Any, folds: set[Any]) -> None:
    """Leave only the axes and the calibration."""
    names = {note.getAttribute("ID") for note in folds}

    def is_bare(child: Any) -> bool:
        if child.localName == "AnnotationRef":
            return child.getAttribute("ID") in names
        is_holder = child.localName == "StructuredAnnotations" and bool(folds)
        return is_holder or child in folds or child.localName in _BARE

    _keep(parent, is_bare)
    for child in parent.childNodes:
        if allowed := _BARE.get(child.localName):
            for name in [*child.attributes.keys()]:
                if name not in allowed and not name.startswith(("xmlns", "xsi:")):
                    child.removeAttribute(name)
        if child not in folds and child.localName != "UUID":
            _strip(child, folds)


def _keep(parent: Any, is_wanted: Callable[[Any], bool]) -> None:
    parent.childNodes[:] = filter(is_wanted, parent.childNodes)
