"""What a job makes of the files beside a source: the rest of its set, and a map's side files."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from imgops.batch._options import Options, PathLike
from imgops.batch._pipeline import Written


def side_file_notices(source: Path, written: Written, is_in_place: bool) -> list[str]:
    """GDAL finds a map's place, overviews, mask and notes in files that are named after it."""
    suffix = source.suffix
    stem = str(source).removesuffix(suffix)
    endings, w = list[str](), "W" if suffix.isupper() else "w"
    if written.is_reshaped or not is_in_place:
        endings += suffix[:2] + suffix[-1:] + w, suffix + w, ".wld"  # a world file
        endings += suffix + ".msk", suffix + ".aux.xml"
    if written.is_edited and is_in_place:
        endings.append(suffix + ".ovr")
    fate = "fits only the old picture" if is_in_place else "was not copied"
    return [
        f"the {each} file beside it {fate}" for each in endings if os.access(stem + each, os.F_OK)
    ]


class Inputs(NamedTuple):
    """The files and folders that a job was given. A worker has no plan to look in."""

    paths: frozenset[str] = frozenset()
    is_recursive: bool = False
    is_in_place: bool = False

    @classmethod
    def of(cls, given: Iterable[PathLike], options: Options) -> "Inputs":
        paths = (str(Path(path).absolute()) for path in given if options["to"] is None)
        return cls(frozenset(paths), options["recursive"], options["in_place"])

    def output_of(self, source: Path, target: Path, name: str) -> str | None:
        """Return the name that the result of the source's neighbour gets beside `target`."""
        other = source.parent / name
        if other.name != name or other.suffix != source.suffix or name.startswith("."):
            return None
        folders = source.parents if self.is_recursive else [source.parent]
        if self.paths.isdisjoint(map(str, (other, *folders))) or not other.is_file():
            return None
        if self.is_in_place and (source.is_symlink() or other.is_symlink()):
            return None  # its result goes where the link leads
        if target.name == source.name:
            return name
        is_plain = target.stem.count(source.stem) == 1
        return target.stem.replace(source.stem, other.stem) + target.suffix if is_plain else None
