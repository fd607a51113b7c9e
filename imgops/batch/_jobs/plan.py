"""Finding a job's files and naming their outputs, before any work starts."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from imgops.batch import _formats
from imgops.batch._jobs.result import Result, explain
from imgops.batch._options import Options


class Plan:
    """Each source with its target for every recipe. Raises ValueError if the job is unsafe."""

    def __init__(
        self, inputs: Sequence[Path], output: Path | None, recipes: Sequence[str], options: Options
    ) -> None:
        if options.in_place == (output is not None):
            raise ValueError("give either an output folder or in-place, and not both")
        if output and output.exists() and not output.is_dir():
            raise ValueError(f"the output must be a folder, and {output} is a file")
        if options.in_place and list(recipes) != [""]:
            raise ValueError("several outputs for each file cannot be written in place")
        self._options = options
        self._folders = {recipe: (output or Path()) / recipe for recipe in recipes}
        self._outputs = {
            _real(path) for path in (output, *self._folders.values()) if output and path
        }
        self.unreadable: list[Result] = []
        # The source for each output name. Strings, since a job may list millions of files.
        self._sources: dict[str, str] = {}
        for path in inputs:
            for source, name in self._find(path):
                self._add(source, name)
        if not self._sources and not self.unreadable:
            hint = "" if options.recursive else " (subfolders are searched only with -r)"
            raise ValueError(f"no pictures found{hint}")
        if output:
            self._protect_sources()

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[tuple[Path, dict[str, Path]]]:
        for name, source in self._sources.items():
            yield Path(source), {recipe: folder / name for recipe, folder in self._folders.items()}

    def _find(self, path: Path) -> Iterator[tuple[Path, Path]]:
        if not os.path.lexists(path):
            raise ValueError(f"{path}: no such file or folder")
        if not path.is_dir():
            yield path, Path(path.name)
            return
        # Links to folders are not followed, so the walk ends and stays inside the input.
        for parent, folders, files in os.walk(path, onerror=self._note_unreadable):
            folders[:] = sorted(name for name in folders if self._enters(Path(parent, name)))
            for name in sorted(files):
                source = Path(parent, name)
                if not name.startswith(".") and _formats.for_suffix(source.suffix):
                    yield source, source.relative_to(path)

    def _enters(self, folder: Path) -> bool:
        is_hidden = folder.name.startswith(".")
        return self._options.recursive and not is_hidden and _real(folder) not in self._outputs

    def _note_unreadable(self, error: OSError) -> None:
        folder = Path(error.filename)
        self.unreadable.append(Result(folder, folder, "failed", explain(error)))

    def _add(self, source: Path, name: Path) -> None:
        if self._options.in_place:
            # The real path: a link stays a link, and a file reached twice is changed once.
            name = Path(_real(source))
        elif self._options.format:
            name = name.with_suffix(_formats.suffix_for(self._options.format))
        rival = self._sources.setdefault(str(name), str(source))
        if rival != str(source) and _real(rival) != _real(source):
            raise ValueError(f"{rival} and {source} would both be written as {name}")

    def _protect_sources(self) -> None:
        existing = {
            _real(target)
            for _, targets in self
            for target in targets.values()
            if os.path.lexists(target)
        }
        for source in self._sources.values() if existing else ():
            if _real(source) in existing:
                raise ValueError(
                    f"the input {source} would be replaced: use another folder, or --in-place"
                )


def _real(path: str | Path) -> str:
    # Unlike Path.resolve before Python 3.13, this does not raise on a loop of links.
    return os.path.realpath(path)
