"""Parsing a stack's pages once. tifffile takes as long over a page's tags as over its megabyte."""

from collections.abc import Iterable
from typing import Any

from PIL.ExifTags import Base

from imgops.batch._document.exif import CODING_TAGS, Directory
from imgops.batch._document.pictures import Array


class Twin:
    """It stands for a page of plain samples whose tags are another's, but for where those lie."""

    def __init__(self, model: Any, index: int, offset: int, start: int) -> None:
        self._model, self.index, self.offset, self.dataoffsets = model, index, offset, (start,)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def asarray(self, out: Array, **_: object) -> None:
        stored = out.dtype.newbyteorder(self.parent.byteorder)
        self.parent.filehandle.read_array(
            stored, out.size, self.dataoffsets[0], out=out.reshape(-1)
        )


def pages_of(tiff: Any, directories: Iterable[tuple[int, Directory]]) -> list[Any]:
    """The last page is never a twin, since the places of its tags can tell that a file is cut."""
    pages, model, model_tags = list[Any](), None, None
    for index, (offset, directory) in enumerate(directories):
        tags = {tag: (field.type, field.data) for tag, field in directory.fields.items()}
        strips = directory.fields.get(Base.StripOffsets)
        starts = strips.numbers(tiff.byteorder) if strips else []
        tags[Base.StripOffsets] = (strips.type if strips else 0), bytes(len(starts))
        if tags == model_tags and directory.next_offset and not directory.unreadable:
            pages.append(Twin(model, index, offset, int(starts[0])))
            continue
        pages.append(model := tiff.pages[index].aspage())
        is_plain = len(starts) == 1 and tags.keys() <= CODING_TAGS and not directory.unreadable
        is_plain = is_plain and model.is_final and [*model.dataoffsets] == starts
        model_tags = tags if is_plain and model.bitspersample in (8, 16, 32, 64) else None
    return pages
