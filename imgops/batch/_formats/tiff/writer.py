"""Writing frames back as the TIFF pages and stacks that they came from."""

import json
import math
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL.ExifTags import Base
from PIL.TiffTags import UNDEFINED

from imgops.batch._document import Document, Remark
from imgops.batch._document.exif import MAKER_NOTE, Field
from imgops.batch._document.frames import Frame
from imgops.batch._document.metadata import ExtraKey, Metadata
from imgops.batch._document.pictures import Size, size_of
from imgops.batch._formats.codec import Writing
from imgops.batch._formats.tiff import container, encoding, geo, private, scanimage, tags
from imgops.batch._formats.tiff.container import Container, Tags
from imgops.batch._formats.tiff.ome import describing
from imgops.batch._formats.tiff.series import Series
from imgops.batch._formats.tiff.structure import TiffStructure

CLASSIC_BYTES = 2**32 - 2**26  # with room for large tags, and for data that Deflate enlarges

_DIRECTORY_BYTES = 4096
_AS_TAKEN = "the instrument's own tags are kept, and still describe the picture as it was taken"


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    """Write a page at a time, so that streamed frames are never all in memory."""
    _Writer(document, writing).write(file)


class _Writer:
    def __init__(self, document: Document, writing: Writing) -> None:
        self._frames, self._writing = document.frames, writing
        self._models = document.frames.models()
        self._keeps_all = writing.options["metadata"] in ("keep", "safe")
        if isinstance(document.structure, TiffStructure):
            self._structure = document.structure
        else:
            exif = self._models[0].metadata.exif
            order = exif.order if MAKER_NOTE in exif.fields else "<"
            self._structure = TiffStructure([Series()] * len(self._frames), order)
        self._order = self._structure.order

    def write(self, file: BinaryIO) -> None:
        structure, first = self._structure, self._structure.series[0]
        pages, ome_xml = [*self._foreseen()], b""
        if structure.ome:
            by_source = dict(zip(structure.sources, pages, strict=True))
            ome_xml = describing.describing(
                structure.ome, by_source, self._order, self._keeps_all, self._writing
            )
        nbytes = sum(math.prod(each.size) * each.samples * each.dtype.itemsize for each in pages)
        is_large = nbytes + len(pages) * _DIRECTORY_BYTES > CLASSIC_BYTES
        # ImageJ reads no BigTIFF. It finds the planes after the first without their directories.
        is_run = is_large and first.imagej is not None and not ome_xml
        header = first.header * self._keeps_all
        header = header and scanimage.resized_header(header, first.size, pages[0].size)
        tiff = Container(file, self._order, bool(header) or (is_large and not is_run), header)
        for series, start in zip(structure.series, structure.starts, strict=True):
            self._write_series(tiff, series, start, ome_xml * (start == 0), is_run)

    def _foreseen(self) -> Iterator[describing.Page]:
        number = 0
        for series, start in self._structure.pages():
            frame = self._models[start]
            dtype, samples, has_mask = encoding.form_of(frame.picture, series)
            size, is_new = size_of(frame.picture), samples != series.samples
            yield describing.Page(
                number, size, dtype, samples, series.is_planar, is_new, frame.metadata
            )
            number += 1 + has_mask

    def _write_series(
        self, tiff: Container, series: Series, start: int, ome_xml: bytes, is_run: bool
    ) -> None:
        """The planes lie back to back, as ImageJ needs, and the later directories follow them."""
        first, order = self._frames[start], self._order
        if series.was_inverted:
            self._writing.notify(Remark("stored with 0 as black, where the input had 0 as white"))
        if series.is_narrow:
            self._writing.notify(Remark(f"{series.bits}-bit values stored unscaled in 8 bits"))
        colours = encoding.colours_of(first, series, self._writing.notify)
        is_asked = self._writing.options["effort"] and series.kind != "scanimage"
        compresses = (series.is_compressed or is_asked) and not series.imagej
        effort = self._writing.effort if compresses else None
        size, later, kinds = size_of(first.picture), [], set()
        common: dict[int, Field] = {}
        for at in range(start, start + series.frame_count, series.planes):
            frames = [self._frames[index] for index in range(at, at + series.planes)]
            page, mask = encoding.samples_of(frames, series)
            kinds.add((page.shape, page.dtype))
            if len(kinds) > 1:
                raise ValueError(encoding.UNEVEN)
            strips, coding = encoding.strips_of(page, colours, series.is_planar, effort, order)
            lengths = [*map(len, strips)]
            if at > start:
                later.append((frames[0].metadata, lengths, tiff.append(strips)))
                continue
            common = coding | tags.of_pixels(first.metadata, page.shape[2], order)
            pointers = tiff.exif(first.metadata.exif)
            own = self._described(self._own(first.metadata, series, size), series, first, ome_xml)
            tiff.directory([*common.items(), *own, *pointers], lengths)
            tiff.append(strips)
            if mask is not None:
                strips, coding = encoding.strips_of(
                    mask, encoding.MASK, False, self._writing.effort, order
                )
                tiff.directory([*coding.items()], [*map(len, strips)])
                tiff.append(strips)
        for metadata, lengths, offset in () if is_run else later:
            own = []
            if series.has_own_tags:
                own = [*self._own(metadata, series, size).items(), *tiff.exif(metadata.exif)]
            tiff.directory([*(common | dict(own)).items()], lengths, offset)

    def _own(self, metadata: Metadata, series: Series, size: Size) -> dict[int, Field]:
        """Return the tags in which a page describes itself."""
        found, notify = tags.of_page(metadata, self._order), self._writing.notify
        if self._writing.options["metadata"] != "none" and not metadata.profile:
            for profile in metadata.data_of(ExtraKey.RAW_PROFILE):
                found[Base.InterColorProfile] = Field(UNDEFINED, profile)
        for place in metadata.data_of(ExtraKey.GEOTIFF):
            found |= geo.following(place, metadata.reshaping, self._order, notify)
        for copies in metadata.data_of(ExtraKey.TIFF_TAGS):
            kept = {tag: field for tag, field in copies.items() if field}
            if len(kept) < len(copies):
                notify(private.loss(tag for tag in copies if tag not in kept))
            if kept.keys() - {geo.GDAL_METADATA} and not metadata.reshaping.changes_nothing:
                notify(Remark(_AS_TAKEN))
            found = {
                tag: self._updated(tag, kept[tag], series, size, metadata) for tag in kept
            } | found
        return found

    def _updated(
        self, tag: int, field: Field, series: Series, size: Size, metadata: Metadata
    ) -> Field:
        data = field.data
        if tag == geo.GDAL_METADATA and field.length == len(data):
            is_edited, band = not self._writing.is_unedited, self._structure.band
            has_new_depth = self._writing.options["depth"] == 8 and series.dtype.itemsize > 1
            data = geo.gdal_metadata(data, is_edited, has_new_depth or metadata.fills_type, band)
        elif tag in (Base.Software, Base.ImageDescription) and field.length == len(data):
            data = scanimage.resized(data, series.size, size)
        return Field(field.type, data)

    def _described(
        self, own: dict[int, Field], series: Series, first: Frame, ome_xml: bytes
    ) -> Tags:
        """Add what makes readers see the same axes as in the source."""
        form, stack, blocks = encoding.form_of(first.picture, series), b"", Tags()
        if settings := series.imagej:
            # The samples of a pixel may have counted as channels.
            if series.planes == 1 and (form.samples, form.dtype) != (series.samples, series.dtype):
                settings = settings.counting(series.shape, series.axes, series.page_count)
            is_signed = np.asarray(first.picture).dtype == np.int16 if series.is_offset else True
            has_new_type = form.dtype != series.dtype or not is_signed
            settings = settings.following(first.metadata, has_new_type, series.is_offset)
            stack, blocks = settings.stored(self._keeps_all, self._writing.notify)
        elif series.kind == "shaped" or (series.kind == "scanimage" and not self._keeps_all):
            properties = series.properties if self._keeps_all else {}
            stack = _shaped(series, size_of(first.picture), form.samples, properties)
        texts = [container.text(text) for text in (ome_xml, stack) if text]
        if plain := own.pop(Base.ImageDescription, None):
            # Readers look for OME's and ImageJ's in the first, and for tifffile's in either.
            texts.insert(len(texts) if ome_xml or series.imagej else 0, plain)
        return [*((Base.ImageDescription, text) for text in texts), *own.items(), *blocks]


def _shaped(series: Series, size: Size, samples: int, properties: dict[str, object]) -> bytes:
    """Return tifffile's description."""
    axes = [*zip(series.picture_axes, size[::-1], strict=True)]
    if samples > 1 or (series.sample_axis and series.samples == 1):
        name = series.sample_axis if samples == series.samples else ""
        axes.insert(0 if series.is_planar and samples > 1 else 2, (name or "S", samples))
    names, shape = zip(*zip(series.axes, series.shape, strict=True), *axes, strict=True)
    kept = {key: properties[key] for key in properties if key not in ("shape", "axes", "truncated")}
    return json.dumps({"shape": shape, "axes": "".join(names)} | kept).encode()
