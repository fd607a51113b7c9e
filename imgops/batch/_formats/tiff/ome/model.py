"""Which plane of which image each page is. tifffile would open the set's other files for that."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import numpy as np

from imgops.batch._document.pictures import Size
from imgops.batch._errors import damaged

AXES = "ZCT"
_TYPE_NAMES = {"bool": "bit", "float32": "float", "float64": "double"}
_TYPE_NAMES |= {"complex64": "complex", "complex128": "double-complex"}


class Place(NamedTuple):
    image: int
    at: tuple[int, ...]  # along AXES


@dataclass(frozen=True)
class Ome:
    xml: bytes
    name: str  # of the file, if it has one
    page_count: int
    samples: int  # in a pixel of the first page
    binning: tuple[int, ...] = (1, 1, 1)  # along AXES: the stored planes in each that is written

    def parsed(self) -> Any:
        try:
            return minidom.parseString(self.xml)
        except (ExpatError, LookupError, ValueError) as error:  # the last two for an encoding
            raise damaged(f"its OME-XML cannot be read: {error}") from error

    @cached_property
    def root(self) -> Any:
        """Not to be altered."""
        return self.parsed().documentElement

    @cached_property
    def images(self) -> list[Any]:
        return pixels_in(self.root)

    @cached_property
    def files(self) -> dict[str, str]:
        """The names of those that hold its planes, by their UUIDs."""
        runs = (run for pixels in self.images for run in children(pixels, "TiffData"))
        links = (link for run in runs for link in children(run, "UUID"))
        return {text_of(link): link.getAttribute("FileName") for link in links}

    @cached_property
    def own_uuid(self) -> str | None:
        """Micro-Manager's files do not state theirs, and any file may have been renamed."""
        if (stated := self.root.getAttribute("UUID")) in self.files:
            return str(stated)
        named = [key for key, name in self.files.items() if name.lower() == self.name.lower()]
        is_alone = len(self.files) == 1 and not self._has_unlinked_planes()
        return next(iter(self.files if is_alone else named), None)

    def _has_unlinked_planes(self) -> bool:
        runs = (run for pixels in self.images for run in children(pixels, "TiffData"))
        return not all(children(run, "UUID") for run in runs)

    @cached_property
    def places(self) -> dict[int, Place]:
        """By the index of the page. It is empty if two planes claim one page."""
        places: dict[int, Place] = {}
        for image, pixels in enumerate(self.images):
            order = pixels.getAttribute("DimensionOrder")[:1:-1]  # the slowest axis first
            if sorted(order) != sorted(AXES):
                raise damaged("its OME-XML does not give the order of its axes")
            sizes = self.sizes(pixels)
            strides = {a: math.prod(sizes[b] for b in order.partition(a)[2]) for a in AXES}
            for first, page, count in self._runs(pixels):
                if not all(first[axis] in range(sizes[axis]) for axis in AXES) or page < 0:
                    raise damaged("its OME-XML lists a plane outside the stack")
                start = sum(first[axis] * strides[axis] for axis in AXES)
                planes = range(start, min(start + count, math.prod(sizes.values())))
                for index, plane in zip(range(page, self.page_count), planes, strict=False):
                    if index in places:
                        return {}
                    at = tuple(plane // strides[axis] % sizes[axis] for axis in AXES)
                    places[index] = Place(image, at)
        return places

    def _runs(self, pixels: Any) -> list[tuple[dict[str, int], int, int]]:
        """Return the first plane, the first page and the length of each that is in this file."""
        runs = []
        for run in children(pixels, "TiffData"):
            if all(text_of(link) == self.own_uuid for link in children(run, "UUID")):
                first = {axis: number(run, f"First{axis}", int, 0) for axis in AXES}
                count = number(run, "NumPlanes", int, int(run.hasAttribute("IFD")))
                count = number(run, "PlaneCount", int, count) or self.page_count
                runs.append((first, number(run, "IFD", int, 0), count))
        return runs

    def sizes(self, pixels: Any) -> dict[str, int]:
        """In planes. SizeC counts every sample of a pixel."""
        sizes = {axis: number(pixels, f"Size{axis}", int) for axis in AXES}
        channels = children(pixels, "Channel")[:1]
        stated = sum(number(each, "SamplesPerPixel", int, 0) for each in channels)
        return sizes | {"C": max(1, sizes["C"] // max(1, stated or self.samples))}

    def stacks(self, pages: Sequence[int]) -> list[list[int]] | None:
        """Return the positions in `pages` that lie behind each other, if all have a place."""
        if not self.places.keys() >= {*pages}:
            return None
        places = [self.places[page] for page in pages]
        inner = {
            image: self._inner_sizes(self.images[image]) for image in {p.image for p in places}
        }
        outer = [[i // n for i, n in zip(at, inner[image], strict=True)] for image, at in places]
        heights: dict[int, set[int]] = {}
        for (image, _), (z, _, _) in zip(places, outer, strict=True):
            heights.setdefault(image, set()).add(z)
        stacks: dict[tuple[int, ...], list[tuple[int, int]]] = {}
        for position, (image, at) in enumerate(places):
            axis = 0 if len(heights[image]) > 1 else 2
            others = (*at[:axis], at[axis] % inner[image][axis], *at[axis + 1 :])
            stacks.setdefault((image, *others), []).append((at[axis], position))
        return [[position for _, position in sorted(stack)] for stack in stacks.values()]

    def binned(self, pages: Sequence[int], planes: int) -> "Ome":
        """Note that so many planes along the depth of these pages have become one."""
        heights = {self.places[page].at[0] for page in pages if page in self.places}
        z, c, t = self.binning
        return replace(self, binning=(z * planes, c, t) if len(heights) > 1 else (z, c, t * planes))

    def _inner_sizes(self, pixels: Any) -> list[int]:
        """A further axis, such as an angle or a lifetime, is folded into one of the three."""
        sizes = dict.fromkeys(AXES, 1)
        for note in folds_of(pixels):
            for axis in AXES:
                for fold in note.getElementsByTagNameNS("*", f"ModuloAlong{axis}"):
                    span = number(fold, "End", float, 0) - number(fold, "Start", float, 0)
                    steps = span / (number(fold, "Step", float, 1) or 1)
                    count = round(steps) + 1 if 0 <= steps < 2**32 else 1
                    sizes[axis] = len(children(fold, "Label")) or count
        return [*sizes.values()]

    def is_true_of(self, page: int, size: Size, dtype: Any) -> bool:
        return form_of(self.images[self.places[page].image]) == (*map(str, size), type_name(dtype))


def children(element: Any, name: str) -> list[Any]:
    return [each for each in element.childNodes if each.localName == name]


def pixels_in(root: Any) -> list[Any]:
    return [each for image in children(root, "Image") for each in children(image, "Pixels")]


def folds_of(pixels: Any) -> list[Any]:
    """Return the annotations that give an image further axes."""
    image = pixels.parentNode
    names = {each.getAttribute("ID") for each in children(image, "AnnotationRef")}
    return [
        note
        for notes in (children(image.parentNode, "StructuredAnnotations") if names else ())
        for note in children(notes, "XMLAnnotation")
        if note.getAttribute("Namespace").endswith("modulo") and note.getAttribute("ID") in names
    ]


def text_of(element: Any) -> str:
    return "".join(each.nodeValue or "" for each in element.childNodes).strip()


def form_of(pixels: Any) -> tuple[str, ...]:
    return tuple(pixels.getAttribute(name) for name in ("SizeX", "SizeY", "Type"))


def type_name(dtype: Any) -> str:
    name = np.dtype(dtype).name
    return _TYPE_NAMES.get(name, name)


def number(element: Any, name: str, parse: Callable[[Any], Any], default: object = "") -> Any:
    try:
        return parse(element.getAttribute(name) or default)
    except ValueError:
        raise damaged(f"{name} in its OME-XML is not a number") from None
