"""Finding a job's files and naming their outputs, before any work starts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from imgops.batch import _formats
from imgops.batch._jobs.result import Result, explain
from imgops.batch._options import Options


class Plan:
    """Each source with its target for every recipe. Raises ValueError if the job is unsafe."""

    def __init__(
        self,
        inputs: Sequence[Path],
        side_inputs: Sequence[Path],
        output: Path | None,
        recipes: Sequence[str],
        options: Options,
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
        self._require_own_targets()
        self._protect(side_inputs)

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[tuple[Path, dict[str, Path]]]:
        for name, source in self._sources.items():
            yield Path(source), {recipe: folder / name for recipe, folder in self._folders.items()}

    def folders(self) -> set[Path]:
        """Those that are written in."""
        parents = {Path(name).parent for name in self._sources}
        return {folder / parent for folder in self._folders.values() for parent in parents}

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

    def _require_own_targets(self) -> None:
        """Links and recipes can lead two names into one folder."""
        real_folders = {folder: _real(folder) for folder in self.folders()}
        if len(set(real_folders.values())) == len(real_folders) and len(self._folders) == 1:
            return
        claims: dict[tuple[str, str], Path] = {}
        for _, targets in self:
            for target in targets.values():
                rival = claims.setdefault((real_folders[target.parent], target.name), target)
                if rival is not target:
                    raise ValueError(f"the outputs {rival} and {target} would be the same file")

    def _protect(self, side_inputs: Sequence[Path]) -> None:
        """No file that the job reads may be replaced, except a source by its own result."""
        sources = () if self._options.in_place else self._sources.values()
        if not (sources or side_inputs):
            return
        targets = (target for _, targets in self for target in targets.values())
        existing = {_identity(target) for target in targets if os.path.lexists(target)}
        for path in side_inputs:
            if _identity(path) in existing:
                raise ValueError(f"{path} would be replaced, but the steps use it: move it first")
        for source in sources if existing else ():
            if _identity(source) in existing:
                raise ValueError(
                    f"the input {source} would be replaced: use another folder, or --in-place"
                )


def _identity(path: str | Path) -> object:
    """The inode also sees through mounts and letter case, but hard links are replaced singly."""
    with suppress(OSError):
        status = Path(path).stat()
        if status.st_nlink == 1 and status.st_ino:
            return status.st_dev, status.st_ino
    return _real(path)


def _real(path: str | Path) -> str:
    # Unlike Path.resolve before Python 3.13, this does not raise on a loop of links.
    return os.path.realpath(path)
